"""A converter's blows: each frame adds to its blow's track in SQL, where the call is kept too."""

import base64
import threading
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import structlog

from tuyere.app import Service
from tuyere.inference.answering import Envelope
from tuyere.inference.camera_clock import CameraClock, Frame
from tuyere.storage.database import revise
from tuyere.storage.journal import Journal
from tuyere.storage.models import Slot
from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import SECOND, iso
from tuyere_models.data.events import Event
from tuyere_models.plant.converter import Converter
from tuyere_models.tasks.slag_endpoint.colour import TIME, read_colour
from tuyere_models.tasks.slag_endpoint.pictures import open_picture, small_copy
from tuyere_models.tasks.slag_endpoint.task import STALE_AFTER, SlagEndpoint
from tuyere_models.tasks.slag_endpoint.track import LONGEST_PAUSE, Track

log = structlog.get_logger()

BLOW, PICTURE = "blow", "picture"  # kinds of event
MAX_LISTED = 200
_MAX_NEAR = 12  # blows of one number that are looked at for a frame
# The largest frame takes 190 MB while it is decoded.
_DECODING = threading.BoundedSemaphore(2)


class _Kept(NamedTuple):
    event: Event | None  # None for a blow that is not stored yet
    track: Track


class _Placed(NamedTuple):
    reading: Floats  # at its true time
    blow: _Kept
    # Whether it has the present blow's number, and a time at which no blow lacks a frame. The
    # frames after it will show whether the camera's clock has stepped.
    is_misplaced: bool = False


class _Tracks:
    """The stored blows of one number."""

    def __init__(self, journal: Journal, blow: str, now: int) -> None:
        self._journal, self._blow, self._now = journal, blow, now

    def nearest(self, at: int) -> _Kept:
        """The one that a frame of this time belongs to."""
        events = self._journal.since(at - LONGEST_PAUSE, _MAX_NEAR, self._blow)
        near = (_Kept(event, Track.of_body(event.body)) for event in events)
        taking = [each for each in near if each.track.takes(at)]
        return min(taking, key=lambda each: each.track.distance(at), default=_Kept(None, Track()))

    def write(self, track: Track, replacing: Event | None) -> None:
        self._journal.write(Event(BLOW, self._blow, track.last, track.body()), self._now, replacing)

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


def take_frame(service: Service, slot: Slot, blow: str, stamp: int, content: bytes) -> Envelope:
    """The frame's reading, its answer and any call are stored together, or not at all.

    The unit is locked meanwhile, so of two workers with frames of one blow, one makes the call.
    `stamp` is the frame's time by the camera's clock.
    """
    region = Converter.of(service.plant.units[slot.unit]).flame_region
    with _DECODING:
        picture = open_picture(content, region)
    reading = read_colour(picture, region, stamp)
    jpeg = base64.b64encode(small_copy(picture)).decode()
    with service.database.writing() as connection:
        revise(connection, slot.unit)
        blows, pictures = (Journal(connection, slot.unit, kind) for kind in (BLOW, PICTURE))
        frame = Frame(blow, stamp, service.clock(slot.unit), zlib.crc32(content))
        tracks, shown = _Tracks(blows, blow, frame.arrival), pictures.newest()
        clock, placed = _placed(_camera_clock(shown, blows, frame), frame, reading, tracks)
        at = int(placed.reading[TIME])
        envelope, given = _answered(service, slot, blow, placed, tracks)
        body = shown.body if shown and at <= shown.time else {"jpeg": jpeg}
        pictures.keep_newest(
            Event(PICTURE, "latest", clock.last, {**body, "clock": clock.body()}), frame.arrival
        )
        service.answering.record(slot, at, envelope, blow, given, connection)
    return envelope


def _camera_clock(shown: Event | None, blows: Journal, frame: Frame) -> CameraClock:
    if shown and "clock" in shown.body:
        return CameraClock.of_body(shown.body["clock"])
    if newest := blows.newest():  # stored before the clock was kept
        return CameraClock(newest.key, newest.time, newest.time)
    return CameraClock.first(frame)


