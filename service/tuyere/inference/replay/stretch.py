"""A stretch of a unit's history in memory, which can be seen as it stood at any moment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from tuyere.inference.summaries import Summaries
from tuyere.storage.record.arrivals import TagArrivals
from tuyere.storage.record.entries import standing
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Ints, Times
from tuyere_models.core.times import EARLIEST
from tuyere_models.data.arrivals import Awaited, versions_known
from tuyere_models.data.events import Event, Recent, Version
from tuyere_models.data.samples import APART, Readings, Samples
from tuyere_models.data.steady import marked, steady_between
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Needs, Question, Questions


@dataclass(frozen=True)
class Stretch:
    unit: Unit
    needs: Needs
    tags: Mapping[str, TagArrivals]
    versions: list[list[Version]]  # of each event
    summarised: Callable[[list[Event], int], list[Event]]  # adds the summaries, as of a time

    @classmethod
    def read(
        cls, past: UnitHistory, model: Model, summaries: Summaries, first: int, last: int, by: int
    ) -> Self:
        """All that the model needs for answers from `first` to `last`, at moments from `by` on."""
        unit, needs = past.unit, model.task.needs
        tags = {}
        if needs.history:
            span = first - needs.history, last
            tags = past.samples.arrivals(past.name, unit.tags, span, unit.held_tags, by)
        events = [own for each in needs.events for own in _versions(past, each, first, last, by)]
        return cls(unit, needs, tags, events, partial(summaries.added, past, model))

    @cached_property
    def steady(self) -> tuple[str, ...]:
        """The tags that have marks. Their windows cannot be `stitched`."""
        return marked(self.unit.tags, self.tags)

    def question(self, at: int, moment: int, given: Mapping[str, Any]) -> Question:
        known = self._events(at, moment)
        events = [event for each in self.needs.events for event in each.among(known, at)]
        samples = self.needs.enough(self._samples(at, at, moment), at)
        return Question(self.unit, at, samples, self.summarised(events, at), given)

    def questions(self, at: Times, moment: int) -> Questions:
        first, last = at.item(0), at.item(-1)
        samples, events = self._samples(first, last, moment), self._events(last, moment)
        return Questions(self.unit, at, samples, self.summarised(events, last))

    def stitched(self, at: Times, moments: Times) -> Questions:
        """Each time's window as of its own moment, far from the others: see `samples.stitched`."""
        shifts, samples = APART * np.arange(len(at)), {}
        cuts: dict[int, tuple[Ints, Times]] = {}  # tags that were posted together share theirs
        for tag in self.tags.keys() - set(self.unit.held_tags):
            entries, awaited, is_plain, _ = self.tags[tag]
            if id(awaited) not in cuts:
                rows, windows = awaited.known_within(at - self.needs.history, at, moments)
                cuts[id(awaited)] = rows, awaited.time[rows] + shifts[windows]
            rows, time = cuts[id(awaited)]
            own = Readings(time, entries.value.take(rows), entries.quality.take(rows))
            if len(own := own if is_plain else standing(own)):
                samples[tag] = own
        return Questions(self.unit, at + shifts, samples)

    def awaited(self, by: int) -> Awaited:
        """The versions of values and events that are unknown at some moment from `by` on."""
        parts, shared = [], {id(tag.awaited): tag.awaited for tag in self.tags.values()}
        for own in (self._events_awaited, *shared.values()):
            rows = np.flatnonzero(own.arrival > np.maximum(own.since, np.maximum(own.time, by)))
            parts.append([column[rows] for column in own])
        return Awaited(*map(np.concatenate, zip(*parts, strict=True)))

    def _samples(self, first: int, last: int, moment: int) -> Samples:
        start, held = first - self.needs.history, self.unit.held_tags
        known = {
            tag: own.known(EARLIEST if tag in held or tag in self.steady else start, last, moment)
            for tag, own in self.tags.items()
        }
        return steady_between(known, start, last, held, self.steady)

    def _events(self, last: int, moment: int) -> list[Event]:
        known = versions_known(self.versions, self._events_awaited, moment)
        return [self._reported(each, last) for each in known if each.event.time <= last]

    @cached_property
    def _events_awaited(self) -> Awaited:
        return Awaited.of_events(self.versions)

    @cached_property
    def _delays(self) -> dict[str, int]:
        return {tag: signal.delay for tag, signal in self.unit.tag_signals if signal.delay}

    def _reported(self, version: Version, at: int) -> Event:
        """An imported event, such as a heat, lacks the values whose `delay` has not yet passed."""
        event = version.event
        due = {tag for tag, delay in self._delays.items() if event.time + delay > at}
        if version.is_posted or due.isdisjoint(event.body):
            return event
        return replace(event, body={n: cell for n, cell in event.body.items() if n not in due})


def _versions(
    past: UnitHistory, wanted: Recent, first: int, last: int, by: int
) -> list[list[Version]]:
    """It reaches back until enough earlier events are known at every moment from `by` on."""
    start, count = first - wanted.span, wanted.earlier
    while True:
        earlier = past.events_between(wanted.kind, start, start - 1, count)
        found = past.event_versions(wanted.kind, earlier[0].time if earlier else start, last)
        lasting = sum(
            all(v.event.time < start for v in own) and _is_known(own[0], by) for own in found
        )
        if lasting >= wanted.earlier or len(earlier) < count:
            return found
        count *= 2


def _is_known(first: Version, moment: int) -> bool:
    return not first.is_posted or first.arrival <= moment
