import numpy as np
import pytest

from tests.plants import T0, UNITS, casts, read, unit
from tuyere_models.core.times import HOUR, MINUTE, iso
from tuyere_models.runtime.task import Question

AT = T0 + 2 * HOUR * 19


def ask(model, table, at=AT, described=UNITS["bf1"]):
    return model.answer(Question(described, at, read(table.to_csv(index=False), described).samples))


def width(answer):
    return answer["steps"][0]["high"] - answer["steps"][0]["low"]


def test_the_steps_are_the_two_whole_periods_after_any_time(silicon):
    steps = ask(silicon.model, casts(20), AT + 25 * MINUTE)["steps"]
    assert [step["time"] for step in steps] == [iso(AT + 145 * MINUTE), iso(AT + 265 * MINUTE)]
    assert all(step["low"] < step["value"] < step["high"] for step in steps)


@pytest.mark.parametrize(("coal", "direction"), [(35, "up"), (25, "down")])
def test_the_direction_follows_the_coal(silicon, coal, direction):
    table = casts(20)
    table.loc[19, ["喷煤", "Si"]] = coal, 0.45
    assert ask(silicon.model, table)["steps"][0]["direction"] == direction


def test_contributions_name_what_moved_the_prediction_and_add_up_to_its_change(silicon):
    table = casts(20)
    table.loc[19, ["喷煤", "Si"]] = 34, 0.45
    answer = ask(silicon.model, table)
    for step in answer["steps"]:
        parts = step["contributions"]
        assert sum(parts.values()) == pytest.approx(step["value"] - answer["last"], abs=4e-4)
        assert max(parts, key=lambda name: abs(parts[name])) == "coal_rate"
    assert answer["steps"][0]["contributions"]["coal_rate"] == pytest.approx(0.08, abs=0.03)


def test_a_rough_spell_widens_the_interval(silicon):
    table = casts(20)
    rough = table.assign(Si=table["Si"] + 0.1 * (-1) ** np.arange(20))
    assert width(ask(silicon.model, rough)) > 2 * width(ask(silicon.model, table))


def test_a_stop_or_a_wild_value_before_the_judged_periods_counts_as_no_value(silicon):
    table, empty = casts(20), casts(20)
    table.loc[9:10, "风量"], table.loc[11, "喷煤"] = 0, 190
    empty.loc[9:10, ["Si", "S", "喷煤", "风量"]] = empty.loc[11, "喷煤"] = np.nan
    values = [ask(silicon.model, each)["steps"][0]["value"] for each in (table, empty)]
    assert values[0] == values[1]


def test_later_samples_and_the_order_of_columns_change_nothing(silicon):
    table = casts(40)
    assert ask(silicon.model, table.iloc[:, ::-1]) == ask(silicon.model, table[:20])


def test_assays_that_have_not_arrived_widen_the_interval(silicon):
    table = casts(20)
    on_time = ask(silicon.model, table)
    table.loc[17:, ["Si", "S"]] = np.nan
    assert width(ask(silicon.model, table)) > width(on_time)


def test_an_assay_is_not_used_before_its_delay_has_passed(silicon):
    entries = 'signals = { si.delay = "1h", coal_rate.tag = "喷煤", blast_volume.tag = "风量" }'
    table = casts(20)
    delayed = ask(silicon.model, table, described=unit(entries))
    table.loc[19, "Si"] = np.nan
    assert delayed == ask(silicon.model, table)


@pytest.mark.parametrize(
    ("column", "rows", "value", "code", "signal"),
    [
        ("Si", slice(14, None), np.nan, "stale", "si"),
        ("喷煤", slice(18, None), np.nan, "stale", "coal_rate"),
        ("喷煤", slice(18, None), -9999, "bad_data", "coal_rate"),
        ("喷煤", slice(15, 17), np.nan, "gap", "coal_rate"),
        ("喷煤", slice(15, None), 31.5, "frozen", "coal_rate"),
        ("喷煤", slice(19, None), 120, "unfamiliar", "coal_rate"),
        ("风量", slice(19, None), 0, "off_blast", "blast_volume"),
    ],
)
def test_unfit_input_is_withheld_with_the_signals_name(silicon, column, rows, value, code, signal):
    table = casts(20)
    table.loc[rows, column] = value
    withheld = ask(silicon.model, table)
    assert (withheld.code, withheld.message.split()[0]) == (code, signal)
