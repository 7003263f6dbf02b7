import numpy as np

from tuyere_training.pipeline.candidates import first_unless_beaten


def test_the_first_candidate_stays_unless_another_is_better_beyond_chance():
    first = np.random.default_rng(0).normal(size=1000)
    errors = {"first": first, "lucky once": np.where(np.arange(1000) < 50, 0, first)}
    assert first_unless_beaten(errors) == "first"
    assert first_unless_beaten(errors | {"best": 0.8 * first, "better": 0.9 * first}) == "best"
