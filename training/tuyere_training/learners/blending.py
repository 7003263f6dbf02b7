"""Blending candidates, by their predictions of rows that they were not fitted on."""

from collections.abc import Mapping
from itertools import combinations_with_replacement

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.chance import stretch_means

_SHARES = 6  # weights are tried in steps of 1 / _SHARES
_BOOTSTRAPS = 200
_MIN_WEIGHT = 0.08  # a candidate with less is not worth the size that it adds to the bundle


def blend_weights(predicted: Mapping[str, Floats], truth: Floats) -> dict[str, float]:
    """Weights that add up to 1, for the candidates that are kept. The rows are in time order.

    The best weights on a few hundred rows are mostly luck. These are the mean of the best weights
    on bootstrap samples of stretches of time, so a candidate is left out only if it often loses.
    """
    known, count = ~np.isnan(truth), len(predicted)
    stacked = np.column_stack([each[known] for each in predicted.values()])
    picks = combinations_with_replacement(range(count), _SHARES)
    tried = np.array([np.bincount(each, minlength=count) for each in picks]) / _SHARES
    errors = np.array([stretch_means(np.abs(stacked @ each - truth[known])) for each in tried])
    stretches = errors.shape[1]
    draws = np.random.default_rng(0).integers(stretches, size=(_BOOTSTRAPS, stretches))
    weights = tried[errors[:, draws].sum(axis=-1).argmin(axis=0)].mean(axis=0)
    weights[weights < _MIN_WEIGHT] = 0
    shares = zip(predicted, (weights / weights.sum()).tolist(), strict=True)
    return {name: share for name, share in shares if share}


def blended(predicted: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * predicted[name] for name, weight in weights.items()))


def blend_name(weights: Mapping[str, float], titles: Mapping[str, str]) -> str:
    """For the report. A blend of one candidate has that candidate's title."""
    shares = ", ".join(f"{100 * each:.0f} % {titles[name]}" for name, each in weights.items())
    return f"Blend of {shares}" if len(weights) > 1 else titles[next(iter(weights))]
