"""The summaries of older samples that a model asks for, so that it can learn while it is served."""

import threading
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import cachetools
import orjson

from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, iso
from tuyere_models.data.events import Event
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import SUMMARY, Question, Recall

_KEPT = 4096  # of about 3 kB each


class _Kept(NamedTuple):
    stamp: int  # of the unit, when this was last found to hold
    digests: list[int] | None  # of its samples' blocks, once it is a day old
    summary: Event


class Summaries:
    """One that ended in the last day is made again after each write, as its samples may be late.

    An older one is kept until the blocks of its own samples change.
    """

    def __init__(self) -> None:
        self._kept = cachetools.LRUCache[Hashable, _Kept](_KEPT)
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
                is_old = recall.end <= at - DAY
                stamp = head.layout if is_old else head.revision
                found.append(self._summary(past, model, recall, stamp, is_old))
        return found

    def _summary(
        self, past: UnitHistory, model: Model, recall: Recall, stamp: int, is_old: bool
    ) -> Event:
        unit, (start, end, events) = past.unit, recall
        key = past.name, model.version, end, orjson.dumps(events)
        with self._lock:
            known = self._kept.get(key)
        if known and known.stamp == stamp:
            return known.summary
        digests = past.samples.digests(past.name, unit.tags, start, end) if is_old else None
        if known and digests and known.digests == digests:
            summary = known.summary
        else:
            samples = past.samples.read(past.name, unit.tags, start, end, unit.held_tags)
            body = model.task.summary(Question(unit, end, samples, events))
            summary = Event(SUMMARY, iso(end), end, body)
        with self._lock:
            self._kept[key] = _Kept(stamp, digests, summary)
        return summary
