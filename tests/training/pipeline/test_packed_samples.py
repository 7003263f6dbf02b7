import numpy as np
import pytest

from tests.plants import readings
from tuyere_models.data.samples import between, merge, settle
from tuyere_models.plant.quality import SAID_BAD, UNSTATED
from tuyere_training.pipeline import packed_samples
from tuyere_training.pipeline.packed_samples import PackedSamples


def bits(samples):
    return {t: (r.time.tolist(), r.value.tobytes(), r.quality.tolist()) for t, r in samples.items()}


@pytest.mark.parametrize("seed", range(20))
def test_late_repeated_and_corrected_samples_come_back_as_merge_settles_them(seed, monkeypatch):
    monkeypatch.setattr(packed_samples, "_BLOCK", 7)
    monkeypatch.setattr(packed_samples, "_MAX_WAITING", 30)
    random = np.random.default_rng(seed)

    def some():
        time = random.integers(-50, 400) + random.integers(30, size=random.integers(1, 20))
        value = random.choice([np.nan, -0.0, 1.25, np.inf, 1e300, random.normal()], len(time))
        return settle(readings(time, value, random.choice([UNSTATED, SAID_BAD, 192], len(time))))

    batches = [{tag: some() for tag in "abc" if random.random() < 0.7} for _ in range(15)]
    packed, whole = PackedSamples(batches), merge(batches)
    assert bits(packed) == bits(whole)
    for start, end in np.sort(random.integers(-60, 450, (20, 2))).tolist():
        assert bits(packed.between(start, end, "b")) == bits(between(whole, start, end, "b"))


def test_a_tag_without_samples_is_absent():
    assert list(PackedSamples([{"a": readings([], []), "b": readings([1], [2])}])) == ["b"]
