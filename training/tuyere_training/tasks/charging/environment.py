"""The Gymnasium environment of Yu et al.: a forecaster for the furnace, a classifier for reward."""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.plant.matrix import ANGLES, RINGS
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.expectation import in_plant_units
from tuyere_models.tasks.charging.levels import LEVELS, WALL
from tuyere_models.tasks.charging.matrix_history import DECISION_PERIOD
from tuyere_models.tasks.charging.placement import ORE_FIRST, POSITIONS, project, table_of
from tuyere_models.tasks.charging.policy import ENTRIES, OBSERVED, Policy
from tuyere_models.tasks.charging.steps import first_centre_position, legal_steps
from tuyere_models.tasks.forecast.profiles import no_departures
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health.normal import SIGNALS, Normal
from tuyere_models.tasks.health.windows import SPAN, Windows
from tuyere_training.pipeline.signals import Signals

DECISIONS = 10  # in an episode, as in the paper
PERIOD = DECISION_PERIOD // MINUTE
_MIN_STARTS = 10
Vector: TypeAlias = NDArray[np.float32]

# The paper's is 0.99. A furnace's raw materials change long before such a horizon.
DISCOUNT = 0.9
# Points of η_CO that each grade costs while it lasts. Grades are not a scale, hence a table.
_GRADE_PRICES = np.array([4.0, 3.0, 2.0, 1.5, 0.0, 0.3, 0.0, 0.0, 0.0])
_ROWS = [SIGNALS.index(name) for name in LEVELS[:WALL]]
_MAX_START_STEPS = 4  # random steps from a matrix of the history


