"""What is special to advice on the coal rate: how a change of it is seen, and its effect."""

import math
from typing import Any, ClassVar

import numpy as np

from tuyere.advice.rules import Advice, Change, Setting
from tuyere.api.routes.tasks.health.watched import WatchedRules
from tuyere.api.routes.tasks.heat_level.changes import changes_of
from tuyere.api.routes.tasks.heat_level.schemas import CoalStep
from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message
from tuyere_models.core.times import HOUR
from tuyere_models.data.history import Series
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.heat import CoalLimits
from tuyere_models.scoring.measures import percent
from tuyere_models.tasks.heat_level import coal
from tuyere_models.tasks.heat_level.balance import COAL, MEASUREMENTS
from tuyere_models.tasks.heat_level.course import DECIMALS
from tuyere_models.tasks.heat_level.task import HeatLevel

_COMPARED = 4 * HOUR  # of readings, before a change and at the end of its span: about two casts


class CoalRules(WatchedRules):
    task, setting, applied, expected = HeatLevel.name, COAL, "applied", "size"
    spans: ClassVar = {"after_8h": 8}
    figures = ("on_target_percent", *(f"{name}_nearer" for name in MEASUREMENTS))
    max_delay, changes_often = HOUR, True
    waits_on_warning = False  # a hearth that is left to cool makes an upset more likely

    def summary(self, result: dict[str, Any]) -> Advice:
        kept = {name: result[name] for name in CoalStep.model_fields}
        return kept | {"size": abs(result["change"]), "effect": result["expected"]["effect"]}

    def changes(self, start: int, end: int) -> list[Change]:
        series = self.stored.history(start - coal.MAX_AGE, end, [COAL]).get(COAL)
        found = changes_of(series, self._limits.step) if series else ()
        return [change for change in found if change.time >= start]

    def is_same(self, one: Setting, other: Setting) -> bool:
        return coal.is_same(one, other, self._limits.step)

    def withdraws(self, newest: Advice, advice: Advice) -> bool:
        """A late assay may change the hour's advice. Another size of the same move is no matter."""
        return bool(advice["change"]) and newest["change"] * advice["change"] <= 0

    def checked(self, setting: Setting) -> Setting:
        lowest, highest = self._limits.limits
        if not lowest <= setting <= highest:
            rates = (f"{each:g}" for each in (setting, lowest, highest))
            why = Message("{} t/h of coal is outside the unit's limits of {} to {} t/h.", *rates)
            raise InputError(why, COAL)
        return float(setting)

    def effect(self, start: int, hours: int) -> dict[str, Any]:
        end, targets = start + hours * HOUR, BlastFurnace.of(self.stored.unit).targets
        history = self.stored.history(start - _COMPARED, end, MEASUREMENTS)
        found: dict[str, Any] = {}
        inside: list[bool] = []
        for name in MEASUREMENTS:
            before, after = (_readings(history.get(name), time) for time in (start, end))
            change = nearer = math.nan
            if len(before) and len(after):
                change = after.mean() - before.mean()
            if band := getattr(targets, name):
                inside += ((band[0] <= after) & (after <= band[1])).tolist()
                if not math.isnan(change):
                    nearer = abs(before.mean() - np.mean(band)) - abs(after.mean() - np.mean(band))
            for part, figure in ("change", change), ("nearer", nearer):
                known = round(float(figure), DECIMALS[name]) + 0.0
                found[f"{name}_{part}"] = None if math.isnan(known) else known
        return {
            "on_target_percent": round(percent(np.array(inside)), 1) if inside else None
        } | found

    @property
    def _limits(self) -> CoalLimits:
        """The log outlasts the plant file's limits."""
        return BlastFurnace.of(self.stored.unit).coal or CoalLimits(limits=(0, 200))


def _readings(series: Series | None, end: int) -> Floats:
    if series is None:
        return np.empty(0)
    values = series.value[(series.time > end - _COMPARED) & (series.time <= end)]
    return values[~np.isnan(values)]
