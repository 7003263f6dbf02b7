import numpy as np
import pytest
from scipy import stats

from tuyere_models.scoring.chance import Gain, margin


def test_a_paired_interval_holds_the_true_gain_though_neighbouring_errors_are_alike():
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        errors = 10 + np.repeat(random.normal(size=(2, 100)), 10, axis=1)
        gain = Gain.of(errors[0], errors[1] + 1, np.zeros(1000))
        held.append(abs(gain.mean - 1) < gain.margin)
    assert np.mean(held) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("count", [2, 3, 20, 500])
def test_the_margin_is_students(count):
    values = np.random.default_rng(0).normal(size=count)
    expected = stats.t.ppf(0.975, count - 1) * stats.sem(values)
    assert margin(values) == pytest.approx(expected, rel=1e-5)
