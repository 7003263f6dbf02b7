"""Events: things that happen once and have a body, such as a finished heat."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tuyere_models.core.errors import quoted
from tuyere_models.core.times import HOUR, MINUTE, iso

# Plants reuse heat numbers, some every day. Further apart than this, one key names two events.
SAME_EVENT_WITHIN = 6 * HOUR
_MIN_TAP_TO_TAP = 25 * MINUTE  # the quickest arc furnaces take about half an hour
BLOW = "blow"  # the kind of event that holds the frames of one blow of a converter


@dataclass(frozen=True)
class Event:
    kind: str
    key: str
    time: int
    body: dict[str, Any]


class Version(NamedTuple):
    """An event as someone wrote it."""

    event: Event
    arrival: int
    who: str | None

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
        body = event.body
        if near := [*slot(event, -1), *slot(event), *slot(event, 1)]:
            earlier, arrival = min(near, key=lambda each: abs(each[0].time - event.time))
            if _corrects(event, earlier, arrival):
                body = _corrected(earlier.body, body)
                slot(earlier).remove((earlier, arrival))
        slot(event).append((Event(event.kind, event.key, event.time, body), None))
    corrected = (event for each in slots.values() for event, _ in each)
    return sorted(corrected, key=lambda event: (event.time, event.key))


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
    # A 0 is often only a placeholder.
    old, new = (
        {name: cell for name, cell in each.body.items() if cell and isinstance(cell, int | float)}
        for each in (earlier, event)
    )
    changed, fields = sum(old[name] != new[name] for name in old.keys() & new), len(old | new)
    if changed >= max(2, fields / 3):
        return False
    if not changed or old.keys() != new.keys():
        return True
    # Little has changed. But a heat cannot have been tapped after it was reported.
    return fields > 1 if arrival is None else event.time < arrival + _MIN_TAP_TO_TAP / 2


def _corrected(body: dict[str, Any], correction: dict[str, Any]) -> dict[str, Any]:
    numbers = {name for name, cell in body.items() if isinstance(cell, int | float)}
    return body | {n: c for n, c in correction.items() if not (n in numbers and isinstance(c, str))}
