import numpy as np
import pytest

from tuyere.lifecycle.scorecard.figures import naive_figures
from tuyere.lifecycle.scorecard.scorer import Claim, Target


def test_the_naive_interval_covers_nine_in_ten_and_knows_only_earlier_errors():
    target, errors = Target("x", "x", 1), np.random.default_rng(0).normal(size=4000)
    claims = [Claim(target, n, n + 5, 0, naive=0, truth=e) for n, e in enumerate(errors)]
    assert naive_figures(claims)["coverage"] == pytest.approx(90, abs=1.5)
    assert naive_figures(claims[:43])["coverage"] is None
