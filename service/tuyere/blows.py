"""A converter's blows: each frame adds to its blow's track in SQL, where the call is kept too."""

import base64
import threading
from dataclasses import replace

from tuyere.answering import Envelope
from tuyere.service import Service
from tuyere.storage.database import revise
from tuyere.storage.journal import Journal
from tuyere.storage.models import Slot
from tuyere_models.events import Event
from tuyere_models.tasks.slag_endpoint.colour import read_colour
from tuyere_models.tasks.slag_endpoint.pictures import open_picture, small_copy
from tuyere_models.tasks.slag_endpoint.task import STALE_AFTER
from tuyere_models.tasks.slag_endpoint.track import LONGEST_PAUSE, Track
from tuyere_models.times import iso

BLOW, PICTURE = "blow", "picture"  # kinds of event
MOST_LISTED = 200
# The largest frame takes 190 MB while it is decoded.
_DECODING = threading.BoundedSemaphore(2)


def take_frame(service: Service, slot: Slot, blow: str, at: int, content: bytes) -> Envelope:
    """The frame's reading, its answer and any call are stored together, or not at all.

    The unit is locked meanwhile, so of two workers with frames of one blow, one makes the call.
    """
    region = service.plant.units[slot.unit].flame_region
    with _DECODING:
        picture = open_picture(content, region)
    reading = read_colour(picture, region, at)
    shown = Event(PICTURE, "latest", at, {"jpeg": base64.b64encode(small_copy(picture)).decode()})
    with service.database.writing() as connection:
        revise(connection, slot.unit)
        blows, arrival = Journal(connection, slot.unit, BLOW), service.clock(slot.unit)
        # Blows of one number are half an hour apart, so no more than three can be this near.
        near = (
            (event, Track.of_body(event.body)) for event in blows.since(at - LONGEST_PAUSE, 3, blow)
        )
        stored, before = next((each for each in near if each[1].takes(at)), (None, Track()))
        track, reading = before.add(reading)
        given = track.given(blow, reading)
        envelope = service.answering.answer(slot, at, given=given)
        if track.called is None and envelope["result"] and envelope["result"]["endpoint"]:
            track = replace(track, called=at)
        if track is not before:
            blows.write(Event(BLOW, blow, track.last, track.body()), arrival, stored)
        Journal(connection, slot.unit, PICTURE).keep_newest(shown, arrival)
        service.answering.record(slot, at, envelope, blow, given, connection)
    return envelope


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
    """The first MOST_LISTED that had a frame in that time."""
    with service.database.reading() as connection:
        events = Journal(connection, unit, BLOW).since(start, MOST_LISTED)
    tracks = [(event.key, Track.of_body(event.body)) for event in events]
    return [(blow, track) for blow, track in tracks if track.first <= end]


def blow_row(blow: str, track: Track) -> dict[str, str | None]:
    called = None if track.called is None else iso(track.called)
    times = {"first_frame": iso(track.first), "last_frame": iso(track.last), "called_at": called}
    return {"blow": blow, **times}
