"""The Gymnasium environment in which an actor learns to weigh the steps.

A decision is one step of the matrix and the day after it. The policy does not know the furnace's
true response: it measures each step's effects with a plant's noise, and updates its belief.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.belief import CENTRE, Measured
from tuyere_models.tasks.charging.objective import MOVE_PRICE
from tuyere_models.tasks.charging.policy import ACTIONS, OBSERVED, LearningPolicy
from tuyere_models.tasks.charging.prior import model_errors

Vector: TypeAlias = NDArray[np.float32]
DECISIONS = 10  # in an episode, as in the paper
DISCOUNT = 0.85  # the paper's is 0.99, but raw materials change long before such a horizon


@dataclass(frozen=True)
class Episode:
    """One furnace, as the policy finds it."""

    policy: LearningPolicy
    present: Floats
    offsets: Floats
    truth: Callable[[Floats], tuple[Floats, float]]  # a matrix's true levels, and its true worth


def measurement(
    terms: Floats, effects: Floats, precisions: Floats, random: np.random.Generator
) -> Measured:
    """What a plant would measure of a step that moved the terms and the levels by that much."""
    noise = 1 / np.maximum(precisions, 1e-12)
    own = (precisions > 0) / (noise + model_errors(terms)[:CENTRE] ** 2)
    return Measured(terms[:CENTRE], random.normal(effects, np.sqrt(noise)), own)


class ChargingEnv(gymnasium.Env[Vector, Vector]):
    """The reward is the *rise* of the true worth. It ranks policies as the worth itself does."""

    def __init__(self, draw: Callable[[np.random.Generator], Episode]) -> None:
        self._draw = draw
        self.observation_space = gymnasium.spaces.Box(-4, 4, (OBSERVED,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (ACTIONS,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._episode = episode = self._draw(self.np_random)
        self._decisions, self._truth = 0, episode.truth(episode.present)
        self._look(episode.policy, episode.present)
        return self._observation.copy(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        return self.take(self.options.step_for(action.astype(float), self._allowed))

    def take(self, step: int) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """As `step`, for the number of one of the `options`."""
        reward, options, policy = 0.0, self.options, self.options.policy
        if step:
            (before, old), self._truth = self._truth, self._episode.truth(options.steps[step])
            after, new = self._truth
            seen = measurement(
                options.terms[step], after - before, policy.precisions, self.np_random
            )
            self._look(replace(policy, belief=policy.belief.after([seen])), options.steps[step])
            reward = new - old - MOVE_PRICE
        self._decisions += 1
        return self._observation.copy(), reward, False, self._decisions >= DECISIONS, {}

    def _look(self, policy: LearningPolicy, present: Floats) -> None:
        self.options = policy.options(present, self._episode.offsets)
        self._allowed = self.options.allowed(None)
        self._observation = self.options.observation(self._allowed).astype(np.float32)
