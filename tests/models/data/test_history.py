import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.plants import T0, readings, unit
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.events import Event, settle_events
from tuyere_models.data.history import Series, checked_tags, faults, link_drops, read_history
from tuyere_models.data.windows import fill_from_past, step_means, step_means_each
from tuyere_models.plant.quality import quality_code

NAN = np.nan


def signals(settings="", **tags):
    samples = {tag: readings(T0 + MINUTE * np.arange(len(v)), v) for tag, v in tags.items()}
    return read_history(samples, unit(settings))


def same(series, expected):
    np.testing.assert_allclose(series.value, expected)


def test_sentinels_and_impossible_values_are_missing():
    history = signals("signals.extra = {}", si=[0.4, -9999, 0, 45], extra=[1, 32767, 1e39, -5])
    same(history["si"], [0.4, NAN, NAN, NAN])
    same(history["extra"], [1, NAN, NAN, -5])


def test_a_range_applies_after_conversion():
    entry = 'signals.top_pressure = { tag = "p", unit = "bar", range = [200, 250] }'
    same(signals(entry, p=[2.2, 1.9])["top_pressure"], [220, NAN])


@pytest.mark.parametrize(
    ("scheme", "good", "bad"),
    [
        ("opc_da", [192, 216, "Good"], [0, 64, 24, "Bad"]),
        ("opc_ua", [0, "0x00A20000"], [0x40000000, "0x80000000", -2147483648, "Uncertain"]),
        ("wincc", [1], [0]),
        ("aspen", [0, None], [1, 2]),
    ],
)
def test_quality_is_judged_by_the_declared_scheme(scheme, good, bad):
    codes = np.array([quality_code(cell, scheme) for cell in good + bad])
    samples = {"si": readings(T0 + np.arange(len(codes)), [0.4] * len(codes), codes)}
    history = read_history(samples, unit(f'quality = "{scheme}"'))
    same(history["si"], [0.4] * len(good) + [NAN] * len(bad))


def test_every_tag_reading_zero_is_a_dropped_link_and_a_stop_is_not():
    history = signals(
        blast_volume=[0, 0], top_pressure=[0, 0], coal_rate=[0, 0], blast_temperature=[0, 900]
    )
    same(history["blast_volume"], [NAN, 0])


def test_several_tags_give_the_mean_maximum_and_spread_of_those_that_are_good():
    top = signals('signals.top_temperature.tag = ["a", "b"]', a=[100, -9999], b=[300, 200])
    same(top["top_temperature"], [200, 200])
    same(top["top_temperature"].maximum, [300, 200])
    same(top["top_temperature"].spread, [200, 0])


def test_unmapped_signals_are_derived_where_that_is_sound():
    history = signals(
        blast_pressure=[385, 3],
        top_pressure=[225, 2],
        blast_volume=[4000, 9],
        co=[24, 12],
        co2=[21, 10.5],
    )
    same(history["pressure_drop"], [160, 1])
    same(history["permeability"], [25, NAN])
    same(history["eta_co"], [100 * 21 / 45, NAN])  # the same ratio, from a diluted sample


def test_a_step_ends_at_its_label_and_holds_nothing_later():
    series = Series(T0 + MINUTE * np.arange(5), np.array([1.0, 2, 3, 4, 100]))
    means = step_means(series, np.array([T0 + 3 * MINUTE]), 2 * MINUTE, 3)
    np.testing.assert_allclose(means, [[NAN, 1.5, 3.5]])


def test_a_laboratory_value_counts_from_its_delay_in_the_step_of_its_sampling():
    series = Series(np.array([T0]), np.array([0.5]), delay=90 * MINUTE)
    means = step_means(series, np.array([T0 + HOUR, T0 + 90 * MINUTE]), HOUR, 2)
    np.testing.assert_allclose(means, [[NAN, NAN], [0.5, NAN]])


def test_a_value_reported_on_change_stands_until_the_next_or_a_bad_one():
    time = np.array([T0 - 9 * DAY, T0 + 30 * MINUTE + 1, T0 + HOUR + 1])
    series = Series(time, np.array([2.0, 4.0, NAN]), held=True)
    np.testing.assert_allclose(
        step_means(series, np.array([T0 + 2 * HOUR]), HOUR, 3), [[2, 3, NAN]]
    )


def test_gaps_are_filled_from_the_past_only():
    filled, age = fill_from_past(np.array([NAN, 1, NAN, NAN, 2]))
    np.testing.assert_allclose(filled, [NAN, 1, 1, 1, 2])
    assert age[1:].tolist() == [0, 1, 2, 0]


