import numpy as np
import pytest

from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.scoring.claims import Claim, Target, compare, naive_figures, settled


def test_means_over_different_steps_are_not_compared():
    def said(span):
        return settled([Claim(Target("x", "x", 1), 0, HOUR, 1, naive=0, truth=1, span=span)])

    assert list(compare(shadow=said(MINUTE), live=said(MINUTE)))
    assert not list(compare(shadow=said(HOUR), live=said(MINUTE)))


def test_the_naive_interval_covers_nine_in_ten_and_knows_only_earlier_errors():
    target, errors = Target("x", "x", 1), np.random.default_rng(0).normal(size=4000)
    claims = [Claim(target, n, n + 5, 0, naive=0, truth=e) for n, e in enumerate(errors)]
    assert naive_figures(claims)["coverage"] == pytest.approx(90, abs=1.5)
    assert naive_figures(claims[:43])["coverage"] is None
