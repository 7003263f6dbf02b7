import numpy as np
import pytest

from tuyere_training.learners.blending import blend_weights


def test_a_blend_shares_its_weight_among_good_candidates_and_drops_a_bad_one():
    errors = np.random.default_rng(0).normal(size=(3, 2000)) * [[1], [1], [6]]
    weights = blend_weights(dict(zip("abc", errors, strict=True)), np.zeros(2000))
    assert weights == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.1)
