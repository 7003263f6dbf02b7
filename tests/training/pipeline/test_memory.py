"""Training holds neither the raw samples nor every window."""

import tracemalloc

import numpy as np
import pytest

from tests.plants import T0, readings, unit
from tuyere_models.core.times import DAY, SECOND
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.tasks.forecast.profiles import Profiles
from tuyere_models.tasks.forecast.requirements import recorded_steps
from tuyere_models.tasks.forecast.window import SIGNALS
from tuyere_training.pipeline import packed_samples, signals
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.tasks.forecast import rows as forecast
from tuyere_training.tasks.health import timeline as health

LEVELS = {
    "blast_volume": 4000,
    "blast_pressure": 400,
    "top_pressure": 220,
    "top_temperature": 160,
    "co": 24,
    "co2": 21,
    "h2": 2,
    "coal_rate": 50,
    "blast_temperature": 1200,
    "stock_line": 1.5,
}
STEP = 10 * SECOND


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(signals, "STRETCH_SAMPLES", 1)
    monkeypatch.setattr(packed_samples, "_MAX_WAITING", 1)


def records(days):
    def day(number):
        time, random = T0 + number * DAY + np.arange(0, DAY, STEP), np.random.default_rng(number)
        noisy = {tag: random.normal(level, level / 100, len(time)) for tag, level in LEVELS.items()}
        return {tag: readings(time, value.round(2)) for tag, value in noisy.items()}

    return Records("u", unit(), PackedSamples(map(day, range(days))), [], False)


def peak(function, *given):
    tracemalloc.start()
    try:
        function(*given)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def forecast_timeline(records):
    step, ends = recorded_steps(map(records.signals.series, SIGNALS))
    window, _ = forecast.choose_window(records, step, ends[300:500])
    return forecast.Timeline(window, records.signals, Profiles([], DEFAULT_CHUTE), ends)


@pytest.mark.parametrize("timeline", [lambda r: health.Timeline.of(r.signals), forecast_timeline])
def test_a_further_sample_takes_less_than_its_value_as_a_float(timeline):
    short, long = (peak(lambda days: timeline(records(days)), days) for days in (8, 16))
    assert (long - short) / (8 * len(LEVELS) * DAY // STEP) < 8


def test_a_further_training_row_takes_less_than_half_of_its_window():
    timeline = forecast_timeline(records(4))
    at, window = timeline.ends[500:2500], timeline.window
    few, many = (peak(timeline.rows, some) for some in (at[:1000], at))
    assert (many - few) / 1000 < window.steps * len(window.inputs) * 4 / 2
