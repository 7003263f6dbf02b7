"""What advice rests on, the terms of a step that is only a trial, and whether one went wrong."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message
from tuyere_models.core.times import HOUR, iso
from tuyere_models.tasks.charging.belief import Measured
from tuyere_models.tasks.charging.expectation import in_plant_units
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, WALL
from tuyere_models.tasks.charging.measurement import AFTER
from tuyere_models.tasks.charging.objective import worth
from tuyere_models.tasks.charging.policy import MOSTLY, LearningPolicy, Prospects
from tuyere_models.tasks.health.normal import Normal

_MIN_REGRET = 0.1  # points by which going back must be better, beyond its uncertainty


def evidence(options: Prospects, step: int) -> dict[str, Any]:
    """For the step; or, if it is to hold, the mean for all the steps that were passed over."""
    shares = options.plant_shares[[step]] if step else options.plant_shares[1:]
    plant = round(float(shares.mean()), 2) if len(shares) else 0.0
    changes = options.policy.belief.changes
    return {"plant": plant, "simulator": round(1 - plant, 2), "changes": changes}


def is_trial(evidence: Mapping[str, Any]) -> bool:
    return bool(evidence["plant"] < MOSTLY)


def terms(charged: int, rare: Mapping[int, float], normal: Normal) -> dict[str, Any]:
    kpa = in_plant_units(np.full(len(LEVELS), rare[DROP]), normal)[DROP]
    signs = [
        Message("Pressure drop stays over {} kPa higher than before, for hours.", f"{kpa:.0f}"),
        Message("η_CO stays over {} points lower than before, for hours.", f"{rare[GAS_USE]:.1f}"),
        Message(
            "The grades turn poor, or the readings together show that the old matrix was better."
        ),
    ]
    return {"watch_until": iso(charged + AFTER * HOUR), "go_back_if": signs}


def regrets(
    policy: LearningPolicy, both: Floats, offsets: Floats, seen: Measured, normal: Normal
) -> list[Message]:
    """Says so if the earlier of `both` matrices was surely better, and the furnace has shown it."""
    back = policy.evaluate(both[::-1], offsets)
    before, effects = back.levels[1].mean(axis=0), np.where(seen.precisions, seen.effects, 0)
    old, new = worth(np.array([before, before + effects]), np.ones(2), policy.top)
    if back.safe_gains[1] < _MIN_REGRET or old - new < _MIN_REGRET:
        return []
    eta_co, drop, *_ = in_plant_units(effects, normal)
    measured = [
        Message("It moved η_CO by {} points.", f"{eta_co:+.1f}"),
        Message("It moved pressure drop by {} kPa.", f"{drop:+.1f}"),
        Message("It moved the heat load on the wall by {} %.", f"{effects[WALL]:+.0f}"),
    ]
    known = seen.precisions[[GAS_USE, DROP, WALL]]
    said = Message("The last change of matrix has done more harm than good.")
    return [said, *(each for each, precision in zip(measured, known, strict=True) if precision)]
