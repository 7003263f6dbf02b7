"""Whether a unit's data is still arriving, judged by its usual interval."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tuyere.inference.blow_watch import newest_blow, wait_after
from tuyere.reports.neighbours import last_asked
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, HOUR, LATEST, iso
from tuyere_models.data.events import BLOW, Recent
from tuyere_models.data.heats import HEAT
from tuyere_models.data.pace import LOOKED_AT, MIN_SILENCE, MISSED, longest_silence
from tuyere_models.plant.unit import Signal

RETIRED = 2 * DAY  # a tag this far behind the others is taken to be out of use


def latest_times(stored: UnitHistory, end: int = LATEST) -> dict[str, Sequence[int]]:
    """The last few sample times of each tag that has any."""
    return stored.samples.last_times(stored.name, stored.unit.tags, LOOKED_AT, end)


def event_silence(times: Sequence[int]) -> int:
    """The longest wait for a heat or a blow, after ones at these times, that is no gap."""
    return longest_silence(times) if len(times) > 1 else MISSED * HOUR


class _Feed(NamedTuple):
    """One stream of data, such as a tag: its newest time, and how long it may be silent."""

    newest: int
    allowed: int

    @classmethod
    def of(cls, times: Sequence[int]) -> "_Feed":
        return cls(times[-1], longest_silence(times))

    def is_overdue(self, now: int) -> bool:
        return now - self.newest > self.allowed


def freshness(stored: UnitHistory, now: int, end: int = LATEST) -> dict[str, Any]:
    """Of the data up to `end`. The most frequent feed decides, so no assay can hide a lost link."""
    unit = stored.unit
    tags = {tag: _Feed.of(times) for tag, times in latest_times(stored, end).items()}
    regular = {
        name: own
        for name, signal in unit.named_signals.items()
        if unit.is_regular(name) and (own := [tags[tag] for tag in signal.tags if tag in tags])
    }
    feeds = [feed for own in regular.values() for feed in own]
    feeds += _of_heats(stored, now, end)
    lost = []
    if unit.has_frames and (blow := newest_blow(stored, end)):
        # However closely blows have followed each other, a converter may rest for hours.
        allowed = max(event_silence(_event_times(stored, BLOW, end)), MISSED * HOUR)
        if (wait := wait_after(stored, blow)) and not wait.ended:
            is_behind = now - blow.track.last > max(wait.allowed, MIN_SILENCE)
            lost = ["frames"] if is_behind or wait.is_too_long(now) else []
        feeds.append(_Feed(blow.track.last, allowed))
    if not (feeds := feeds or list(tags.values())):
        return {"newest": None, "stale": True, "silent": []}
    newest = max(feed.newest for feed in feeds)
    leading = min(
        (feed for feed in feeds if newest - feed.newest < RETIRED),
        key=lambda feed: (feed.allowed, -feed.newest),
    )
    stale = leading.is_overdue(now) or bool(lost and not regular)
    overdue = {tag: feed.is_overdue(now) for tag, feed in tags.items()}
    silent = [name for name in regular if _is_silent(unit.signal(name), overdue)]
    return {"newest": iso(leading.newest), "stale": stale, "silent": [] if stale else silent + lost}


def _of_heats(stored: UnitHistory, now: int, end: int) -> list[_Feed]:
    times = _event_times(stored, HEAT, end)
    # A heat is asked about before it is posted, if it ever is. After a stop only that is new.
    asked = [min(each, now) for each in last_asked(stored, end)]
    return [_Feed(max(asked + times), event_silence(times))] if asked or times else []


def _event_times(stored: UnitHistory, kind: str, end: int) -> list[int]:
    return [e.time for e in stored.events.recent(stored.name, Recent(kind, 0, LOOKED_AT), end)]


def _is_silent(signal: Signal, overdue: dict[str, bool]) -> bool:
    """Any one of its sensors will do, but a sum needs each of its terms."""
    signs = dict(zip(signal.tags, signal.signs, strict=False))
    sensors = [overdue[tag] for tag in signal.tags if tag in overdue and not signs.get(tag)]
    return any(overdue.get(tag) for tag in signs if signs[tag]) or (bool(sensors) and all(sensors))
