"""Fitting the candidates: the networks, and ridge, ELM and trees on a summary of the window.

That `table` has shape (rows, features). `moves` has shape (rows, knots, signals); NaN if unknown.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.tasks.forecast.task import ON_TABLE, TREES, matrix_effect, with_knots
from tuyere_models.tasks.forecast.window import ForecastWindow
from tuyere_training.learners.boosting import Trees, fit_trees
from tuyere_training.learners.export import Exportable
from tuyere_training.learners.linear import huber_weights, solve_ridge
from tuyere_training.learners.shallow import Network
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.forecast.rows import Rows

READ_MATRICES = ("tcn-ca", "tcn")
RIDGE_PENALTY = 0.15  # for each row, on standardised inputs
ELM_UNITS = 200
ROUNDS, MAX_TREE_ROWS = 160, 30_000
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


def learned_effect(models: Mapping[str, Exportable], rows: Rows, profile_scale: Floats) -> Floats:
    """The part of the rows' moves that the matrices caused. Zero if no model reads matrices."""

    def effect(model: Exportable, some: Ints) -> Floats:
        return matrix_effect(model, rows.inputs(some), rows.departures(some) * profile_scale)

    for name in (name for name in READ_MATRICES if name in models):
        return rows.each(partial(effect, models[name]))
    return np.zeros_like(rows.moves)


def fit_candidates(
    job: Job,
    stage: str,
    names: Sequence[str],
    window: ForecastWindow,
    rows: Rows,
    profile_scale: Floats,
) -> dict[str, Exportable]:
    """The models, by the name of each one's graph.

    The networks are fitted first. The others then learn the moves without the matrices' effect, so
    that a blend can add that effect in full.
    """
    models: dict[str, Exportable] = {}
    for name in (name for name in names if name not in (TREES, *ON_TABLE)):
        # Imported here, since torch takes seconds to import and the other methods do without it.
        from tuyere_training.tasks.forecast.networks import fit_network

        progress = partial(job.progress, f"{stage} {name}")
        models[name] = fit_network(name, window, rows, profile_scale, job.seed, progress)

    if len(models) == len(names):
        return models
    table = rows.kept.table
    moves = rows.moves - learned_effect(models, rows, profile_scale)
    if "ridge" in names:
        models["ridge"] = fit_ridge(table, moves)
    if "elm" in names:
        models["elm"] = fit_elm(table.astype(float), moves, job.seed)
    for n, signal in enumerate(window.signals if TREES in names else ()):
        models[f"{TREES}-{signal}"] = fit_signal_trees(table, window.knots, moves[..., n], job.seed)
        job.progress(f"{stage} {TREES}", n + 1, len(window.signals))
    return models


def fit_ridge(table: NDArray[np.float32], moves: Floats) -> Network:
    middle, width, scaled = _standardised(table)
    return Network.linear(*_regress(scaled, moves)).with_scaling(middle, width)


def _standardised(table: NDArray[np.float32]) -> tuple[Floats, Floats, NDArray[np.float32]]:
    """Each column's middle and width, and the table counted in them."""
    x = table.astype(float)
    middle, width = x.mean(axis=0), x.std(axis=0) + 0.05
    x -= middle
    x /= width
    return middle, width, x.astype(np.float32)


def fit_elm(table: Floats, moves: Floats, seed: int) -> Network:
    random = np.random.default_rng(seed)
    width = (table.std(axis=0) + 0.05) * np.sqrt(table.shape[1])
    hidden = random.normal(size=(table.shape[1], ELM_UNITS)) / width[:, None]
    hidden_bias = random.normal(0, 0.5, ELM_UNITS) - table.mean(axis=0) @ hidden
    out, bias = _regress(np.tanh(table @ hidden + hidden_bias), moves)
    return Network(hidden, hidden_bias, out, np.zeros((table.shape[1], len(bias))), bias)


def _regress(x: NDArray[Any], moves: Floats) -> tuple[Floats, Floats]:
    """Coefficients and biases for each knot and signal. There are many, so it works in float32."""
    x = np.concatenate([x, np.ones((len(x), 1))], axis=1, dtype=np.float32)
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


def fit_signal_trees(table: NDArray[np.float32], knots: Ints, moves: Floats, seed: int) -> Trees:
    """For one signal, so `moves` has shape (rows, knots). The knot is an input of the trees."""
    known = np.argwhere(~np.isnan(moves))
    row, knot = np.random.default_rng(seed).permutation(known)[:MAX_TREE_ROWS].T
    x = with_knots(table[row], knots[knot])
    return fit_trees(x, moves[row, knot], ROUNDS, seed, **_BOOSTING)
