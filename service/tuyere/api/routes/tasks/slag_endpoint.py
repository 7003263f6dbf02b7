"""A converter's slag-blow end point."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tuyere.api.access import Anyone, Ingest
from tuyere.api.bodies import read_body, reply
from tuyere.api.schemas.replies import Answer, Estimate, Reply
from tuyere.api.schemas.requests import At, From
from tuyere.core.errors import NotFoundError
from tuyere.inference import blows
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import CLOCK_TOLERANCE, iso
from tuyere_models.tasks.slag_endpoint.pictures import MAX_BYTES

router = APIRouter(tags=["Answers"])

TASK = "slag-endpoint"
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
    call: Ingest, request: Request, blow: BlowNumber, at: At = None
) -> Response:
    """Add a frame of the flame, taken at `at`, to its blow. Sending it again is harmless."""
    slot, taken = call.slot(TASK), call.time(at, "at")
    if not blow.strip() or not blow.isprintable():
        raise InputError(f"blow: {quoted(blow)} is blank, or has control characters", "blow")
    content = await read_body(request, MAX_BYTES)
    return reply(
        await run_in_threadpool(blows.take_frame, call.service, slot, blow.strip(), taken, content)
    )


@router.get("/slag-endpoint", response_model=Answer[SlagResult])
def get_slag_endpoint(call: Anyone) -> Response:
    """The answer to the latest frame. The ledger has the earlier ones."""
    return reply(blows.latest_answer(call.service, call.slot(TASK)))


@router.get(
    "/slag-endpoint/frame",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": _BINARY}}},
)
def get_slag_endpoint_frame(call: Anyone) -> Response:
    """A small upright copy of the latest frame. The header `Frame-Time` says when it was taken."""
    latest = blows.latest_picture(call.service, call.slot(TASK).unit)
    if latest is None:
        raise NotFoundError(f"no frame of {call.name} has been posted")
    headers = {"Frame-Time": iso(latest[0]), "Cache-Control": "no-store"}
    return Response(latest[1], headers=headers, media_type="image/jpeg")


@router.get("/slag-endpoint/blows", response_model=BlowsOut)
def get_slag_endpoint_blows(call: Anyone, start: From = None, to: At = None) -> Response:
    """The first 200 blows of that time, oldest first. A call shows here whatever frames follow."""
    first, last = call.span(start, to)
    if to is None:
        last += CLOCK_TOLERANCE  # by which a camera's clock may be ahead
    found = blows.blows_between(call.service, call.slot(TASK).unit, first, last)
    return reply({"blows": [blows.blow_row(*each) for each in found]})
