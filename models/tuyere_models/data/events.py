"""Events: things that happen once and have a body, such as a finished heat."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

from tuyere_models.core.errors import quoted
from tuyere_models.core.times import HOUR, MINUTE, iso

# Plants reuse heat numbers, some every day. Further apart than this, one key names two events.
SAME_EVENT_WITHIN = 6 * HOUR
_MIN_TAP_TO_TAP = 25 * MINUTE  # the quickest arc furnaces take about half an hour
_MAX_PROBE_GAP = 35 * MINUTE  # between two probes of one heat
_CHANCE_FIELDS = 2  # so few numbers may be the same in two heats
MATRIX = "matrix"  # the kind of event that holds a charging matrix
BLOW = "blow"  # the kind of event that holds the frames of one blow of a converter
MAX_BLOW = 6 * HOUR  # from a blow's first stored frame to its last, whose time the event has


@dataclass(frozen=True)
class Event:
    kind: str
    key: str
    time: int
    body: dict[str, Any]
    # What its source knows. Neither is stored.
    is_separate: bool = field(default=False, compare=False)  # from others under its stuck number
    finished_by: Sequence[str] = field(default=(), compare=False)  # a finished one has one of these


class Version(NamedTuple):
    """An event as someone wrote it."""

    event: Event
    arrival: int
    who: str | None
    is_posted: bool = False  # if not, it came with an import or from before authors were kept

    def heading(self) -> dict[str, Any]:
        """Its time, and who wrote it when, as users read them."""
        return {"time": iso(self.event.time), "who": self.who, "recorded": iso(self.arrival)}


@dataclass(frozen=True)
class Recent:
    """Selects the events of one kind in the last `span`, and up to `earlier` more before them."""

    kind: str
    span: int
    earlier: int

    def among(self, events: Sequence[Event], at: int) -> list[Event]:
        """`events` are in time order, as the result is."""
        own = [event for event in events if event.kind == self.kind and event.time <= at]
        first = sum(event.time < at - self.span for event in own)
        return own[max(first - self.earlier, 0) :]


def settle_events(events: Iterable[Event], stored: Iterable[Version] = ()) -> list[Event]:
    """Sorts events by time and applies corrections. They must be given in order of arrival.

    A correction changes the fields that it gives and keeps the others. Text, such as "No Data",
    never replaces a number. Events that are `stored` have been settled before.
    """
    # Slots keep the search short when one key is used many times.
    slots: dict[tuple[str, str, int], list[tuple[Event, int | None]]] = defaultdict(list)

    def slot(event: Event, step: int = 0) -> list[tuple[Event, int | None]]:
        return slots[event.kind, event.key, event.time // SAME_EVENT_WITHIN + step]

    for version in stored:
        slot(version.event).append((version.event, version.arrival))
    for event in events:
        body, kept = event.body, None
        if near := [*slot(event, -1), *slot(event), *slot(event, 1)]:
            earlier, arrival = min(near, key=lambda each: abs(each[0].time - event.time))
            if _corrects(event, earlier, arrival):
                # A matrix is always whole, and the earlier one may have had other dumps.
                body = body if event.kind == MATRIX else _corrected(earlier.body, body)
                kept = arrival if (event.time, body) == (earlier.time, earlier.body) else None
                slot(earlier).remove((earlier, arrival))
        slot(event).append((replace(event, body=body), kept))
    corrected = (event for each in slots.values() for event, _ in each)
    return sorted(corrected, key=lambda event: (event.time, event.key))


def separated(heats: Sequence[Event]) -> list[Event]:
    """Marks the heats of one file or post whose number spans several tap-to-tap times."""
    runs: dict[str, list[list[int]]] = defaultdict(list)
    for n in sorted(range(len(heats)), key=lambda n: heats[n].time):
        own = runs[heats[n].key]
        if not own or heats[n].time - heats[own[-1][-1]].time >= SAME_EVENT_WITHIN:
            own.append([])
        own[-1].append(n)
    marked = list(heats)
    for run in (run for own in runs.values() for run in own if len(run) > 2):
        times = [heats[n].time for n in run if _is_finished(heats[n], heats[n].finished_by)]
        gaps = [b - a for a, b in pairwise(times) if b - a >= _MIN_TAP_TO_TAP]
        if len(gaps) > 2 or sum(gap >= _MAX_PROBE_GAP for gap in gaps) > 1:
            for before, n in pairwise([run[0], *run]):
                if _is_finished(heats[before], heats[n].finished_by):
                    marked[n] = replace(heats[n], is_separate=True)
    return marked


def _is_finished(heat: Event, by: Sequence[str]) -> bool:
    return not by or any((cell := heat.body.get(name)) and not isinstance(cell, str) for name in by)


def stuck_notes(settled: Iterable[Event]) -> list[str]:
    """A note for each number that several heats have in a row."""
    last: dict[str, int] = {}
    stuck: dict[str, None] = {}
    for event in settled:
        if event.time - last.get(event.key, -SAME_EVENT_WITHIN) < SAME_EVENT_WITHIN:
            stuck[event.key] = None
        last[event.key] = event.time
    return [
        f"heat number {quoted(key)} seems stuck: several heats have it, and are kept apart"
        for key in stuck
    ]


def _corrects(event: Event, earlier: Event, arrival: int | None) -> bool:
    """False for another heat under a number that has stuck. `arrival` is that of the earlier.

    A correction mends the time, or some values. Another heat has both a time and values of its own.
    """
    apart = abs(event.time - earlier.time)
    if apart < _MIN_TAP_TO_TAP or apart >= SAME_EVENT_WITHIN:
        return apart < _MIN_TAP_TO_TAP
    if event.is_separate:
        return False
    if not _is_finished(earlier if earlier.time < event.time else event, event.finished_by):
        return True
    # A 0 is often only a placeholder.
    old, new = (
        {name: cell for name, cell in each.body.items() if cell and isinstance(cell, int | float)}
        for each in (earlier, event)
    )
    changed, fields = sum(old[name] != new[name] for name in old.keys() & new), len(old | new)
    if changed >= max(2, fields / 3):
        return False
    if old.keys() != new.keys() or apart < _MAX_PROBE_GAP:
        return True
    if not changed and not 0 < fields <= _CHANCE_FIELDS:
        return True
    # Little has changed. But a heat cannot have been tapped after it was reported.
    return arrival is None or event.time < arrival + _MIN_TAP_TO_TAP / 2


def _corrected(body: dict[str, Any], correction: dict[str, Any]) -> dict[str, Any]:
    numbers = {name for name, cell in body.items() if isinstance(cell, int | float)}
    return body | {n: c for n, c in correction.items() if not (n in numbers and isinstance(c, str))}
