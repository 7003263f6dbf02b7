"""What is proposed for a table of heats."""

import numpy as np
import pytest

from tests.exports import heats, proposal_for, proposed, table, verdicts

TRUE, about = heats()
TAP, PROBE, NUMBER = TRUE["tap_temperature"], TRUE["probe_temperature"], TRUE["number"]


def heat_table(columns, time="Time"):
    return table(columns, time, step="1h").to_csv(index=False)


@pytest.mark.parametrize(
    ("heat", "probe", "tap", "convert"),
    [
        ("Heat No.", "First temp", "Tapping temp", lambda t: t),
        ("HEATID", "CELOX_TEMP", "TAPTEMP", lambda t: t * 1.8 + 32),
        ("炉号", "进站温度", "出站温度(℃)", lambda t: t),
        ("Schmelze", "Erste Temperatur", "Abstichtemperatur", lambda t: t),
    ],
)
def test_the_heat_and_its_temperatures_are_found(heat, probe, tap, convert):
    content = heat_table(
        {heat: NUMBER, probe: convert(PROBE), tap: convert(TAP), "kWh": about(4e4)}
    )
    text, unit = proposed(content, kind="eaf")
    assert verdicts(content, unit, TRUE) == dict.fromkeys(unit.known, True), text
    assert f'heat_column = "{heat}"' in text and unit.inputs == ("probe_temperature", "kwh")
    assert proposal_for(content, kind="eaf").lacks == {"tap-temperature": []}


def test_what_is_known_only_after_tapping_is_no_input():
    after = {"Tap weight": about(120), "LF arrival temp": about(1590, 0.01), "x7": TAP - 30}
    useless = {"Row": np.arange(300) + 0.5, "Shell": 1}
    before = {"Oxygen": about(4000), "Minutes after probe": TRUE["since"]}
    content = heat_table({"Heat": NUMBER, "Tap temp": TAP} | after | useless | before)
    _, unit = proposed(content, kind="eaf")
    assert unit.inputs == ("oxygen", "minutes_after_probe")
    assert (unit.at_tapping, [*unit.signals]) == (("minutes_after_probe",), ["tap_temperature"])


@pytest.mark.parametrize("values", [np.arange(300) % 2 + 1, about(95.0), about(95.0).round()])
def test_a_column_that_repeats_or_has_decimals_numbers_no_heats(values):
    assert (
        "heat_column"
        not in proposed(heat_table({"Charge": values, "Tap temp": TAP}), kind="eaf")[0]
    )


@pytest.mark.parametrize("other", ["Start", "Sample time"])
def test_a_heat_is_dated_by_its_tapping(other):
    tapped = table({"x": TAP}, step="1h", start="2024-03-13 00:40")["Time"]
    content = heat_table({"Heat": NUMBER, "Tap time": tapped, "Tap temp": TAP}, other)
    assert proposed(content, kind="eaf")[1].time_column == ("tap_time",)


def test_a_counter_that_overflows_gets_a_range():
    carbon = np.where(np.arange(300) % 30, about(900.0), 65_000)
    _, unit = proposed(heat_table({"Tap temp": TAP, "Carbon": carbon}), kind="eaf")
    assert unit.signal("carbon").possible == (0, 60_000)


@pytest.mark.parametrize(
    ("names", "energy"),
    [
        (["Total kWh", "Energy since probe"], "energy_since_probe"),
        (["电耗", "Chemical energy"], "电耗"),
        (["Energy 1", "Energy 2"], None),
        (["Mean stage energy"], None),
    ],
)
def test_the_energy_that_the_melter_can_change_is_proposed_if_it_is_clear(names, energy):
    content = heat_table({"Tap temp": TAP} | {name: about(900.0) for name in names})
    assert proposed(content, kind="eaf")[1].energy_input == energy


@pytest.mark.parametrize("name", ["Aim tap temp", "目标温度", "target_temperature"])
def test_a_heats_target_is_mapped_and_is_no_input(name):
    content = heat_table(
        {"Tap temp": TAP, "kWh": about(900.0), name: 1620 + np.arange(300) % 3 * 15}
    )
    _, unit = proposed(content, kind="eaf")
    assert unit.inputs == ("kwh",) and unit.signal("tap_temperature").tags == ("tap_temp",)
    assert unit.signal("target_temperature").tags == (name.lower().replace(" ", "_"),)
