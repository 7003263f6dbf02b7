"""A converter's slag-blow end point."""

import base64
import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone, Ingest
from tuyere.api.bodies import JsonReply, read_body
from tuyere.api.schemas.replies import Answer, Estimate, Reply
from tuyere.api.schemas.requests import At, From
from tuyere.core.errors import NotFoundError
from tuyere.inference.blow_watch import Blow, blows_between, interruption, newest_blow
from tuyere.inference.entries import Envelope
from tuyere.reports.shift import Rows, Section, Sheet, Shift
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import CLOCK_TOLERANCE, iso
from tuyere_models.data.events import BLOW
from tuyere_models.plant.converter import Converter
from tuyere_models.tasks.slag_endpoint.blows import PICTURE
from tuyere_models.tasks.slag_endpoint.pictures import MAX_BYTES
from tuyere_models.tasks.slag_endpoint.shots import Shot
from tuyere_models.tasks.slag_endpoint.task import STALE_AFTER
from tuyere_models.tasks.slag_endpoint.track import Track

router = APIRouter(tags=["Answers"])

TASK = "slag-endpoint"
_DECODING = threading.BoundedSemaphore(2)  # the largest frame takes 190 MB while it is decoded
_BINARY: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}

BlowNumber = Annotated[
    str, Query(min_length=1, max_length=64, examples=["2417-1"], description="The blow's number")
]


class SlagWarning(Reply):
    code: Literal["camera_changed", "frames_missed"]
    message: str


class SlagResult(Reply):
    blow: str
    stage: str = Field(description="What this frame shows: `early`, `middle` or `endpoint`")
    probabilities: dict[str, float] = Field(description="By stage")
    endpoint: bool = Field(description="True from the call on")
    called_at: str | None
    agreeing_frames: int = Field(description="In a row that show the end point; 3 make the call")
    minutes_left: Estimate | None = Field(description="Of blowing; null if training had no times")
    warnings: list[SlagWarning]


class BlowOut(Reply):
    blow: str
    first_frame: str
    last_frame: str
    called_at: str | None
    interrupted: bool = Field(description="Its frames stopped on a flame that was not yet called")
    frames_returned: str | None = Field(description="After that. Null while none has come.")


class BlowsOut(Reply):
    blows: list[BlowOut]


@router.post(
    "/slag-endpoint",
    response_model=Answer[SlagResult],
    openapi_extra={
        "requestBody": {"required": True, "content": {"image/jpeg": _BINARY, "image/png": _BINARY}}
    },
)
async def post_slag_endpoint(
    call: Ingest,
    frames: parts.Frames,
    request: Request,
    blow: BlowNumber,
    at: At = None,
) -> Response:
    """Add a frame of the flame, taken at `at`, to its blow. Sending it again is harmless."""
    slot, taken = call.slot(TASK), call.time(at, "at")
    if not blow.strip() or not blow.isprintable():
        raise InputError(f"blow: {quoted(blow)} is blank, or has control characters", "blow")
    content, region = await read_body(request, MAX_BYTES), Converter.of(call.unit).flame_region

    def take_frame() -> Envelope:
        with _DECODING:
            shot = Shot.of(content, region, taken)
        return frames.add(slot.unit, blow.strip(), shot, call.key.name)

    return JsonReply(await run_in_threadpool(take_frame))


@router.get("/slag-endpoint", response_model=Answer[SlagResult])
def get_slag_endpoint(call: Anyone, events: parts.Events, answering: parts.Answering) -> Response:
    """The answer to the latest frame. The ledger has the earlier ones."""
    slot, newest, now = call.slot(TASK), events.log(call.name, BLOW).newest(), call.now()
    if newest is None:
        return JsonReply(answering.answer(slot, now))
    track = Track.of_body(newest.body)
    at = track.last if now - track.last <= STALE_AFTER else now  # as of now, it is withheld
    # A new model, or a late frame, may by now make a case for the call. Only a POST can keep one.
    given = track.given(newest.key, track.readings[-1]) | {"may_call": False}
    return JsonReply(answering.answer(slot, at, given=given))


@router.get(
    "/slag-endpoint/frame",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": _BINARY}}},
)
def get_slag_endpoint_frame(call: Anyone, events: parts.Events) -> Response:
    """A small upright copy of the latest frame. The header `Frame-Time` says when it was taken."""
    latest = events.log(call.slot(TASK).unit, PICTURE).newest()
    if latest is None:
        raise NotFoundError(f"no frame of {call.name} has been posted")
    headers = {"Frame-Time": iso(latest.time), "Cache-Control": "no-store"}
    return Response(base64.b64decode(latest.body["jpeg"]), headers=headers, media_type="image/jpeg")


@router.get("/slag-endpoint/blows", response_model=BlowsOut)
def get_slag_endpoint_blows(
    call: Anyone,
    stored: parts.History,
    start: From = None,
    to: At = None,
    at: Annotated[str | None, Query(description="As `to`, less later frames and calls")] = None,
) -> Response:
    """The first 200 blows of that time, oldest first. A call shows here whatever frames follow."""
    call.slot(TASK)
    if at is not None and to is not None:
        raise InputError("at: give either `at` or `to`", "at")
    first, last = call.span(start, to or at)
    if to is None and at is None:
        last += CLOCK_TOLERANCE  # by which a camera's clock may be ahead
    found, now = blows_between(stored, first, last), call.now() if at is None else last
    if at is not None:
        found = [blow.as_of(last) for blow in found]
    # A blow whose frames are still missing has not ended, however long ago that began.
    if not found and to is None and (newest := newest_blow(stored, last)):
        lost = interruption(stored, newest, now)
        found = [newest] if lost and not lost.ended else []
    return JsonReply({"blows": [_described(stored, blow, now) for blow in found]})


def _described(stored: UnitHistory, blow: Blow, now: int) -> dict[str, Any]:
    track, found = blow.track, interruption(stored, blow, now)
    return {
        "blow": blow.name,
        "first_frame": iso(track.first),
        "last_frame": iso(track.last),
        "called_at": None if track.called is None else iso(track.called),
        "interrupted": found is not None,
        "frames_returned": iso(found.ended) if found and found.ended else None,
    }


def _of_shift(shift: Shift) -> list[dict[str, Any]]:
    blows = blows_between(shift.stored, shift.start, shift.end - 1)
    return [_described(shift.stored, blow, shift.end) for blow in blows]


def _blow_rows(blows: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for blow in blows:
        times = (blow[name] for name in ("first_frame", "last_frame", "called_at"))
        yield blow["blow"], *map(sheet.time, times)


SHIFT_SECTIONS = [
    Section(
        "blows",
        lambda unit: unit.has_frames,
        _of_shift,
        ("Blows", "Blow", "First frame", "Last frame", "Called"),
        _blow_rows,
        list[BlowOut],
    )
]
