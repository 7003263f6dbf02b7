"""What is special to charging advice: its matrices and its effect."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np

from tuyere.advice.rules import Advice, Change, Setting
from tuyere.api.routes.tasks.charging import schemas
from tuyere.api.routes.tasks.health.watched import WatchedRules
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Joined, Message
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.matrices import MATRIX
from tuyere_models.data.windows import step_means
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.runtime.estimates import rounded
from tuyere_models.tasks.charging.levels import mean_of_known
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.steps import charges_alike, with_idle_angles
from tuyere_models.tasks.health.grades import MILD

_HOURS_BEFORE = 8  # that an effect is compared with
_MAX_FAULTS_TOLD = 5


def charged_matrices(stored: UnitHistory, start: int, end: int) -> MatrixHistory:
    """The matrix that was in force before `start`, if one is known, and those up to `end`."""
    events = stored.events_between(MATRIX, start, end, earlier=1)
    unit = BlastFurnace.of(stored.unit)
    # Only on the default chute has every position an angle.
    return MatrixHistory.of(
        events, unit.chute, unit.matrix_bounds if unit.chute.is_default else None
    )


class ChargingRules(WatchedRules):
    task, setting, applied, expected = "charging", "matrix", "charged", "expected_eta_co"
    spans: ClassVar = {"after_8h": 8, "after_24h": 24}
    figures = ("eta_co_change", "upset_percent")

    @classmethod
    def kind(cls, name: str) -> str:
        return name  # as released databases have them

    def summary(self, result: dict[str, Any]) -> Advice:
        kept = {name: result[name] for name in schemas.Advice.model_fields}
        return kept | {self.expected: result["expected"]["settled"]["eta_co"]["value"]}

    def changes(self, start: int, end: int) -> list[Change]:
        charged = charged_matrices(self.stored, start, end)
        each = zip(charged.since.tolist(), charged.tables, strict=True)
        return [
            Change(time, self._chute.matrix_of(table).body())
            for time, table in each
            if time >= start
        ]

    def is_same(self, one: Setting, other: Setting) -> bool:
        chute = self._chute
        if not (chute.fits(one) and chute.fits(other)):  # from before the chute was changed
            return bool(one == other)
        return bool(charges_alike(chute.table_of(one), chute.table_of(other)))

    def checked(self, setting: Setting) -> Setting:
        bounds = BlastFurnace.of(self.stored.unit).matrix_bounds
        if bounds and self._chute.fits(setting):
            filled = with_idle_angles(Matrix(**setting), bounds)
            if faults := violations(filled, bounds):
                listed = Joined("{}; {}", *faults[:_MAX_FAULTS_TOLD])
                raise InputError(
                    Message("The unit's bounds do not allow this matrix: {}.", listed), "matrix"
                )
        return self._chute.checked(setting).body()

    def effect(self, start: int, hours: int) -> dict[str, Any]:
        end = start + hours * HOUR
        eta_co = self.stored.history(start - _HOURS_BEFORE * HOUR, end, ["eta_co"]).get("eta_co")
        [means] = step_means(eta_co, np.array([end]), HOUR, _HOURS_BEFORE + hours)
        change = float(mean_of_known(means[_HOURS_BEFORE:]) - mean_of_known(means[:_HOURS_BEFORE]))
        entries = self.stored.ledger.outlines(self._health, start + 1, end)
        graded = [e for e in entries if e.answer["result"] and not e.backfill]
        manifests = self.stored.models.manifests({e.version for e in graded})
        minutes = Counter[int]()
        for entry in graded:
            step = manifests[entry.version].step or MINUTE
            minutes[entry.answer["result"]["grade"]] += step // MINUTE
        upset = sum(count for grade, count in minutes.items() if grade <= MILD)
        return {
            "eta_co_change": None if np.isnan(change) else rounded(change),
            "hours_by_grade": {str(g): round(n / 60, 2) for g, n in sorted(minutes.items())},
            "upset_percent": round(100 * upset / minutes.total(), 1) if minutes else None,
        }

    @property
    def _chute(self) -> Chute:
        return BlastFurnace.of(self.stored.unit).chute
