"""Whether the furnace has got worse since its matrix was changed, and how to undo the change."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.charging import caveats
from tuyere_models.tasks.charging.levels import GAS_USE, Hours, mean_of_known
from tuyere_models.tasks.charging.measurement import BEFORE
from tuyere_models.tasks.charging.options import Options, Policy
from tuyere_models.tasks.charging.steps import is_one_step
from tuyere_models.tasks.health.grades import OFF_BLAST, POOR
from tuyere_models.tasks.health.task import Health

WORSE = np.array([-1, 1, 0, 0])  # by level, the way in which a move is a setback
# Going back is no cure if the old matrix's costs were higher by this many points.
_WORSE_BEFORE = 0.5
LATELY = 4  # the latest hours, which are compared with those before the change
_GRADES_PER_HOUR = 2
_WORSE_SHARE = 0.6  # of the time, by which poor running must have grown


def moves_since(hours: Hours, changed: int, at: int) -> Floats:
    """By level, how much higher it stands than before the change; NaN if unknown."""
    before = (hours.ends <= changed) & (hours.ends > changed - BEFORE * HOUR)
    lately = (hours.ends <= at) & (hours.ends > max(at - LATELY * HOUR, changed))
    return mean_of_known(hours.levels[lately]) - mean_of_known(hours.levels[before])


def rare_move(hours: Hours, changed: int, rare: Mapping[int, float], unit: Unit) -> list[Message]:
    """Says so if a level has moved for the worse by more than its `rare` amount."""
    moves = moves_since(hours, changed, int(hours.ends[-1])) * WORSE
    for level in (n for n, limit in rare.items() if moves[n] > limit):
        said = Message(
            "Pressure drop is {} % higher than before the last change of matrix.",
            f"{moves[level]:.0f}",
        )
        if level == GAS_USE:
            said = Message(
                "η_CO is {} points lower than before the last change of matrix.",
                f"{moves[level]:.1f}",
            )
        return [said, caveats.reliance(level, unit)]
    return []


def poor_running(health: Health, history: History, changed: int, at: int) -> list[Message]:
    """Says so if the grade has worsened since the change, with the newest poor grade's reasons."""
    back = HOUR // _GRADES_PER_HOUR * np.arange(LATELY * _GRADES_PER_HOUR)
    graded = health.answer_each(history, np.append(changed - back, np.maximum(at - back, changed)))
    if not grade_worsened(graded):
        return []
    signs = next(filter(_is_poor, graded[len(back) :]))["reasons"]
    return [Message("The furnace has run poorly since the last change of matrix."), *signs]


def grade_worsened(outcomes: Sequence[Outcome]) -> bool:
    """The first half is from before the change. A stop or bad sensor says nothing of a matrix."""
    poor = np.array([_is_poor(each) for each in outcomes]).reshape(2, -1)
    return bool(poor[1].mean() - poor[0].mean() >= _WORSE_SHARE)


def _is_poor(health: Outcome) -> TypeGuard[dict[str, Any]]:
    return not isinstance(health, Withheld) and OFF_BLAST != health["grade"] <= POOR


def way_back(policy: Policy, tables: Floats, offsets: Floats) -> tuple[Options, int] | Message:
    """The step to or towards the previous matrix, or a message that says why there is none."""
    if len(tables) < 2:
        return Message("The previous matrix is not known.")
    earlier, (before, present) = tables[:-2], tables[-2:]
    if (np.abs(present - earlier) <= np.abs(before - earlier)).all(axis=(1, 2, 3)).any():
        return Message("That change already went back to an earlier matrix, so let it settle.")
    whole = policy.evaluate(np.stack([present, before]), offsets)
    if np.diff(whole.costs.mean(axis=1).sum(axis=-1))[0] > _WORSE_BEFORE:
        return Message("The previous matrix was less safe, so let this one settle.")
    legal = not violations(policy.bounds.chute.matrix_of(before), policy.bounds)
    if legal and is_one_step(present, before, policy.bounds.chute, policy.limits):
        return whole, 1
    options, step = policy.towards(present, before, offsets)
    return (options, step) if step else Message("The unit's limits allow no step back.")