def roll_forward(
    forecast: Forecast, signals: Signals, at: Times, seed: int
) -> tuple[Times, Floats]:
    """Those of the times that are followed by four good hours, and `Starts.futures` from them.

    A matrix's effect is added to a future, so each is forecast once, and not for each episode.
    A forecast is smoother than any furnace, so each gets the errors that another one really had.
    """
    window, random = forecast.settings, np.random.default_rng(seed)
    count, ahead = len(window.signals), DECISION_PERIOD // window.step
    span = window.steps * window.step
    means = np.array(signals.each(window.means, at, span))
    # The furnace keeps the levels of the days before its start.
    context = np.array(signals.each(window.context, at, window.reach))
    later, following_means = at + ahead * window.step, partial(window.means, steps=ahead)
    truth = np.array(signals.each(following_means, later, DECISION_PERIOD))[:, :count]
    errors = truth - _forecast(forecast, means, context, at)
    usable = np.isnan(errors).mean(axis=-1).max(axis=-1) < 0.1
    if usable.sum() < _MIN_STARTS:
        raise InputError("too little of the history runs steadily for 4 h with every signal good")
    at, means, errors = at[usable], means[usable], np.nan_to_num(errors[usable])
    context, held = context[usable], window.since_stop(means).last[..., None]
    periods = []
    for decision in range(DECISIONS + 2):
        following = np.repeat(held, ahead, axis=-1)
        expected = _forecast(forecast, means, context, at + decision * DECISION_PERIOD)
        # Where the forecaster gives no value, the signal returns to its starting value.
        expected = np.where(np.isnan(expected), held[:, :count], expected)
        following[:, :count] = expected + random.permutation(errors)
        means = np.concatenate([means, following], axis=-1)[..., -window.steps :]
        periods.append(np.repeat(following, PERIOD // ahead, axis=-1))
    rolled, names = np.concatenate(periods, axis=-1), [each.signal for each in window.inputs]
    minutes = np.full((len(at), len(SIGNALS), rolled.shape[-1]), np.nan)
    for name in {*window.signals, "blast_volume"} & {*SIGNALS} & {*names}:
        minutes[:, SIGNALS.index(name)] = rolled[:, names.index(name)]
    return at, minutes


def _forecast(forecast: Forecast, means: Floats, context: Floats, at: Times) -> Floats:
    """Shape (at, signals, steps ahead), under an unchanged matrix."""
    inputs = forecast.settings.prepare(means, context, at)
    moves = forecast.moves(inputs, no_departures(len(at)))
    return forecast.settings.paths(moves, inputs).transpose(0, 2, 1)


def _levers() -> Floats:
    """Shape (levers, ENTRIES): what a full action adds to the matrix.

    Neighbouring entries do nearly the same, so the actor moves them in groups: each material's
    outer and inner angles, and its rings at the wall, midway and at the centre.
    """
    groups = [
        (ANGLES, slice(0, 5), 1.5),
        (ANGLES, slice(5, None), 1.5),
        (RINGS, slice(0, 3), 1.0),
        (RINGS, slice(3, first_centre_position(ORE_FIRST)), 1.0),
        (RINGS, slice(first_centre_position(ORE_FIRST), None), 1.0),
    ]
    levers = np.zeros((2, len(groups), 2, 2, POSITIONS))
    for material in range(2):
        for number, (row, positions, size) in enumerate(groups):
            levers[material, number, material, row, positions] = size
    return levers.reshape(-1, ENTRIES)


LEVERS = _levers()


@dataclass(frozen=True)
class Starts:
    # The furnace under an unchanged matrix, shape (futures, SIGNALS, minutes), as the health
    # classifier takes it: the forecast signals, the blast held where it was, and NaN for the rest.
    # Two extra periods precede the episode.
    futures: Floats
    matrices: Floats  # shape (matrices, 2, 2, 11): legal ones from the history
    offsets: Floats  # shape (futures, LEVELS)


class ChargingEnv(gymnasium.Env[Vector, Vector]):
    """Each episode's furnace is one draw of the ensemble. The policy does not know which.

    The reward is the *rise* of the objective that a step will cause. It ranks policies in the same
    order as the objective, but is known at once instead of after the burden has descended.
    """

    def __init__(
        self, policy: Policy, starts: Starts, normal: Normal, classifier: Graph | None
    ) -> None:
        self.policy, self._starts, self._classifier = policy, starts, classifier
        # Here the blast is constant, which must not be taken for a frozen sensor.
        gates = [gate.model_copy(update={"frozen_after": None}) for gate in normal.gates]
        self._normal = normal.changed(gates=gates)
        self.lower, self.upper = (
            table_of(each).ravel() for each in (policy.bounds.lower, policy.bounds.upper)
        )
        self.observation_space = gymnasium.spaces.Box(-4, 4, (OBSERVED + ENTRIES,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(LEVERS),), np.float32)
        self._prices_of_holding: dict[tuple[int, int], float] = {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        random, starts, policy = self.np_random, self._starts, self.policy
        present = random.choice(starts.matrices)
        for _ in range(random.integers(_MAX_START_STEPS + 1)):
            present = random.choice(legal_steps(present, policy.bounds, policy.limits))
        self._future = int(random.integers(len(starts.offsets)))
        self.offsets = starts.offsets[self._future]
        self.options = policy.options(present, self.offsets)
        self._draw = int(random.integers(self.options.levels.shape[1]))
        self._now = 0
        self._since = [-policy.limits.interval]
        self._settled = [self.options.levels[0, self._draw]]
        return self._observation(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        options, gain = self.options, 0.0
        target = (options.steps[0].ravel() + action @ LEVERS).clip(self.lower, self.upper)
        allowed = options.eligible() & (not self._waiting)
        if step := project(target.reshape(options.steps[0].shape), options.steps, allowed):
            gain = float(options.gains[step, self._draw])
            self._since.append(self._now)
            self._settled.append(options.levels[step, self._draw])
            self.options = self.policy.options(options.steps[step], self.offsets)
        self._now += DECISION_PERIOD
        reward = gain - (1 - DISCOUNT) * self._harm_to_health()
        return self._observation(), reward, False, self._now >= DECISIONS * DECISION_PERIOD, {}

    @property
    def _waiting(self) -> bool:
        return self._now - self._since[-1] < self.policy.limits.interval

    def _observation(self) -> Vector:
        entries = (self.options.steps[0].ravel() - self.lower) / (self.upper - self.lower).clip(1)
        return np.append(self.options.observation(self._waiting), entries - 0.5).astype(np.float32)

    def _harm_to_health(self) -> float:
        """The price of the classifier's grades, minus its price if the matrix had been held."""
        if len(self._since) == 1:
            return 0.0
        end = 2 * PERIOD + self._now // MINUTE
        held = self._starts.futures[self._future, :, end - SPAN : end]
        settled, minutes = np.array(self._settled), self._now - MINUTE * np.arange(SPAN)[::-1]
        effects = self.policy.response.course(settled - settled[0], np.array(self._since), minutes)
        changed = held.copy()
        changed[_ROWS] += in_plant_units(effects, self._normal)[:, :WALL].T
        if (key := (self._future, self._now)) not in self._prices_of_holding:
            self._prices_of_holding[key] = self._price(held)
        return self._price(changed) - self._prices_of_holding[key]

    def _price(self, minutes: Floats) -> float:
        [chances] = Windows(minutes[None], self._normal).probabilities(self._classifier)
        return float(chances @ _GRADE_PRICES)
