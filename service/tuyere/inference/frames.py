"""Answers for a converter's frames, and stores them in their blows."""

from dataclasses import replace
from typing import Any

from tuyere.core.clock import Clock
from tuyere.inference.answering import Answering
from tuyere.inference.blow_watch import IDLE
from tuyere.inference.entries import Envelope
from tuyere.inference.registry import Registry
from tuyere.storage.events import EventStore
from tuyere.storage.models import Slot
from tuyere_models.data.events import BLOW
from tuyere_models.tasks.slag_endpoint.blows import PICTURE, add_frame
from tuyere_models.tasks.slag_endpoint.camera_clock import Frame
from tuyere_models.tasks.slag_endpoint.shots import Shot
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint


class Frames:
    def __init__(
        self, events: EventStore, clock: Clock, registry: Registry, answering: Answering
    ) -> None:
        self._events, self._clock = events, clock
        self._registry, self._answering = registry, answering

    def live_task(self, unit: str) -> SlagEndpoint | None:
        model = self._registry.loaded.get(Slot(unit, SlagEndpoint.name))
        return model.task if model and isinstance(model.task, SlagEndpoint) else None

    def add(self, unit: str, blow: str, shot: Shot, who: str) -> Envelope:
        """The frame, its answer and any call are stored together.

        Because the unit is locked, only one of two workers with frames of a blow makes the call.
        """
        slot, events = Slot(unit, SlagEndpoint.name), self._events
        with events.locked(unit) as transaction:

            def ask(at: int, given: dict[str, Any]) -> Envelope:
                return self._answering.answer(slot, at, None, given, blow, transaction)

            frame = Frame(blow, shot.time, self._clock(unit), shot.checksum, who)
            blows, pictures = (events.log(unit, kind, transaction) for kind in (BLOW, PICTURE))
            task = self.live_task(unit)
            return add_frame(frame, shot.reading, shot.jpeg, blows, pictures, task, ask)

    def note_idle(self, unit: str, at: int) -> None:
        """The camera works, and no blow is on. So the newest blow's frames are not missed."""
        newest = self._events.log(unit, BLOW).newest()
        if newest and IDLE not in newest.body and newest.body["called"] is None:
            with self._events.locked(unit) as transaction:
                if (blows := self._events.log(unit, BLOW, transaction)).newest() == newest:
                    noted = replace(newest, body=newest.body | {IDLE: at})
                    blows.write(noted, self._clock(unit), newest)
