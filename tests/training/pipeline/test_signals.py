import numpy as np
import pytest

from tests.plants import T0, readings, unit
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND
from tuyere_models.data.history import as_reported, read_history
from tuyere_models.data.windows import step_means_each
from tuyere_models.tasks.health.gate import minute_means
from tuyere_training.pipeline import signals as module
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.signals import Signals

UNIT = unit("""[units.u.signals]
top_temperature = { tag = ["t1", "t2"] }
oxygen_enrichment = { on_change = true }
si = { delay = "3h" }
""")
LEVELS = {"blast_volume": 4000, "blast_pressure": 400, "top_pressure": 220, "t1": 150, "t2": 170}
MINUTES = T0 + MINUTE * np.arange(4 * DAY // MINUTE)


def awkward(seed):
    """Tags on clocks of their own, with gaps of days, bad values, and a link that drops."""
    random, samples = np.random.default_rng(seed), {}
    drops = np.sort(random.choice(MINUTES, 6, replace=False))
    for tag, level in (LEVELS | {"co": 24, "co2": 21, "eta_co": 47}).items():
        time = MINUTES + random.integers(60) * SECOND
        silent = random.choice(time)
        time = np.union1d(time[(time < silent) | (time > silent + 1.5 * DAY)], drops)
        value = level * random.choice([1, 1.01, 1.02, np.nan], len(time))
        samples[tag] = readings(time, np.where(np.isin(time, drops), 0, value))
    changes = np.union1d(drops[::2], random.choice(MINUTES, 3))
    samples["oxygen_enrichment"] = readings(changes, np.where(np.isin(changes, drops), 0, 3))
    samples["si"] = readings(MINUTES[::120], random.uniform(0.3, 0.6, len(MINUTES) // 120))
    return samples


@pytest.mark.parametrize("seed", range(8))
def test_stretches_give_what_the_whole_history_gives(seed, monkeypatch):
    monkeypatch.setattr(module, "STRETCH_SAMPLES", 1)
    samples = awkward(seed)
    signals, whole = Signals(PackedSamples([samples]), UNIT), read_history(samples, UNIT)
    assert list(signals.outline) == list(whole) and "permeability" in whole
    assert len(list(signals.stretches(MINUTES, HOUR))) == 4
    for name, expected in whole.items():
        series = signals.series(name)
        np.testing.assert_array_equal([series.time, series.value], [expected.time, expected.value])

    def reported(history):
        return [as_reported(history[name]) for name in whole]

    expected = step_means_each(reported(whole), MINUTES, MINUTE, 1)[..., 0]
    np.testing.assert_array_equal(signals.step_means(reported, MINUTES, MINUTE), expected)
    np.testing.assert_array_equal(signals.minute_means(MINUTES), minute_means(whole, MINUTES))


def test_records_without_samples_have_no_signals():
    signals = Signals(PackedSamples(), UNIT)
    assert signals.series("si") is None and signals.between(T0, T0 + DAY) == {}
