import numpy as np
import pytest

from tuyere_training.pipeline.evaluation import Gain, Predictions, interval


def test_a_withheld_row_is_scored_with_the_naive_answer():
    value = np.array([1.0, np.nan])
    rows = Predictions(
        "t", "u", np.arange(2), np.array([1.0, 5]), np.array([2.0, 2]), value, value - 1, value + 1
    )
    mae, *_, covered, withheld = rows.scores(hit=1)
    assert (mae.model, mae.naive, covered.model, withheld.model) == (1.5, 2, 100, 50)


def test_an_interval_covers_nine_in_ten_new_misses():
    random = np.random.default_rng(0)
    low, high = interval(random.gamma(2, size=2000) - 2)
    new = random.gamma(2, size=20_000) - 2
    assert np.mean((low <= new) & (new <= high)) == pytest.approx(0.9, abs=0.015)


def test_a_paired_interval_holds_the_true_gain_though_neighbouring_errors_are_alike():
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        errors = 10 + np.repeat(random.normal(size=(2, 100)), 10, axis=1)
        gain = Gain.of(errors[0], errors[1] + 1, np.zeros(1000))
        held.append(abs(gain.mean - 1) < gain.margin)
    assert np.mean(held) == pytest.approx(0.95, abs=0.035)
