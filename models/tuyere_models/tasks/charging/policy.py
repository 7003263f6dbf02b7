"""From the present matrix to the next: what each step is worth, and which one the actor wants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.chute import POSITIONS, Bounds
from tuyere_models.plant.chute_limits import StepLimits
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.levels import LEVELS
from tuyere_models.tasks.charging.placement import centre_load, charges_alike
from tuyere_models.tasks.charging.response import Response
from tuyere_models.tasks.charging.steps import legal_steps, project
from tuyere_models.tasks.charging.worth import COSTS, MOVE_PRICE, Margins, worth

_LEVEL_SCALES = np.array([1.0, 3.0, 30.0, 15.0])
OBSERVED = len(LEVELS) + len(COSTS) + 2
ENTRIES = 4 * POSITIONS
_MAY_FORGO, _MAY_FORGO_SHARE = 0.1, 0.3  # points, and share of the best step's assured gain
_LONGEST_WAY = 12  # steps


@dataclass(frozen=True)
class Options:
    """The steps from one matrix. The first is that matrix itself."""

    steps: Floats  # shape (steps, 2, 2, 11)
    levels: Floats  # shape (steps, members, LEVELS), once settled
    costs: Floats  # shape (steps, members, COSTS)
    centre_room: float  # degrees by which the present centre load is under the heaviest

    @cached_property
    def gains(self) -> Floats:
        """Shape (steps, members): in worth, once the move is paid for."""
        values = worth(self.levels, self.costs)
        gains: Floats = values - values[0] - MOVE_PRICE * (np.arange(len(values)) > 0)[:, None]
        return gains

    @cached_property
    def assured(self) -> Floats:
        """Each step's expected gain less its uncertainty, which is the members' sd."""
        assured: Floats = self.gains.mean(axis=1) - self.gains.std(axis=1)
        return assured

    def worthwhile(self, barred: Floats | None = None) -> Mask:
        """What an actor may choose from: holding and the assured steps, if near the best of them.

        Left free, an actor sometimes holds a choked furnace that it has never met in training.
        """
        assured = np.where(self.assured > 0, self.assured, -np.inf)
        if barred is not None:
            assured[charges_alike(self.steps[:, None], barred).any(axis=1)] = -np.inf
        assured[0] = 0
        best = assured.max()
        near: Mask = assured >= best - max(_MAY_FORGO, _MAY_FORGO_SHARE * best)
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
        return self.weighed(legal_steps(present, self.bounds, self.limits), offsets)

    def weighed(self, steps: Floats, offsets: Floats) -> Options:
        placed, load = self.response.placed(steps), centre_load(steps)
        levels = self.response.settled(placed) + offsets
        costs = self.margins.costs(levels, load[:, None], self.response.novelty(placed)[:, None])
        return Options(steps, levels, costs, self.margins.heaviest_centre - float(load[0]))

    def choose(self, options: Options, barred: Floats | None = None) -> int:
        """The number of the step to take, which is none of the `barred` matrices."""
        allowed = options.worthwhile(barred)
        if self.actor is None:
            return int(np.where(allowed, options.assured, -1).argmax())
        present = options.steps[0].reshape(1, ENTRIES).astype(np.float32)
        wish = self.actor(options.observation(waiting=False)[None], present)
        return project(wish.reshape(options.steps[0].shape).astype(float), options.steps, allowed)

    def heading(self, present: Floats, offsets: Floats) -> Floats:
        """Where the policy would come to rest, if the furnace did as expected."""
        for _ in range(_LONGEST_WAY):
            options = self.options(present, offsets)
            if not (step := self.choose(options)):
                break
            present = options.steps[step]
        return present
