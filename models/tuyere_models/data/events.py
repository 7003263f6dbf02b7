"""Events: things that happen once and have a body, such as a finished heat."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tuyere_models.core.times import HOUR, iso

# Plants reuse heat numbers, some every day. Further apart than this, one key names two events.
SAME_EVENT_WITHIN = 6 * HOUR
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


def settle_events(events: Iterable[Event]) -> list[Event]:
    """Sorts events by time and applies corrections. They must be given in order of arrival.

    A correction changes the fields that it gives and keeps the others. Text, such as "No Data",
    never replaces a number.
    """
    settled: dict[tuple[str, str, int], list[Event]] = defaultdict(list)
    for event in events:
        # Slots keep the search short when one key is used many times.
        slot = event.time // SAME_EVENT_WITHIN
        body = event.body
        for near in (slot - 1, slot, slot + 1):
            for earlier in settled.get((event.kind, event.key, near), [])[:]:
                if abs(earlier.time - event.time) < SAME_EVENT_WITHIN:
                    body = _corrected(earlier.body, body)
                    settled[event.kind, event.key, near].remove(earlier)
        settled[event.kind, event.key, slot].append(Event(event.kind, event.key, event.time, body))
    corrected = (event for each in settled.values() for event in each)
    return sorted(corrected, key=lambda event: (event.time, event.key))


def _corrected(body: dict[str, Any], correction: dict[str, Any]) -> dict[str, Any]:
    numbers = {name for name, cell in body.items() if isinstance(cell, int | float)}
    return body | {n: c for n, c in correction.items() if not (n in numbers and isinstance(c, str))}
