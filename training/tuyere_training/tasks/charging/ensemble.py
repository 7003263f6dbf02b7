"""The ensemble of responses: draws from each level's regression, as two graphs.

The forecast's four hours cannot show what a matrix does to the cohesive zone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.plant.matrix import ANGLES, RINGS
from tuyere_models.runtime.estimates import Z90
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, TOP, WALL, Hours, lagged
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.placement import FEATURES, placement
from tuyere_models.tasks.charging.response import (
    REMEMBERED_HOURS,
    Response,
    ResponseSettings,
    daily_offsets,
)
from tuyere_training.learners.export import INPUT, Exportable, GraphBuilder
from tuyere_training.tasks.charging.regression import regress

DRAWS = 40
_CURVED = 8  # the directions in which matrices varied most; their products give the curvature
# Dead time and time constant in minutes, from the top's response to the cohesive zone's.
_LAGS = np.array([(20, 30), (20, 120), (20, 270), (120, 200), (200, 270), (240, 400)]) * MINUTE
# The regression's own spread assumes that the response is a quadratic, which it is only roughly.
# On simulated furnaces the errors of a step were about this much larger.
_SPREAD_FACTOR = 1.5
# All levels follow from one distribution of the gas. Wall heat and gas use show it best, so their
# effects are learned first, and offered to the noisier levels as columns.
_LEADERS = {WALL: [], GAS_USE: [WALL], DROP: [WALL, GAS_USE], TOP: [WALL, GAS_USE]}
MIN_HOURS = 100  # of a level; without them it is taken not to respond
_MAX_SEEN = 500  # matrices


@dataclass(frozen=True)
class Quadratic:
    """From a matrix's placement, shape (rows, FEATURES), to the levels by each draw."""

    # Each is the weights and the bias of a linear function.
    left: tuple[Floats, Floats]
    right: tuple[Floats, Floats]
    linear: tuple[Floats, Floats]
    curved: Floats  # the weights of the products of left and right

    def __call__(self, x: Floats) -> Floats:
        left, right, linear = (x @ w + bias for w, bias in (self.left, self.right, self.linear))
        return linear + (left * right) @ self.curved

    def to_onnx(self) -> bytes:
        graph, functions = GraphBuilder(), (self.left, self.right, self.linear)
        left, right, linear = (graph.add("Gemm", INPUT, *each) for each in functions)
        graph.add("Gemm", graph.add("Mul", left, right), self.curved, linear)
        return graph.finish(FEATURES, self.curved.shape[1])


@dataclass(frozen=True)
class Nearest:
    """From a matrix's placement to its squared distance from the nearest one seen in training."""

    seen: Floats  # shape (matrices, FEATURES)

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(cdist(x, self.seen, "sqeuclidean").min(axis=1, keepdims=True))

    def to_onnx(self) -> bytes:
        graph = GraphBuilder()
        graph.add_nearest(INPUT, self.seen)
        return graph.finish(FEATURES, 1)


@dataclass(frozen=True)
class Ensemble:
    settings: ResponseSettings
    models: dict[str, Exportable]
    top_scatter: float  # K: the sd of hourly top temperature about the expected, on the cold side

    @property
    def response(self) -> Response:
        return Response(self.settings, self.models)


