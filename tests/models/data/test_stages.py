import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0, read, readings, unit
from tuyere_models.core.times import MINUTE, SECOND
from tuyere_models.data.history import read_history
from tuyere_models.data.samples import between
from tuyere_models.data.stages import MAX_GAP, stage_totals
from tuyere_models.files.heats import row_heats
from tuyere_models.files.source import Reading

NAN = np.nan


def staged(kind, more="", zone="UTC"):
    return unit(f'signals.x = {{ stages = "{kind}" {more} }}', "eaf", zone)


def totals(described, minutes, values, start=0, end=30):
    samples = {"x": readings(T0 + np.multiply(minutes, MINUTE), values)}
    span = (np.array([T0 + minute * MINUTE]) for minute in (start, end))
    found = stage_totals(read_history(samples, described), described, *span)
    return [found[f"x_stage_{n}"].item() for n in (1, 2, 3, 4)]


EVERY = np.arange(-5, 40)
BROKEN = np.delete(EVERY, np.s_[15:20])  # minutes 10 to 14 are lost


@pytest.mark.parametrize(
    ("kind", "minutes", "values", "expected"),
    [
        ("rate", EVERY, np.full(45, 600), [80, 80, 80, 60]),
        ("rate", EVERY + 0.5, np.where(EVERY < 8, 600, 0), [80, 5, 0, 0]),
        ("rate", EVERY[5:], np.full(40, 600), [80, 80, 80, 60]),
        ("rate", BROKEN, np.full(40, 600), [80, NAN, 80, 60]),
        ("rate", EVERY, np.where(EVERY == 3, -9999, 600), [80, 80, 80, 60]),
        ("counter", EVERY, 1e6 + 10 * EVERY, [80, 80, 80, 60]),
        ("counter", EVERY, np.where(EVERY <= 0, 5000, 10 * EVERY), [80, 80, 80, 60]),
        ("counter", EVERY, 10 * (EVERY % 20 + 1), [80, 80, 80, 60]),
        ("counter", EVERY, 1e6 + 10 * EVERY - 11 * (EVERY == 3), [80, 80, 80, 60]),
        ("counter", EVERY, 1e6 - (EVERY > 12), [0, 0, 0, 0]),
        ("counter", EVERY, (1e6 + 10 * EVERY) * (EVERY != 12), [80, 80, 80, 60]),
        ("counter", EVERY, 10 * EVERY.clip(min=0) * (abs(EVERY - 20) > 1), [80, 80, 80, 60]),
        ("counter", EVERY, np.select([EVERY <= 0, EVERY > 3], [3000, 3100]), [3100, 0, 0, 0]),
        ("counter", BROKEN, 1e6 + 10 * BROKEN, [80, 80, 80, 60]),
        ("counter", EVERY[:25], 1e6 + 10 * EVERY[:25], [80, 80, NAN, NAN]),
        ("counter", EVERY[6:], 10 * EVERY[6:], [70, 80, 80, 60]),
        ("batches", [-1, 0, 8, 9, 25, 31], [1, 20, 300, 4000, 5, 6], [320, 4000, 0, 5]),
        ("batches", [3, 9], [NAN, 40], [NAN, 40, 0, 0]),
        ("batches", [-9], [40], [NAN] * 4),
    ],
)
def test_each_kind_of_series_gives_its_totals(kind, minutes, values, expected):
    assert totals(staged(kind), minutes, values) == pytest.approx(expected, nan_ok=True)


def test_a_tag_that_reports_on_change_stands_until_its_next_sample():
    described = staged("rate", ", on_change = true")
    assert totals(described, [-500, 12], [600, 60]) == [80, 44, 8, 6]


def test_a_stage_that_the_heat_has_not_reached_is_empty():
    assert totals(staged("rate"), EVERY, np.full(45, 600), end=10) == [80, 20, 0, 0]


@pytest.mark.parametrize("start", [30, -300])
def test_a_heat_without_a_likely_start_has_no_totals(start):
    minutes = np.arange(-400, 40)
    assert np.isnan(totals(staged("counter"), minutes, 500 + minutes, start)).all()


def test_series_that_all_rest_at_zero_are_no_dead_link():
    described = unit("\n".join(f'signals.{n}.stages = "rate"' for n in "xyz"), "eaf")
    samples = dict.fromkeys("xyz", readings(T0 + EVERY * MINUTE, np.where(EVERY < 20, 60, 0)))
    span = np.array([T0]), np.array([T0 + 30 * MINUTE])
    found = stage_totals(read_history(samples, described), described, *span)
    assert [found[f"z_stage_{n}"].item() for n in (3, 4)] == [4, 0]


@given(
    st.sampled_from(["rate", "counter", "batches"]),
    st.sampled_from(["", ", on_change = true"]),
    st.integers(0, 2**32),
)
def test_a_window_gives_the_totals_that_the_whole_history_does(kind, more, seed):
    described, random = staged(kind, more), np.random.default_rng(seed)
    time = T0 + np.cumsum(random.choice([10, 45, 60, 400], 600, p=[0.4, 0.3, 0.28, 0.02])) * SECOND
    values = np.cumsum(random.uniform(0, 1e4, 600)) % 1e6 * (random.random(600) > 0.05)
    samples = {"x": readings(time, np.where(random.random(600) < 0.02, NAN, values))}
    starts = T0 + random.integers(-10, 400, 5) * MINUTE
    ends = starts + random.integers(1, 60, 5) * MINUTE
    whole = stage_totals(read_history(samples, described), described, starts, ends)
    for n, (start, end) in enumerate(zip(starts, ends, strict=True)):
        window = between(samples, start - MAX_GAP, end, described.held_tags)
        own = stage_totals(read_history(window, described), described, starts[[n]], ends[[n]])
        np.testing.assert_array_equal(
            [each[0] for each in own.values()], [each[n] for each in whole.values()]
        )


def test_a_start_is_read_as_the_time_is_and_kept_as_text():
    described = staged("rate", zone="Europe/Berlin")
    table = "Heat;Start;Time;Tap temperature\n7;13.01.2026 23:30;14.01.2026 00:10;1631,5\n"
    row = {"heat": 7, "Start": "2026-01-13 23:30", "time": "2026-01-14 00:10"}
    from_json = row_heats([row | {"tap_temperature": 1631.5}], described, Reading())
    assert read(table, described).events == from_json
    assert from_json[0].body == {"start": "2026-01-13T22:30:00Z", "tap_temperature": 1631.5}


@pytest.mark.parametrize("start", ["soon", "2026-01-14 00:20"])
def test_a_start_that_cannot_be_is_left_out_and_reported(start):
    row = {"start": start, "time": "2026-01-14 00:10"}
    [heat] = row_heats([row], staged("rate"), reading := Reading())
    assert (heat.body, reading.first_field) == ({}, "0.start")
    table = f"heat,start,time,tap_temperature\n7,{start},2026-01-14 00:10,1631\n"
    [heat] = read(table, staged("rate"), reading := Reading()).events
    assert heat.body == {"tap_temperature": 1631} and "no stage totals" in reading.notes[0]


def test_a_time_series_that_names_each_rows_heat_is_still_samples():
    batch = read("time,heat,x\n2026-01-14 00:10,7,5\n2026-01-14 00:11,7,6\n", staged("rate"))
    assert not batch.events and batch.samples["x"].value.tolist() == [5, 6]
