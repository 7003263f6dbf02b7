"""The summaries of older samples that a model asks for, so that it can learn while it is served."""

import threading
from collections.abc import Hashable, Sequence

import cachetools
import orjson

from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, iso
from tuyere_models.data.events import Event
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import SUMMARY, Question, Recall

_KEPT = 4096  # of about 3 kB each


class Summaries:
    """One that ended in the last day is made again after each write, as its samples may be late.

    An older one is kept until the unit's blocks change: at an import, an undo or a compaction.
    """

    def __init__(self) -> None:
        self._kept = cachetools.LRUCache[Hashable, tuple[int, Event]](_KEPT)
        self._lock = threading.Lock()

    def added(
        self, past: UnitHistory, model: Model, events: Sequence[Event], at: int
    ) -> list[Event]:
        """The events of a question at that time, and then its summaries."""
        found = list(events)
        if (recalls := model.task.recalls(past.unit, events, at)) and (
            head := past.samples.head(past.name)
        ):
            for recall in recalls:
                stamp = head.revision if recall.end > at - DAY else head.layout
                found.append(self._summary(past, model, recall, stamp))
        return found

    def _summary(self, past: UnitHistory, model: Model, recall: Recall, stamp: int) -> Event:
        unit, (start, end, events) = past.unit, recall
        key = past.name, model.version, end, orjson.dumps(events)
        with self._lock:
            known = self._kept.get(key)
        if known and known[0] == stamp:
            return known[1]
        samples = past.samples.read(past.name, unit.tags, start, end, unit.held_tags)
        summary = Event(
            SUMMARY, iso(end), end, model.task.summary(Question(unit, end, samples, events))
        )
        with self._lock:
            self._kept[key] = stamp, summary
        return summary