def _placed(
    clock: CameraClock, frame: Frame, reading: Floats, tracks: _Tracks
) -> tuple[CameraClock, _Placed]:
    """The clock after the frame, and the frame's place."""
    at = clock.time_of(frame)
    reading, kept = _retimed(reading, at), tracks.nearest(at)
    after = clock.after(frame, reading, kept.track)
    strays = after.strays
    if strays and strays.show_step(frame.arrival, after.is_live):
        log.warning("a camera's clock stepped back", blow=frame.blow, seconds=strays.shift / SECOND)
        tracks.move(strays.track, strays.shift)
        at += strays.shift
        return after.at_newest(frame, at), _Placed(_retimed(reading, at), tracks.nearest(at))
    if not (strays and strays.is_own and strays.crowded and at < clock.last):
        return after, _Placed(reading, kept)
    present = tracks.nearest(clock.last)
    if kept.event != present.event:  # an earlier blow's call is not this frame's
        kept = _Kept(None, Track(called=present.track.called))
    return after, _Placed(reading, kept, is_misplaced=True)


def _answered(
    service: Service, slot: Slot, blow: str, placed: _Placed, tracks: _Tracks
) -> tuple[Envelope, dict[str, Any]]:
    """Adds the reading to its blow, and keeps any call. Returns also what the model was given."""
    at, (event, before) = int(placed.reading[TIME]), placed.blow
    track, reading = before.add(placed.reading)
    given, model = track.given(blow, reading), service.registry.loaded.get(slot)
    if model and isinstance(model.task, SlagEndpoint) and event and at == track.last:
        start = model.task.new_blow_start(given["readings"], track.called)
        if start is not None:
            ended, track = track.split(start)
            tracks.write(ended, event)
            event, given = None, track.given(blow, reading)
    given["misplaced"] = placed.is_misplaced
    envelope = service.answering.answer(slot, at, given=given)
    if track.called is None and envelope["result"] and envelope["result"]["endpoint"]:
        track = replace(track, called=at)
    if track is not before and (event or not placed.is_misplaced):
        tracks.write(track, event)
    return envelope, given


def _retimed(reading: Floats, at: float) -> Floats:
    moved = reading.copy()
    moved[TIME] = at
    return moved


def latest_answer(service: Service, slot: Slot) -> Envelope:
    """As of the newest frame; or as of now, and so withheld, if that frame is stale."""
    with service.database.reading() as connection:
        event = Journal(connection, slot.unit, BLOW).newest()
    now = service.clock(slot.unit)
    if event is None:
        return service.answering.answer(slot, now)
    track = Track.of_body(event.body)
    at = track.last if now - track.last <= STALE_AFTER else now
    # A new model, or a late frame, may by now make a case for the call. Only a POST can keep one.
    given = track.given(event.key, track.readings[-1]) | {"may_call": False}
    return service.answering.answer(slot, at, given=given)


def latest_picture(service: Service, unit: str) -> tuple[int, bytes] | None:
    with service.database.reading() as connection:
        event = Journal(connection, unit, PICTURE).newest()
    return (event.time, base64.b64decode(event.body["jpeg"])) if event else None


def blows_between(service: Service, unit: str, start: int, end: int) -> list[tuple[str, Track]]:
    """The first MAX_LISTED that had a frame in that time."""
    with service.database.reading() as connection:
        events = Journal(connection, unit, BLOW).since(start, MAX_LISTED)
    tracks = [(event.key, Track.of_body(event.body)) for event in events]
    return [(blow, track) for blow, track in tracks if track.first <= end]


def blow_row(blow: str, track: Track) -> dict[str, str | None]:
    called = None if track.called is None else iso(track.called)
    times = {"first_frame": iso(track.first), "last_frame": iso(track.last), "called_at": called}
    return {"blow": blow, **times}
