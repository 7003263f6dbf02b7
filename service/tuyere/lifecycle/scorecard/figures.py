"""Error, hit rate, coverage and drift, as plain functions of settled claims and inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere.lifecycle.scorecard.scorer import Claim, Target
from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.runtime.bundle import InputSignal

# The naive interval is drawn from this many of the naive answer's own earlier errors.
_NAIVE_ERRORS = 39  # so that the second least and second greatest bound 90 %
_MIN_FOR_DRIFT = 20
_MOSTLY_INSIDE = 10  # % of values outside the training range, above which an input has drifted


def model_figures(claims: Sequence[Claim]) -> dict[str, float | None]:
    value, low, high, truth = np.array([(c.value, c.low, c.high, c.truth) for c in claims]).T
    return _figures(claims[0].target, value, low, high, truth)


def naive_figures(claims: Sequence[Claim]) -> dict[str, float | None]:
    """`claims` are in the order in which they fell due."""
    target = claims[0].target
    value, truth, at, due = np.array([(c.naive, c.truth, c.at, c.due) for c in claims]).T
    low, high = np.full((2, len(claims)), np.nan)
    if target.is_scale and len(claims) > _NAIVE_ERRORS:
        misses = np.sort(sliding_window_view(truth - value, _NAIVE_ERRORS), axis=1)
        known = np.minimum(np.searchsorted(due, at, side="right"), np.arange(len(claims)))
        rows = known >= _NAIVE_ERRORS
        low[rows], high[rows] = value[rows] + misses[known[rows] - _NAIVE_ERRORS][:, [1, -2]].T
    return _figures(target, value, low, high, truth)


def _figures(
    target: Target, value: Floats, low: Floats, high: Floats, truth: Floats
) -> dict[str, float | None]:
    error, bounded = value - truth, ~np.isnan(low)
    covered = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return {
        "mae": _mean(np.abs(error)) if target.is_scale else None,
        "bias": _mean(error) if target.is_scale else None,
        "hit_rate": _share(np.abs(error) <= target.tolerance + 1e-9),
        "coverage": _share(covered[bounded]),
        "width": _mean((high - low)[bounded]),
    }


def drift(trained: InputSignal, values: Floats) -> dict[str, Any]:
    """How an input's values lie against those in training."""
    least, most = trained.training_range
    outside, median = _share((values < least) | (values > most)), float(np.median(values))
    low, usual, high = trained.usual
    strayed = (outside or 0) > _MOSTLY_INSIDE or not low <= median <= high
    return {
        "signal": trained.name,
        "unit": trained.unit,
        "rows": len(values),
        "median": _rounded(median),
        "training_median": _rounded(usual),
        "training_low": _rounded(low),
        "training_high": _rounded(high),
        "outside": outside,
        "drifted": strayed and len(values) >= _MIN_FOR_DRIFT,
    }


def _rounded(figure: float) -> float:
    return float(f"{figure:.6g}")


def _mean(values: Floats) -> float | None:
    return _rounded(values.mean()) if len(values) else None


def _share(rows: Mask) -> float | None:
    return round(100 * float(rows.mean()), 1) if len(rows) else None
