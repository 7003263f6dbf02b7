"""Choosing the next matrix: the gain of each allowed step, and the step that the actor takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.levels import LEVELS
from tuyere_models.tasks.charging.objective import COSTS, MOVE_PRICE, Margins, objective
from tuyere_models.tasks.charging.placement import POSITIONS, centre_load, project
from tuyere_models.tasks.charging.response import Response
from tuyere_models.tasks.charging.steps import charges_alike, legal_steps

_LEVEL_SCALES = np.array([1.0, 3.0, 30.0, 15.0])
OBSERVED = len(LEVELS) + len(COSTS) + 2
ENTRIES = 4 * POSITIONS
# How far the actor's step may fall short of the best: in points, or as a share of the best gain.
_MAX_LOSS, _MAX_LOSS_SHARE = 0.1, 0.3
_MAX_STEPS = 12


class Responses(NamedTuple):
    """What each of some matrices would do, whatever the furnace's offsets are."""

    steps: Floats
    settled: Floats
    centre_load: Floats
    novelty: Floats


@dataclass(frozen=True)
class Options:
    """The steps from one matrix. The first is that matrix itself."""

    steps: Floats  # shape (steps, 2, 2, 11)
    levels: Floats  # shape (steps, members, LEVELS), once settled
    costs: Floats  # shape (steps, members, COSTS)
    centre_room: float  # degrees by which the centre load is below `heaviest_centre`

    @cached_property
    def gains(self) -> Floats:
        """Shape (steps, members): the rise of the objective, less the price of a move."""
        values = objective(self.levels, self.costs)
        gains: Floats = values - values[0] - MOVE_PRICE * (np.arange(len(values)) > 0)[:, None]
        return gains

    @cached_property
    def safe_gains(self) -> Floats:
        """Each step's expected gain less its uncertainty, which is the ensemble's spread."""
        safe_gains: Floats = self.gains.mean(axis=1) - self.gains.std(axis=1)
        return safe_gains

    def eligible(self, barred: Floats | None = None) -> Mask:
        """What an actor may choose: to hold, or a safe gain, if nearly as good as the best step.

        Otherwise an actor sometimes holds a choked furnace, a state that it never met in training.
        """
        gains = np.where(self.safe_gains > 0, self.safe_gains, -np.inf)
        if barred is not None:
            gains[charges_alike(self.steps[:, None], barred).any(axis=1)] = -np.inf
        gains[0] = 0
        best = gains.max()
        near: Mask = gains >= best - max(_MAX_LOSS, _MAX_LOSS_SHARE * best)
        return near

    def observation(self, waiting: bool) -> NDArray[np.float32]:
        """What the actor sees besides the matrix, shape (OBSERVED,)."""
        levels, costs = self.levels[0].mean(axis=0) / _LEVEL_SCALES, self.costs[0].mean(axis=0)
        seen = np.array([*levels, *costs, self.centre_room / 2, waiting])
        return seen.clip(-4, 4).astype(np.float32)


@dataclass(frozen=True)
class Policy:
    response: Response
    margins: Margins
    bounds: Bounds
    limits: StepLimits
    actor: Graph | None = None  # without one, the best step is searched for

    def options(self, present: Floats, offsets: Floats) -> Options:
        return self.evaluate(legal_steps(present, self.bounds, self.limits), offsets)

    def evaluate(self, steps: Floats, offsets: Floats) -> Options:
        return self.priced(self.responses(steps), offsets)

    def responses(self, steps: Floats) -> Responses:
        placed = self.response.placed(steps)
        novelty = self.response.novelty(placed)
        return Responses(steps, self.response.settled(placed), centre_load(steps), novelty)

    def priced(self, responses: Responses, offsets: Floats) -> Options:
        steps, settled, load, novelty = responses
        levels = settled + offsets
        costs = self.margins.costs(levels, load[:, None], novelty[:, None])
        return Options(steps, levels, costs, self.margins.heaviest_centre - float(load[0]))

    def choose(self, options: Options, barred: Floats | None = None) -> int:
        """The number of the step to take, which is none of the `barred` matrices."""
        allowed = options.eligible(barred)
        if self.actor is None:
            return int(np.where(allowed, options.safe_gains, -1).argmax())
        present = options.steps[0].reshape(1, ENTRIES).astype(np.float32)
        proposal = self.actor(options.observation(waiting=False)[None], present)
        return project(
            proposal.reshape(options.steps[0].shape).astype(float), options.steps, allowed
        )

    def final_matrix(self, present: Floats, offsets: Floats) -> Floats:
        """The matrix at which the policy would stop, if the furnace responded as expected."""
        for _ in range(_MAX_STEPS):
            options = self.options(present, offsets)
            if not (step := self.choose(options)):
                break
            present = options.steps[step]
        return present
