"""Which columns become which signals, in which units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.exports import proposed, table, verdicts
from tests.models.proposal.styles import COAL, DROP, PRESSURES, STYLES, TOP, P, T, V, about
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.unit import fold
from tuyere_models.proposal import exports


@pytest.mark.parametrize("style", STYLES)
def test_what_the_evidence_shows_is_found_and_nothing_is_wrong(style):
    columns, expected = STYLES[style]
    content = table(columns).to_csv(index=False)
    text, unit = proposed(content)
    assert verdicts(content, unit, T) == dict.fromkeys(expected.split(), True), text


def found(columns, name="bf1"):
    content = table(columns).to_csv(index=False)
    text, unit = proposed(content, name=name)
    return text, verdicts(content, unit, T)


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("Top temp min", 140),
        ("PIC201 top pressure.MV", 45),
        ("BFG pressure", 12),
        ("LIC101.CO", 24),
        ("SI-204", 0.5),
        ("Stock", 2500),
        ("Stock level", 85),
        ("Stockline rate", 3),
        ("富氧量", 1.5),
        ("热风炉顶温度", 300),
        ("Top pressure (kPa)", 2.1),
        ("PCI (ton/hr)", 36),
        ("Zielwert Gichtdruck", 215),
        ("Top pressure xyzzy", 215),
        ("Blast flow", 60),
    ],
)
def test_a_column_that_may_be_something_else_gets_no_line(name, level):
    assert found({name: about(level)})[1] == {}


def test_a_column_that_hardly_changes_may_be_a_set_point():
    text, signals = found({"Top press": np.repeat([210, 215, 210], 100)})
    assert not signals and '# top_pressure = { tag = "Top press", unit = "kPa" }' in text


def test_a_candidate_works_once_its_mark_is_removed():
    content = table({"设定喷煤量": COAL}).to_csv(index=False)
    text = proposed(content)[0].replace("# coal_rate = ", "coal_rate = ")
    assert verdicts(content, parse_plant(text).unit("bf1"), T) == {"coal_rate": True}


def test_of_units_that_differ_by_under_three_per_cent_one_is_taken_and_the_other_named():
    text, signals = found({"Blast pressure": P / 98.07})
    assert signals == {"blast_pressure": True} and "kgf/cm2 would differ by under 3 %" in text


def test_the_pressure_drop_tells_bar_from_kgf():
    text, _ = found({"Blast press": P / 98.07, "Top press": TOP / 98.07, "DP [kPa]": DROP})
    assert text.count('unit = "kgf/cm2"') == 2 and "would differ" not in text


@pytest.mark.parametrize("absolute", ["Blast press", "Top press"])
def test_the_pressure_drop_shows_which_pressure_is_absolute(absolute):
    columns = {"Blast press": P, "Top press": TOP, "DP": DROP}
    text, signals = found(columns | {absolute: columns[absolute] + 101.3})
    assert signals == dict.fromkeys(PRESSURES.split(), True) and text.count("offset = ") == 1


def test_a_pressure_that_rests_at_one_atmosphere_in_a_stop_is_absolute():
    text, _ = found({"Top press": TOP.where(TOP.index > 20, 0) + 101})
    assert "offset = -101.325" in text


def test_a_pressure_drop_that_the_pressures_contradict_is_worked_out():
    text, signals = found({"Blast press": P, "Top press": TOP, "Pressure drop": 0.7 * DROP})
    assert signals == dict.fromkeys(PRESSURES.split(), True) and "43 % off" in text


@pytest.mark.parametrize(("name", "expected"), [("bf2", {"top_pressure": True}), ("north", {})])
def test_the_units_number_chooses_among_furnaces(name, expected):
    assert found({"1号高炉顶压": about(190), "2号高炉顶压": TOP}, name)[1] == expected


def test_a_bare_code_is_known_by_its_description():
    rows = [
        table({"Tag": tag, "Description": text, "Unit": unit, "Value": values})
        for tag, text, unit, values in (
            ("10LBA20CP002", "Top gas pressure", "bar", TOP / 100),
            ("10LBA20CP002.SP", "Top gas pressure", "bar", about(2.15)),
            ("10LBA10CF001", "Cold blast", "Nm3/h", V * 60),
        )
    ]
    content = pd.concat(rows).to_csv(index=False)
    assert verdicts(content, proposed(content)[1], T) == {
        "top_pressure": True,
        "blast_volume": True,
    }


def test_a_long_export_is_judged_by_a_share_of_its_rows(monkeypatch):
    monkeypatch.setattr(exports, "MAX_HELD", 400)
    text, signals = found({"Blast pressure": P, "PT-4402": TOP, "Total DP": DROP})
    assert signals == dict.fromkeys(PRESSURES.split(), True), text


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.text(st.sampled_from("\"'\\#=[]{}\n\t\u2028.,;é顶 ~"), max_size=8))
def test_a_name_stays_text(odd):
    name = f"Top{odd} pressure{odd}"
    text, unit = proposed(table({name: TOP, f"z{odd}\n[units.x]": P}).to_csv(index=False))
    assert list(parse_plant(text).units) == ["bf1"]
    assert [entry.tag for entry in unit.signals.values()] in ([], [(fold(name),)])


def test_files_that_continue_each_other_are_one_export():
    months = [table({"顶压": TOP, "风压": P}, start=f"2024-0{n}-01") for n in (1, 2, 3)]
    months[2]["Later tag"] = 1
    _, unit = proposed(*(each.to_csv(index=False) for each in months))
    assert [*unit.signals] == ["blast_pressure", "top_pressure"]


def test_a_name_with_other_values_in_another_table_is_unsure():
    iron, slag = table({"Si": T["si"], "S": T["s"]}), table({"CaO": about(40), "S": about(0.9)})
    text, unit = proposed(iron.to_csv(index=False), slag.to_csv(index=False))
    assert "s" not in unit.named_signals and "1.csv has other values under that name" in text


def test_coal_on_two_lines_is_offered_as_their_sum():
    text, signals = found({"PCI line A": COAL / 2, "PCI line B": COAL / 2})
    assert not signals and '# coal_rate = { plus = ["PCI line A", "PCI line B"]' in text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ns=2;s=Channel1.BF1.Top.Pressure", TOP),
        ("Top pressure [kPa(a)]", TOP + 101.3),
        ("TOP_PRESS_KPA_A", TOP),
        ("B.F. T.G. Press.", TOP),
        ("ＴＯＰ　ＰＲＥＳＳ（ＭＰａ）", TOP / 1000),
        ("PT-2301 Furnace top pressure", TOP),
    ],
)
def test_what_stands_around_a_name_is_understood(name, values):
    assert found({name: values})[1] == {"top_pressure": True}


def test_a_low_top_pressure_is_in_the_blast_pressures_unit():
    _, unit = proposed(table({"Blast P": about(1.3), "Top P": about(0.05)}).to_csv(index=False))
    assert unit.signals["top_pressure"].unit == "bar"


def test_a_signals_own_name_counts_even_if_it_hardly_changes():
    steps = np.repeat([7, 8, 9], 100)
    _, unit = proposed(table({"coal_rate": steps, "grade": steps}).to_csv(index=False))
    assert [*unit.signals] == ["coal_rate", "grade"]
