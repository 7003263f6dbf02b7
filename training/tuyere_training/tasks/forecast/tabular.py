"""The candidates that read a summary of the window: ridge, ELM and boosted trees.

`table` has shape (rows, features). `moves` has shape (rows, knots, signals), with NaN if unknown.
"""

from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.tasks.forecast.task import with_knots
from tuyere_training.learners.boosting import Trees, fit_trees
from tuyere_training.learners.linear import huber_weights, solve_ridge
from tuyere_training.learners.shallow import Network

RIDGE_PENALTY = 0.15  # for each row, on standardised inputs
ELM_UNITS = 200
TREES, MAX_TREE_ROWS = 160, 30_000
_BOOSTING: dict[str, Any] = {
    # The median: a controlled signal mostly stays where it is, and a mean would always miss that.
    "objective": "reg:absoluteerror",
    "max_depth": 4,
    "eta": 0.06,
    "min_child_weight": 30,
    "subsample": 0.5,
    "colsample_bytree": 0.3,
    "max_bin": 32,
}
_HUBER_SLOPE = 0.3  # in units of a signal's scale


def fit_ridge(table: Floats, moves: Floats) -> Network:
    middle, width = table.mean(axis=0), table.std(axis=0) + 0.05
    return Network.linear(*_regress((table - middle) / width, moves)).with_scaling(middle, width)


def fit_elm(table: Floats, moves: Floats, seed: int) -> Network:
    random = np.random.default_rng(seed)
    width = (table.std(axis=0) + 0.05) * np.sqrt(table.shape[1])
    hidden = random.normal(size=(table.shape[1], ELM_UNITS)) / width[:, None]
    hidden_bias = random.normal(0, 0.5, ELM_UNITS) - table.mean(axis=0) @ hidden
    out, bias = _regress(np.tanh(table @ hidden + hidden_bias), moves)
    return Network(hidden, hidden_bias, out, np.zeros((table.shape[1], len(bias))), bias)


def _regress(x: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Coefficients and biases for each knot and signal. There are many, so it works in float32."""
    x = np.column_stack([x, np.ones(len(x))]).astype(np.float32)
    solutions = []
    for y in moves.reshape(len(x), -1).T:
        known, y = ~np.isnan(y), np.nan_to_num(y).astype(np.float32)
        solution = np.zeros(x.shape[1], np.float32)
        for _ in range(3):
            weights = known * huber_weights(y - x @ solution, _HUBER_SLOPE)
            penalties = RIDGE_PENALTY * (weights.sum() + 1) * np.ones(x.shape[1])
            solution = solve_ridge(x, y, weights, penalties).astype(np.float32)
        solutions.append(solution.astype(float))
    stacked = np.column_stack(solutions)
    return stacked[:-1], stacked[-1]


def fit_signal_trees(table: Floats, knots: Ints, moves: Floats, seed: int) -> Trees:
    """For one signal, so `moves` has shape (rows, knots). The knot is an input of the trees."""
    known = np.argwhere(~np.isnan(moves))
    row, knot = np.random.default_rng(seed).permutation(known)[:MAX_TREE_ROWS].T
    x = with_knots(table[row].astype(np.float32), knots[knot])
    return fit_trees(x, moves[row, knot], TREES, seed, **_BOOSTING)
