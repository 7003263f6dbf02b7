"""The papers' methods, each from a table of heats to their temperature less the mean."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import xgboost
from onnx import TensorProto, helper

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.runtime.task import Graph
from tuyere_training.learners.boosting import booster_graph, booster_onnx, grow
from tuyere_training.learners.export import graph_of
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.tap_temperature.linear import HUBER_SLOPE, fit_linear
from tuyere_training.tasks.tap_temperature.networks import fit_bp

NAMES = {
    "bp": "BP network",
    "xgboost": "XGBoost",
    "xgboost-grid": "XGBoost by the paper's grid",
    "linear": "Linear",
    "knn": "kNN",
    "tree": "Decision tree",
}
BOOSTING = {"max_depth": 4, "eta": 0.05, "subsample": 0.7, "colsample_bytree": 0.7}
ROUNDS = 250
# These are from Hu et al., 2025, table 2.
GRID_RATES, GRID_DEPTHS, GRID_TREES = (0.01, 0.05, 0.1), (5, 10, 15, 20), (700, 900, 1100, 1300)
GRID_FOLDS = 5
NEIGHBOURS = 10
TREE = {"max_depth": 5, "min_child_weight": 9}

MAX_NEIGHBOURS = 3000  # the latest heats; all of them are in the bundle, and read by each answer


@dataclass(frozen=True)
class Member:
    graph: Graph
    export: Callable[[], bytes]

    @classmethod
    def of(cls, model: Any) -> "Member":
        if isinstance(model, xgboost.Booster):
            return cls(booster_graph(model), partial(booster_onnx, model))
        return cls(model, model.to_onnx)

    def __call__(self, table: Floats) -> Floats:
        return self.graph(table).ravel().astype(float)


Fitter: TypeAlias = Callable[[Floats, Floats], Member]


def fitter(name: str, importance: Floats, table: Floats, target: Floats, job: Job) -> Fitter:
    """How to fit the method. `importance` is each column's; the heats are for the grid search."""
    if name == "xgboost-grid":
        rate, depth, trees = search_grid(table, target, job)
        return lambda x, y: Member.of(_as_published(x, y, rate, depth, trees, job.seed))
    one_tree = TREE | {"eta": 1, "lambda": 0, "max_bin": 256}
    fitters: dict[str, Callable[[Floats, Floats], Any]] = {
        "bp": partial(fit_bp, seed=job.seed),
        "xgboost": partial(boosted, seed=job.seed),
        "linear": fit_linear,
        "knn": partial(Neighbours.of, importance=importance, seed=job.seed),
        "tree": lambda x, y: grow(x, y, 1, None, job.seed, **one_tree),
    }
    return lambda x, y: Member.of(fitters[name](x, y))


def boosted(x: Floats, y: Floats, seed: int, trees: int = ROUNDS, **growth: Any) -> xgboost.Booster:
    return grow(x, y, trees, HUBER_SLOPE, seed, **BOOSTING | {"min_child_weight": 4} | growth)


def search_grid(table: Floats, target: Floats, job: Job) -> tuple[float, int, int]:
    """The rate, depth and number of trees with the least RMSE in cross-validation."""
    folds = np.array_split(np.arange(len(target)), GRID_FOLDS)
    fits = list(product(GRID_RATES, GRID_DEPTHS, folds))

    def squared_errors(rate: float, depth: int, held: Ints) -> dict[tuple[float, int, int], float]:
        x, y = np.delete(table, held, axis=0), np.delete(target, held)
        booster = _as_published(x, y, rate, depth, max(GRID_TREES), job.seed)
        # Fewer trees are the first of the most.
        predict = partial(booster.inplace_predict, table[held])
        each = {n: predict(iteration_range=(0, n)) - target[held] for n in GRID_TREES}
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


def _as_published(
    x: Floats, y: Floats, rate: float, depth: int, trees: int, seed: int
) -> xgboost.Booster:
    return grow(x, y, trees, None, seed, eta=rate, max_depth=depth)


@dataclass(frozen=True)
class Neighbours:
    """The mean of the nearest heats. Nearness is x @ towards + offsets, shape (rows, heats)."""

    towards: Floats
    offsets: Floats
    targets: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, importance: Floats, seed: int) -> "Neighbours":
        """Columns count by their importance, or thirty idle ones would drown three that matter."""
        x, y = x[-MAX_NEIGHBOURS:], y[-MAX_NEIGHBOURS:]
        # A trace of noise parts equal heats, which two runtimes could otherwise rank differently.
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
        count = helper.make_tensor("count", TensorProto.INT64, [1], [self._count])
        nodes = [
            helper.make_node("Gemm", ["input", "towards", "offsets"], ["nearness"]),
            helper.make_node("Constant", [], ["count"], value=count),
            helper.make_node("TopK", ["nearness", "count"], ["greatest", "nearest"]),
            helper.make_node("Gather", ["targets", "nearest"], ["theirs"]),
            helper.make_node("ReduceMean", ["theirs"], ["output"], axes=[1]),
        ]
        return graph_of(nodes, vars(self), len(self.towards), 1)
