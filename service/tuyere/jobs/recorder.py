"""Writes each model's answer into the ledger once a step, whether or not anyone asks."""

import time

from tuyere.core.clock import Clock
from tuyere.inference.answering import Answering, LedgerQuestion
from tuyere.inference.registry import Registry
from tuyere.jobs.scheduler import IsMine
from tuyere.storage.ledger import TOO_LATE, Ledger
from tuyere.storage.models import LIVE, SHADOW, Slot
from tuyere_models.core.times import SECOND

GRACE = 15 * SECOND  # for the step's last samples to arrive
_TURN_SECONDS = 10  # so that many units' hourly entries do not delay the next minute's entries


def due_step(now: int, step: int) -> int | None:
    """The time of the step that should be recorded now, if there is one."""
    at = (now - GRACE) // step * step
    return at if now - at <= TOO_LATE else None


class Recorder:
    """Live and shadow models are recorded by separate jobs, so a shadow delays no live entry."""

    def __init__(
        self, clock: Clock, registry: Registry, answering: Answering, ledger: Ledger
    ) -> None:
        self._clock, self._registry, self._answering = clock, registry, answering
        self._ledger = ledger
        self._done: dict[Slot, int] = {}  # the last step that is known to be in the ledger

    def units(self, role: str = LIVE) -> set[str]:
        """The units that have a model with a step in that role."""
        return {slot.unit for _, slot in self._steps(role)}

    def record_due(self, is_mine: IsMine = lambda unit: True, role: str = LIVE) -> None:
        """The shortest steps come first. What this turn has no time for is left to the next."""
        failures, ends = [], time.monotonic() + _TURN_SECONDS
        for step, slot in sorted(self._steps(role)):
            at = due_step(self._clock(slot.unit), step)
            if at is None or self._done.get(slot) == at or not is_mine(slot.unit):
                continue
            try:
                if not self._ledger.has_step(slot, at):  # the lease's last holder may have done it
                    self.record(slot, at)
                self._done[slot] = at
            except Exception as error:  # one unit's fault must not stop the others' entries
                failures.append(error)
            if time.monotonic() > ends:
                break
        if failures:
            raise ExceptionGroup("answers were not recorded", failures)

    def record_shadows(self, is_mine: IsMine = lambda unit: True) -> None:
        self._answering.answer_for_shadows()  # requests that this worker got need no lease
        self.record_due(is_mine, SHADOW)

    def record(self, slot: Slot, at: int, backfill: bool = False) -> None:
        self._answering.answer_into_ledger(
            LedgerQuestion(slot, at, self._clock(slot.unit)), backfill
        )

    def _steps(self, role: str) -> list[tuple[int, Slot]]:
        steps = ((model.manifest.step, slot) for slot, model in self._registry.loaded.items())
        return [(step, slot) for step, slot in steps if step and slot.role == role]
