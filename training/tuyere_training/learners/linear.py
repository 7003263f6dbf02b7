"""Ridge regression with a Huber loss, by reweighted least squares."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.shallow import Network

_REWEIGHTINGS = 6


def huber_weights(errors: Floats, slope: float) -> Floats:
    """Row weights by which an error counts by its square up to `slope`, and by its size beyond."""
    return 1 / np.maximum(np.abs(errors) / slope, 1)


def solve_ridge(x: Floats, y: Floats, weights: Floats, penalties: Floats) -> Floats:
    """The coefficients, given a weight for each row and a penalty for each column."""
    weighted = x * np.sqrt(weights)[:, None]
    gram = weighted.T @ weighted + np.diag(penalties)
    return np.asarray(np.linalg.solve(gram, x.T @ (weights * y)))


def robust_ridge(x: Floats, y: Floats, penalty: Floats | float, slope: float) -> Network:
    """From x of shape (rows, inputs) to y of shape (rows,).

    `penalty` is on the squared coefficients of the standardised inputs: one for all, or one each.
    """
    middle, width = x.mean(axis=0), x.std(axis=0)
    width = np.where(width > 1e-9 * np.abs(middle) + 1e-12, width, np.inf)
    scaled = np.column_stack([(x - middle) / width, np.ones(len(x))])
    penalties, weights = np.append(np.broadcast_to(penalty, len(middle)), 0.0), np.ones(len(y))
    for _ in range(_REWEIGHTINGS):
        solution = solve_ridge(scaled, y, weights, penalties)
        weights = huber_weights(y - scaled @ solution, slope)
    return Network.linear(solution[:-1, None], solution[-1]).with_scaling(middle, width)
