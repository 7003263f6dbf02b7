"""One level's response to the matrix, by Bayesian regression on a furnace's hours.

Raw materials move a level as much as a change of matrix does, and for days. So the regression is
on each hour's innovation: the part that the hours before it do not predict. Then an operator's
reaction to a bad shift is also not mistaken for the effect of the change.
"""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_training.learners.linear import huber_weights

_MEMORIES = np.array([1, 2, 4, 8, 24, 96])  # hours, over each of which the past is averaged
_OUTLIER = 2.0  # the slope of the Huber loss, in standard deviations


@dataclass(frozen=True)
class Posterior:
    mean: Floats  # shape (columns,)
    covariance: Floats
    error: float  # the mean absolute residual


def regress(columns: Floats, groups: Ints, level: Floats) -> Posterior:
    """`columns` has shape (hours, columns). Those of a group share a prior, set by the evidence."""
    known = ~np.isnan(level)
    # An unknown hour repeats the one before it, on both sides of the equation.
    latest = np.maximum.accumulate(np.where(known, np.arange(len(level)), known.argmax()))
    table = np.column_stack([columns, level])[latest]
    table -= table[known].mean(axis=0)
    sums = np.cumsum(np.vstack([np.zeros(table.shape[1]), table]), axis=0)
    hours = np.flatnonzero(known)
    spans = np.minimum(hours, _MEMORIES[:, None])
    pasts = (sums[hours] - sums[hours - spans]) / spans.clip(1)[..., None]
    table = table[hours]

    weights = np.zeros(columns.shape[1])
    priors = np.full(groups.max() + 1, 0.1 * table[:, -1].var() + 1e-12)
    for _ in range(3):
        to_residual = np.append(-weights, 1)
        autoregression = np.linalg.lstsq((pasts @ to_residual).T, table @ to_residual)[0]
        innovations = table - np.tensordot(autoregression, pasts, 1)
        residuals = innovations @ to_residual
        usual = 1.48 * np.median(np.abs(residuals)) + 1e-9
        row_weights = huber_weights(residuals, _OUTLIER * usual)
        variance = np.mean(row_weights * residuals**2) + 1e-12
        gram = (innovations.T * row_weights) @ innovations / variance
        for _ in range(8):  # MacKay's updates, with one pseudo-observation to steady them
            covariance = np.linalg.inv(gram[:-1, :-1] + np.diag(1 / priors[groups]))
            weights = covariance @ gram[:-1, -1]
            determined = np.bincount(groups, 1 - np.diag(covariance) / priors[groups])
            priors = (np.bincount(groups, weights**2) + priors) / (determined + 1)
    error = float(np.abs(innovations @ np.append(-weights, 1)).mean())
    return Posterior(weights, covariance, error)
