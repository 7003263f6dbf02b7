"""Writes each model's answer into the ledger once a step, whether or not anyone asks."""

import random
import time

from tuyere.inference.answering import Answering, Clock
from tuyere.inference.registry import Registry
from tuyere.inference.shadowing import Asked
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import LIVE, SHADOW, Slot
from tuyere_models.core.times import MINUTE, SECOND

GRACE = 15 * SECOND  # for the step's last samples to arrive
# Later than this, the answer would be made from data that nobody had then.
TOO_LATE = 5 * MINUTE
_TURN_SECONDS = 10  # so that a fleet's hourly entries do not cost it the next minute's


def due_step(now: int, step: int) -> int | None:
    at = (now - GRACE) // step * step
    return at if now - at <= TOO_LATE else None


class Recorder:
    """Every worker runs one. The ledger keeps whichever entry for a step comes first.

    Each role is recorded by a thread of its own, so that a shadow holds up no live entry.
    """

    def __init__(
        self, clock: Clock, registry: Registry, answering: Answering, ledger: Ledger
    ) -> None:
        self._clock, self._registry, self._answering = clock, registry, answering
        self._ledger = ledger
        self._done: dict[Slot, int] = {}

    def record_due(self, role: str = LIVE) -> None:
        """What a turn has no time for is left to the next."""
        failures, ends = [], time.monotonic() + _TURN_SECONDS
        for slot, at in self._due(role):
            try:
                if not self._ledger.has_step(slot, at):
                    self.record(slot, at)
                self._done[slot] = at
            except Exception as error:  # one unit's trouble must not cost the others theirs
                failures.append(error)
            if time.monotonic() > ends:
                break
        if failures:
            raise ExceptionGroup("answers were not recorded", failures)

    def _due(self, role: str) -> list[tuple[Slot, int]]:
        """The shortest steps come first, and in an order of chance, so workers share the work."""
        due = []
        for slot, model in self._registry.loaded.items():
            if (step := model.manifest.step) and slot.role == role:
                at = due_step(self._clock(slot.unit), step)
                if at is not None and self._done.get(slot) != at:
                    due.append((step, random.random(), slot, at))
        return [(slot, at) for _, _, slot, at in sorted(due)]

    def record_shadows(self) -> None:
        for asked in self._answering.for_shadows.taken():
            self._answering.enter(asked)
        self.record_due(SHADOW)

    def record(self, slot: Slot, at: int, backfill: bool = False) -> None:
        self._answering.enter(Asked(slot, at, self._clock(slot.unit)), backfill)