def fit_ensemble(charged: MatrixHistory, hours: Hours, seed: int) -> Ensemble:
    good = hours.ends[~np.isnan(hours.levels[:, GAS_USE])]
    hours_run = np.bincount(charged.in_force(good), minlength=len(charged.since))  # hours of each
    seen = charged.tables[hours_run > 0]
    used = seen[:, :, ANGLES][seen[:, :, RINGS] > 0]
    reach = (float(used.min()), float(used.max()))
    placed = placement(charged.tables, reach)
    run = placed[hours_run > 0]
    middle, radius = run.mean(axis=0), float(np.sqrt(run.var(axis=0).sum()))
    x = (placed - middle) / radius
    directions = np.linalg.svd(x[hours_run > 0], full_matrices=False)[2][:_CURVED].T
    first, second = np.triu_indices(directions.shape[1])
    left, right = directions[:, first] * np.where(first == second, 1, 2**0.5), directions[:, second]
    terms = np.column_stack([x, (x @ left) * (x @ right)])

    random, at = np.random.default_rng(seed), hours.ends - HOUR // 2
    # The blast is a column too, so that its effect is not attributed to the matrix.
    flat = [np.column_stack([lagged(x, charged.since, at, lag), 30 * hours.blast]) for lag in _LAGS]
    draws = np.zeros((terms.shape[1] + 1, DRAWS, len(LEVELS)))
    lags, residuals = np.tile(_LAGS[0], (len(LEVELS), 1)), np.full_like(hours.levels, np.nan)
    for n, leaders in _LEADERS.items():
        level = hours.levels[:, n]
        if (~np.isnan(level)).sum() < MIN_HOURS:
            continue
        tried = [regress(each, np.repeat([0, 1], [FEATURES, 1]), level).error for each in flat]
        lags[n] = _LAGS[np.argmin(tried)]
        followed = lagged(terms, charged.since, at, lags[n])
        led = draws[:-1, :, leaders]
        led = led / ((followed @ led.mean(axis=1)).std(axis=0) + 1e-9)
        columns = np.column_stack([followed, followed @ led.mean(axis=1), 30 * hours.blast])
        groups = np.repeat([0, 1, 2], [FEATURES, len(first), len(leaders) + 1])
        fitted = regress(columns, groups, level)
        chance = random.standard_normal((len(groups), DRAWS // 2))
        away = np.linalg.cholesky(fitted.covariance) @ chance
        drawn = fitted.mean[:, None] + _SPREAD_FACTOR * np.hstack([away, -away])
        own, shares = np.split(drawn[:-1], [terms.shape[1]])
        draws[:-1, :, n] = own + np.einsum("tml,lm->tm", led, shares)
        # Every draw gives the usual level in usual running.
        residuals[:, n] = level - followed @ draws[:-1, :, n].mean(axis=1)
        usual, means = np.nanmedian(residuals[:, n]), followed.mean(axis=0) @ draws[:-1, :, n]
        draws[-1, :, n] = usual + means.mean() - means
        residuals[:, n] -= usual

    linear, curved, bias = np.split(draws.reshape(len(draws), -1), [FEATURES, -1])
    functions = [
        (weights / radius, offset - middle @ weights / radius)
        for weights, offset in ((left, 0), (right, 0), (linear, bias[0]))
    ]
    lasting = _lasting(residuals).tolist()
    settings = ResponseSettings(reach=reach, lags=lags.tolist(), lasting=lasting, radius=radius)
    scatter = max(-float(np.nanpercentile(residuals[:, TOP], 5)) / Z90, 1.0)
    quadratic = Quadratic(functions[0], functions[1], functions[2], curved)
    different, which = np.unique(run, axis=0, return_inverse=True)
    most_used = np.argsort(-np.bincount(which, hours_run[hours_run > 0]), kind="stable")
    nearest = Nearest(different[most_used[:_MAX_SEEN]])
    return Ensemble(settings, {"response": quadratic, "nearest": nearest}, scatter)


def _lasting(residuals: Floats) -> Floats:
    """By level, the share of a day's offset that lasts two days beyond a step's delay."""
    day, wait = REMEMBERED_HOURS, 8
    starts = range(0, len(residuals) - 3 * day - wait, day // 2)
    past = np.array([daily_offsets(residuals[n : n + day]) for n in starts])
    later = np.array([daily_offsets(residuals[n + day + wait :][: 2 * day]) for n in starts])
    slopes: Floats = (past * later).sum(axis=0) / ((past**2).sum(axis=0) + 1e-9)
    return slopes.clip(0, 1)
