import numpy as np
import pytest

from tuyere_training.pipeline.evaluation import first_unless_beaten, interval


def test_an_interval_covers_nine_in_ten_new_misses():
    random = np.random.default_rng(0)
    low, high = interval(random.gamma(2, size=2000) - 2)
    new = random.gamma(2, size=20_000) - 2
    assert np.mean((low <= new) & (new <= high)) == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize(
    ("rows", "rank"), [(5, 1), (38, 1), (39, 2), (40, 2), (99, 5), (1999, 100)]
)
def test_each_bound_is_a_twentieth_of_one_more_than_the_rows_from_its_end(rows, rank):
    misses = np.arange(rows) - (rows - 1) / 2
    assert interval(misses) == (misses[rank - 1], misses[-rank])


def test_the_first_candidate_stays_unless_another_is_better_beyond_chance():
    first = np.random.default_rng(0).normal(size=1000)
    errors = {"first": first, "lucky once": np.where(np.arange(1000) < 50, 0, first)}
    assert first_unless_beaten(errors) == "first"
    assert first_unless_beaten(errors | {"best": 0.8 * first, "better": 0.9 * first}) == "best"
