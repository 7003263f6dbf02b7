"""Writes each model's answer into the ledger once a step, whether or not anyone asks."""

from tuyere.answering import Answering, Clock
from tuyere.registry import Registry
from tuyere.shadowing import Asked
from tuyere.storage.models import LIVE, SHADOW, Slot
from tuyere_models.times import MINUTE, SECOND

GRACE = 15 * SECOND  # for the step's last samples to arrive
# Later than this, the answer would be made from data that nobody had then.
TOO_LATE = 5 * MINUTE


def due_step(now: int, step: int) -> int | None:
    at = (now - GRACE) // step * step
    return at if now - at <= TOO_LATE else None


class Recorder:
    """Every worker runs one. The ledger keeps whichever entry for a step comes first.

    Each role is recorded by a thread of its own, so that a shadow holds up no live entry.
    """

    def __init__(self, clock: Clock, registry: Registry, answering: Answering) -> None:
        self._clock, self._registry, self._answering = clock, registry, answering
        self._done: dict[Slot, int] = {}

    def record_due(self, role: str = LIVE) -> None:
        failures = []
        for slot, model in self._registry.loaded.items():
            step = model.manifest.step
            at = due_step(self._clock(slot.unit), step) if step and slot.role == role else None
            if at is not None and self._done.get(slot) != at:
                try:
                    self.record(slot, at)
                    self._done[slot] = at
                except Exception as error:  # one unit's trouble must not cost the others theirs
                    failures.append(error)
        if failures:
            raise ExceptionGroup("answers were not recorded", failures)

    def record_shadows(self) -> None:
        for asked in self._answering.for_shadows.taken():
            self._answering.enter(asked)
        self.record_due(SHADOW)

    def record(self, slot: Slot, at: int, backfill: bool = False) -> None:
        self._answering.enter(Asked(slot, at, self._clock(slot.unit)), backfill)
