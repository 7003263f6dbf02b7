import numpy as np
import pytest

from tuyere_training.pipeline.evaluation import interval


def test_an_interval_covers_nine_in_ten_new_misses():
    random = np.random.default_rng(0)
    low, high = interval(random.gamma(2, size=2000) - 2)
    new = random.gamma(2, size=20_000) - 2
    assert np.mean((low <= new) & (new <= high)) == pytest.approx(0.9, abs=0.015)
