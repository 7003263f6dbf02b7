"""The members that read a window's summary: ridge, ELM and boosted trees."""

from dataclasses import replace

import numpy as np
import xgboost

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.tasks.forecast.task import with_knots
from tuyere_training.learners.boosting import grow
from tuyere_training.learners.shallow import Network

RIDGE_PENALTY = 0.15  # for each row, on standardised inputs
ELM_UNITS = 200
TREES, DEPTH, RATE = 160, 4, 0.06
MAX_TREE_ROWS = 30_000
# In a signal's scale; beyond it a row's error counts by its size, not its square.
_SMALL_ERROR = 0.3


def fit_ridge(table: Floats, moves: Floats) -> Network:
    """`table` is (rows, features); `moves` is (rows, knots, signals), with NaN where unknown."""
    middle, width = table.mean(axis=0), table.std(axis=0) + 0.05
    weights, bias = _solved((table - middle) / width, moves)
    direct = weights / width[:, None]
    return replace(Network.linear(direct), bias=bias - middle @ direct)


def fit_elm(table: Floats, moves: Floats, random: np.random.Generator) -> Network:
    width = (table.std(axis=0) + 0.05) * np.sqrt(table.shape[1])
    hidden = random.normal(size=(table.shape[1], ELM_UNITS)) / width[:, None]
    hidden_bias = random.normal(0, 0.5, ELM_UNITS) - table.mean(axis=0) @ hidden
    out, bias = _solved(np.tanh(table @ hidden + hidden_bias), moves)
    return Network(hidden, hidden_bias, out, np.zeros((table.shape[1], len(bias))), bias)


def _solved(x: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Weights and biases for the least absolute error, by reweighted least squares."""
    x = np.column_stack([x, np.ones(len(x))]).astype(np.float32)
    solutions = []
    for y in moves.reshape(len(x), -1).T:
        known, y = ~np.isnan(y), np.nan_to_num(y).astype(np.float32)
        solution = np.zeros(x.shape[1], np.float32)
        for _ in range(3):
            trust = known / np.maximum(np.abs(y - x @ solution) / _SMALL_ERROR, 1)
            weighted = x * np.sqrt(trust)[:, None]
            penalty = RIDGE_PENALTY * (trust.sum() + 1) * np.eye(x.shape[1])
            solution = np.linalg.solve(weighted.T @ weighted + penalty, x.T @ (trust * y)).astype(
                np.float32
            )
        solutions.append(solution.astype(float))
    stacked = np.column_stack(solutions)
    return stacked[:-1], stacked[-1]


def fit_trees(table: Floats, knots: Ints, moves: Floats, seed: int) -> xgboost.Booster:
    """For one signal: `moves` is (rows, knots)."""
    known = np.argwhere(~np.isnan(moves))
    row, knot = np.random.default_rng(seed).permutation(known)[:MAX_TREE_ROWS].T
    x = with_knots(table[row].astype(np.float32), knots[knot])
    growth = {
        # The median: a controlled signal mostly stays put, and a mean would always be a bit off.
        "objective": "reg:absoluteerror",
        "max_depth": DEPTH,
        "eta": RATE,
        "min_child_weight": 30,
        "subsample": 0.5,
        "colsample_bytree": 0.3,
        "max_bin": 32,
    }
    return grow(x, moves[row, knot], TREES, None, seed, **growth)