@given(
    st.dictionaries(st.integers(0, 99), st.floats(0, 1e3) | st.just(NAN), min_size=1),
    st.lists(st.integers(0, 120), min_size=1, max_size=5),
    st.integers(1, 20),
    st.integers(0, 30),
)
def test_step_means_equal_the_plain_definition(values, ats, step, delay):
    series = Series(
        np.array(sorted(values)), np.array([values[t] for t in sorted(values)]), delay=delay
    )
    means = step_means(series, np.array(ats), step, 3)
    for row, at in enumerate(ats):
        for column, end in enumerate([at - 2 * step, at - step, at]):
            own = [
                v for t, v in values.items() if end - step < t <= min(end, at - delay) and v == v
            ]
            assert means[row, column] == pytest.approx(np.mean(own) if own else NAN, nan_ok=True)


def test_a_correction_amends_its_heat_and_a_reused_number_is_another_heat():
    first = Event("heat", "7", T0, {"lime": 1, "tap_temperature": 1600})
    correction = Event("heat", "7", T0 + MINUTE, {"tap_temperature": 1610})
    next_day = Event("heat", "7", T0 + DAY, {"lime": 2})
    amended = Event("heat", "7", T0 + MINUTE, {"lime": 1, "tap_temperature": 1610})
    assert settle_events([first, next_day, correction]) == [amended, next_day]


@given(
    st.sets(st.integers(0, 100), min_size=1),
    st.lists(st.integers(-20, 130), min_size=1, max_size=3),
    st.sampled_from([1, 7]),
    st.sampled_from([0, 5]),
    st.data(),
)
def test_series_that_share_their_times_keep_their_own_means(times, at, step, delay, data):
    time, cells = np.array(sorted(times)), st.sampled_from([1.0, 2.5, 40.0, np.nan])
    several = [Series(time, data.draw(arrays(float, len(time), elements=cells)), delay=delay)]
    several += [None, replace(several[0], value=several[0].value[::-1], delay=0), several[0]]
    means = step_means_each(several, np.array(at), step, 4)
    assert np.isnan(means[1]).all()
    for n in (0, 2, 3):
        for (row, back), found in np.ndenumerate(means[n, :, ::-1]):
            end = at[row] - back * step
            own = (time > end - step) & (time <= min(end, at[row] - several[n].delay))
            assert found == pytest.approx(pd.Series(several[n].value[own]).mean(), nan_ok=True)


@given(st.lists(st.integers(0, 40), min_size=2), st.booleans(), st.integers(1, 6))
def test_windows_that_overlap_have_exactly_the_means_that_each_has_alone(ends, held, steps):
    random, at = np.random.default_rng(0), 5 * np.array(ends)
    time = np.sort(random.choice(200, 120, replace=False))
    series = Series(time, np.where(random.random(120) < 0.1, NAN, random.random(120)), held)
    alone = [step_means_each([series], at[[n]], 10, steps)[0, 0] for n in range(len(at))]
    np.testing.assert_array_equal(step_means_each([series], at, 10, steps)[0], alone)


@given(
    st.lists(st.sampled_from([0.2, 0.3, 0.2, 0.3, 0, -0.005, 0.46, 9999, np.nan]), min_size=1),
    st.sampled_from([(-1, -1), (192, 192), (0, 0), (192, 0), (-3, -1)]),
)
def test_a_tag_is_passed_on_its_extremes_only_if_it_has_no_fault(values, codes):
    own = unit('quality = "opc_da"\nsignals.top_pressure.unit = "MPa"')
    sent = readings(np.arange(len(values)), values, np.resize(codes, len(values)))
    signal = own.signal("top_pressure")
    [(_, _, _, causes)] = checked_tags({"top_pressure": sent}, own)
    found = np.any(list(faults(sent, signal, own, sent.time[:0]).values()))
    assert bool(causes) == found


@given(
    st.lists(st.tuples(st.booleans(), arrays(float, 3, elements=st.sampled_from([0, 0, 5, NAN]))))
)
def test_a_link_is_down_when_three_tags_read_0_and_none_reads_more(columns):
    shared, samples = T0 + MINUTE * np.arange(3), {}
    for tag, (is_late, values) in zip(["co", "co2", "h2", "coal_rate"], columns, strict=False):
        samples[tag] = replace(
            readings(shared, values), time=shared + MINUTE if is_late else shared
        )
    read = pd.DataFrame({tag: pd.Series(own.value, own.time) for tag, own in samples.items()})
    is_down = ((read == 0).sum(axis=1) >= 3) & ~(read > 0).any(axis=1)
    assert link_drops(samples, unit()).tolist() == read.index[is_down].tolist()


def test_long_series_take_the_memory_of_one_and_keep_their_rows():
    time = np.arange(1, 300_001)
    several = [Series(time, np.full(len(time), float(n))) for n in range(10)]
    tracemalloc.start()
    means = step_means_each(several, time[99::100], 100, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (means == np.arange(10)[:, None, None]).all() and peak < 5 * time.nbytes
