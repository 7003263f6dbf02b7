"""The queue of questions for shadow models, which answer after the live reply has been sent."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tuyere.core import metrics
from tuyere.storage.models import Slot
from tuyere_models.data.samples import Samples
from tuyere_models.runtime.task import Needs, Question

MAX_WAITING = 256


class LedgerQuestion(NamedTuple):
    """A question whose answer goes into the ledger."""

    slot: Slot
    at: int
    when: int  # when it was asked, by the unit's clock
    subject: str | None = None
    window: Samples | None = None
    given: Mapping[str, Any] = {}
    # What the live model was given. A shadow with the same needs is given the very same.
    needs: Needs | None = None
    question: Question | None = None


class ShadowQueue:
    """Any thread may put, and never waits. One thread takes."""

    def __init__(self) -> None:
        self._waiting: deque[LedgerQuestion] = deque()

    def put(self, asked: LedgerQuestion) -> None:
        if len(self._waiting) < MAX_WAITING:
            self._waiting.append(asked)
        else:
            metrics.SHADOW_DROPPED(asked.slot.unit, asked.slot.task).inc()

    def taken(self) -> Iterator[LedgerQuestion]:
        """Removes and yields those that are waiting now."""
        return (self._waiting.popleft() for _ in range(len(self._waiting)))
