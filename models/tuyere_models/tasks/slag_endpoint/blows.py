"""Adds a frame to the stored blow that it belongs to, and keeps the end-point call there."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import structlog

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import SECOND
from tuyere_models.data.events import BLOW, Event
from tuyere_models.runtime.task import Task
from tuyere_models.tasks.slag_endpoint.camera_clock import CameraClock, Frame
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint
from tuyere_models.tasks.slag_endpoint.track import MAX_PAUSE, Track

log = structlog.get_logger()

PICTURE = "picture"  # the kind of event that holds the newest frame, and the camera's clock
_MAX_NEAR = 12  # blows of one number that are looked at for a frame

# From a time, and what the task is given, to the answer's envelope.
Ask: TypeAlias = Callable[[int, dict[str, Any]], dict[str, Any]]


class StoredEvents(Protocol):
    """A unit's stored events of one kind. Nobody else may write to them meanwhile."""

    def since(self, time: int, limit: int, key: str) -> list[Event]: ...

    def newest(self) -> Event | None: ...

    def write(self, event: Event, arrival: int, replacing: Event | None) -> None: ...

    def keep_newest(self, event: Event, arrival: int) -> None: ...


class _StoredBlow(NamedTuple):
    event: Event | None  # None for a blow that is not stored yet
    track: Track


class _Tracks:
    """The stored blows of one number."""

    def __init__(self, events: StoredEvents, blow: str, now: int) -> None:
        self._events, self._blow, self._now = events, blow, now

    def nearest(self, at: int) -> _StoredBlow:
        """The one that a frame of this time belongs to."""
        events = self._events.since(at - MAX_PAUSE, _MAX_NEAR, self._blow)
        near = (_StoredBlow(event, Track.of_body(event.body)) for event in events)
        taking = [each for each in near if each.track.takes(at)]
        new = _StoredBlow(None, Track())
        return min(taking, key=lambda each: each.track.distance(at), default=new)

    def write(self, track: Track, replacing: Event | None) -> None:
        self._events.write(Event(BLOW, self._blow, track.last, track.body()), self._now, replacing)

    def move(self, frames: Track, shift: int) -> None:
        """Frames that were taken for late ones go to their true time, with any call they made."""
        source = self.nearest(frames.first)
        rest = source.track.without(frames)
        if len(rest.readings):
            self.write(rest, source.event)
        emptied = source.event is not None and not len(rest.readings)
        event, track = (source.event, rest) if emptied else self.nearest(frames.first + shift)
        for reading in frames.readings:
            track, _ = track.add(_retimed(reading, reading[TIME] + shift))
        if source.track.called and not (rest.called or track.called):
            track = replace(track, called=source.track.called + shift)
        self.write(track, event)


def add_frame(
    frame: Frame,
    reading: Floats,
    jpeg: str,
    blows: StoredEvents,
    pictures: StoredEvents,
    task: Task | None,
    ask: Ask,
) -> dict[str, Any]:
    """`reading` is the frame's colour, and `jpeg` its small copy. Returns what `ask` said."""
    tracks, shown = _Tracks(blows, frame.blow, frame.arrival), pictures.newest()
    clock = _camera_clock(shown, blows, frame)
    at = clock.time_of(frame)
    blow = tracks.nearest(at)
    clock = clock.after(frame, _retimed(reading, at), blow.track)
    if (strays := clock.strays) and strays.show_clock_step(frame.arrival, clock.is_live):
        log.warning("a camera's clock stepped back", blow=frame.blow, seconds=strays.shift / SECOND)
        tracks.move(strays.track, strays.shift)
        at += strays.shift
        clock, blow = clock.at_newest(frame, at), tracks.nearest(at)
    misplaced = clock.is_misplaced(at)
    if misplaced and blow.event != (present := tracks.nearest(clock.last)).event:
        # An earlier blow's call is not this frame's.
        blow = _StoredBlow(None, Track(called=present.track.called))

    event, (track, reading) = blow.event, blow.track.add(_retimed(reading, at))
    given = track.given(frame.blow, reading)
    if isinstance(task, SlagEndpoint) and event and at == track.last:
        start = task.new_blow_start(given["readings"], track.called)
        if start is not None:
            ended, track = track.split(start)
            tracks.write(ended, event)
            event, given = None, track.given(frame.blow, reading)
    envelope = ask(at, given | {"misplaced": misplaced})

    if track.called is None and envelope["result"] and envelope["result"]["endpoint"]:
        track = replace(track, called=at)
    if track is not blow.track and (event or not misplaced):
        tracks.write(track, event)
    body = shown.body if shown and at <= shown.time else {"jpeg": jpeg, "sender": frame.sender}
    latest = Event(PICTURE, "latest", clock.last, {**body, "clock": clock.body()})
    pictures.keep_newest(latest, frame.arrival)
    return envelope


def _camera_clock(shown: Event | None, blows: StoredEvents, frame: Frame) -> CameraClock:
    if shown and "clock" in shown.body:
        return CameraClock.of_body(shown.body["clock"])
    if newest := blows.newest():  # stored before the clock was kept
        return CameraClock(newest.key, newest.time, newest.time)
    return CameraClock.first(frame)


def _retimed(reading: Floats, at: float) -> Floats:
    moved = reading.copy()
    moved[TIME] = at
    return moved
