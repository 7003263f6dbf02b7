"""The papers' methods. Each predicts, from a table of heats, their temperature minus the mean."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_training.learners.boosting import Trees, fit_trees
from tuyere_training.learners.export import INPUT, Exportable, GraphBuilder
from tuyere_training.learners.linear import robust_ridge
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.tap_temperature.networks import fit_bp

TITLES = {
    "bp": "BP network",
    "xgboost": "XGBoost",
    "xgboost-grid": "XGBoost by the paper's grid",
    "linear": "Linear",
    "knn": "kNN",
    "tree": "Decision tree",
}
HUBER_SLOPE = 5.0  # °C, a probe's scatter
fit_linear = partial(robust_ridge, penalty=3.0, slope=HUBER_SLOPE)
BOOSTING = {"max_depth": 4, "eta": 0.05, "subsample": 0.7, "colsample_bytree": 0.7}
ROUNDS = 250
# These are from Hu et al., 2025, table 2.
GRID_RATES, GRID_DEPTHS, GRID_TREES = (0.01, 0.05, 0.1), (5, 10, 15, 20), (700, 900, 1100, 1300)
GRID_FOLDS = 5
NEIGHBOURS = 10
TREE = {"max_depth": 5, "min_child_weight": 9}

_UNBOOSTED = {"eta": 1, "lambda": 0, "max_bin": 256}  # these make XGBoost's one tree a plain one
MAX_NEIGHBOURS = 3000  # the latest heats; all of them are in the bundle, and read by each answer


Fitter: TypeAlias = Callable[[Floats, Floats], Exportable]


def predict(model: Exportable, table: Floats) -> Floats:
    """Shape (heats,), whichever method fitted the model."""
    return model(table).ravel().astype(float)


def fitter(name: str, importance: Floats, table: Floats, target: Floats, job: Job) -> Fitter:
    """How to fit the method. `importance` is each column's; the heats are for the grid search."""
    if name == "xgboost-grid":
        rate, depth, trees = search_grid(table, target, job)
        return partial(fit_trees, trees=trees, seed=job.seed, eta=rate, max_depth=depth)
    fitters: dict[str, Fitter] = {
        "bp": partial(fit_bp, seed=job.seed),
        "xgboost": partial(boosted, seed=job.seed),
        "linear": fit_linear,
        "knn": partial(Neighbours.of, importance=importance, seed=job.seed),
        "tree": lambda x, y: fit_trees(x, y, 1, job.seed, **TREE, **_UNBOOSTED),
    }
    return fitters[name]


def boosted(x: Floats, y: Floats, seed: int, trees: int = ROUNDS, **options: Any) -> Trees:
    return fit_trees(x, y, trees, seed, HUBER_SLOPE, **BOOSTING | {"min_child_weight": 4} | options)


def search_grid(table: Floats, target: Floats, job: Job) -> tuple[float, int, int]:
    """The rate, depth and number of trees with the least RMSE in cross-validation."""
    folds = np.array_split(np.arange(len(target)), GRID_FOLDS)
    fits = list(product(GRID_RATES, GRID_DEPTHS, folds))

    def squared_errors(rate: float, depth: int, held: Ints) -> dict[tuple[float, int, int], float]:
        x, y = np.delete(table, held, axis=0), np.delete(target, held)
        booster = fit_trees(x, y, max(GRID_TREES), job.seed, eta=rate, max_depth=depth).booster
        # A model of fewer trees is the start of the largest one.
        first_trees = partial(booster.inplace_predict, table[held])
        each = {n: first_trees(iteration_range=(0, n)) - target[held] for n in GRID_TREES}
        return {(rate, depth, trees): float(misses @ misses) for trees, misses in each.items()}

    squares: dict[tuple[float, int, int], float] = defaultdict(float)
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for done, found in enumerate(pool.map(squared_errors, *zip(*fits, strict=True)), 1):
            for setting, square in found.items():
                squares[setting] += square
            job.progress("Searching the grid", done, len(fits))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole grid
    return min(squares, key=squares.__getitem__)


@dataclass(frozen=True)
class Neighbours:
    """The mean of the nearest heats. Nearness is x @ towards + offsets, shape (rows, heats)."""

    towards: Floats
    offsets: Floats
    targets: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, importance: Floats, seed: int) -> "Neighbours":
        """Columns are weighted by importance, or thirty useless ones would outweigh three good."""
        x, y = x[-MAX_NEIGHBOURS:], y[-MAX_NEIGHBOURS:]
        # A little noise separates equal heats, which two runtimes could otherwise rank differently.
        ties = np.random.default_rng(seed).uniform(0, 1e-6, len(x))
        return cls((2 * x * importance).T, ties - x**2 @ importance, y)

    def __call__(self, x: Floats) -> Floats:
        means = []
        for rows in np.array_split(x, len(x) // 1000 + 1):
            nearness = rows @ self.towards + self.offsets
            nearest = np.argpartition(nearness, -self._count, axis=1)[:, -self._count :]
            means.append(self.targets[nearest].mean(axis=1))
        return np.concatenate(means)

    @property
    def _count(self) -> int:
        return min(NEIGHBOURS, len(self.targets))

    def to_onnx(self) -> bytes:
        graph = GraphBuilder()
        nearness = graph.add("Gemm", INPUT, self.towards, self.offsets)
        nearest = graph.add("TopK", nearness, np.array([self._count], np.int64))
        graph.add("ReduceMean", graph.add("Gather", self.targets, nearest), axes=[1])
        return graph.finish(len(self.towards), 1)
