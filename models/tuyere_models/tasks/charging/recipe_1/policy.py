"""Recipe 1's choice of the next matrix: a step that is nearly the best, and nearest its actor's."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.options import Options, Policy
from tuyere_models.tasks.charging.recipe_1.objective import COSTS, MOVE_PRICE, Margins
from tuyere_models.tasks.charging.recipe_1.placement import centre_load, project
from tuyere_models.tasks.charging.recipe_1.response import Response

_LEVEL_SCALES = np.array([1.0, 3.0, 30.0, 15.0])
_FLOW_A_DEGREE = 11.0  # % of centre flow that a degree of centre load takes away
# How far the actor's step may fall short of the best: in points, or as a share of the best gain.
_MAX_LOSS, _MAX_LOSS_SHARE = 0.1, 0.3
_MAX_NOVELTY = 3.0  # above this novelty the predicted response is only a guess


@dataclass(frozen=True)
class EnsemblePolicy(Policy):
    response: Response
    margins: Margins
    bounds: Bounds
    limits: StepLimits
    actor: Graph | None = None  # without one, the best step is searched for

    def is_familiar(self, table: Floats) -> bool:
        return bool(self.response.novelty(self.response.placed(table[None]))[0] <= _MAX_NOVELTY)

    def settled(self, tables: Floats) -> Floats:
        settled: Floats = self.response.settled(self.response.placed(tables)).mean(axis=1)
        return settled

    def evaluate(self, steps: Floats, offsets: Floats) -> Options:
        placed, load = self.response.placed(steps), centre_load(steps)
        levels = self.response.settled(placed) + offsets
        costs = self.margins.costs(levels, load[:, None], self.response.novelty(placed)[:, None])
        return Options(steps, levels, costs, COSTS, _FLOW_A_DEGREE * (load[0] - load), MOVE_PRICE)

    def choose(self, options: Options, barred: Floats | None = None) -> int:
        """An actor alone would sometimes hold a choked furnace, which it never met in training."""
        safe = (options.safe_gains > 0) & ~options.among(barred)
        gains = np.where(safe, options.safe_gains, -np.inf)
        gains[0] = 0
        allowed = gains >= gains.max() - max(_MAX_LOSS, _MAX_LOSS_SHARE * gains.max())
        if self.actor is None:
            return int(np.where(allowed, options.safe_gains, -1).argmax())
        present = options.steps[0]
        levels, costs = options.levels[0].mean(axis=0), options.costs[0].mean(axis=0)
        room = self.margins.heaviest_centre - float(centre_load(present))
        seen = np.array([[*levels / _LEVEL_SCALES, *costs, room / 2, 0]]).clip(-4, 4)
        proposal = self.actor(seen.astype(np.float32), present.reshape(1, -1).astype(np.float32))
        return project(proposal.reshape(present.shape).astype(float), options.steps, allowed)

    def towards(self, present: Floats, wanted: Floats, offsets: Floats) -> tuple[Options, int]:
        options = self.options(present, offsets)
        return options, project(wanted, options.steps, np.ones(len(options.steps), bool))
