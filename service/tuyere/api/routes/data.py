"""Routes by which plant data comes in."""

from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, RootModel

from tuyere.api import parts
from tuyere.api.access import Call, Ingest, Writer
from tuyere.api.bodies import (
    DATA_BYTES,
    JsonReply,
    body_docs,
    is_json,
    parse_body,
    read_body,
    read_json,
)
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import NAMES, ROWS, Body, Int64, MatrixIn, SamplesIn, Text
from tuyere.ingest.delivery import Delivery
from tuyere.ingest.intake import Intake

router = APIRouter(tags=["Data"])


Row: TypeAlias = Annotated[dict[str, Int64 | float | Text | None], NAMES]


class ChargedIn(Body):
    time: str | None = None
    matrix: MatrixIn


class HeatsIn(RootModel[Annotated[list[Row], ROWS]], strict=True, allow_inf_nan=False):
    pass


class Receipt(Reply):
    received: int = Field(description="Values, heats or matrices")
    stored: int = Field(description="Those that were new or corrected")
    unmapped: list[str] = Field(description="Tags that are stored, but feed no signal")
    bad: dict[str, dict[str, int]] = Field(description="Values that count as missing, by cause")
    notes: list[str] = Field(description="Suspect units, and parts of a file that were not read")


@router.post(
    "/samples",
    response_model=Receipt,
    openapi_extra=body_docs(SamplesIn, examples.SAMPLES, examples.SAMPLES_CSV),
)
async def post_samples(call: Ingest, intake: parts.Intake, request: Request) -> Response:
    """Store samples, all or none. Resending is harmless, and a corrected value wins."""
    body = await read_body(request, DATA_BYTES)

    def deliver() -> dict[str, Any]:
        delivery = _delivery(call, intake)
        if not is_json(request, body):
            return delivery.file_of_samples(body)
        sent = parse_body(SamplesIn, body)
        return delivery.samples(sent.time, sent.values, sent.quality or {})

    return JsonReply(await run_in_threadpool(deliver))


@router.post(
    "/heats",
    response_model=Receipt,
    openapi_extra=body_docs(HeatsIn, examples.HEATS, examples.HEATS_CSV),
)
async def post_heats(call: Ingest, intake: parts.Intake, request: Request) -> Response:
    """Store finished heats with their measured temperature, all or none."""
    call.require(call.unit.has_heats, "heats")
    body = await read_body(request, DATA_BYTES)

    def deliver() -> dict[str, Any]:
        delivery = _delivery(call, intake)
        if not is_json(request, body):
            return delivery.file_of_heats(body)
        return delivery.heats(parse_body(HeatsIn, body).root)

    return JsonReply(await run_in_threadpool(deliver))


@router.post(
    "/matrices", response_model=Receipt, openapi_extra=body_docs(ChargedIn, examples.CHARGED)
)
async def post_matrix(call: Writer, intake: parts.Intake, request: Request) -> Response:
    """Record the matrix that is charged from `time` on. Position 1 is at the wall.

    Another matrix for the same time corrects the first, which stays on record.
    """
    call.require(call.unit.has_matrices, "charging matrix")
    sent = await read_json(request, ChargedIn)
    time, delivery = call.time(sent.time, "time"), _delivery(call, intake)
    return JsonReply(await run_in_threadpool(delivery.matrix, time, sent.matrix.matrix()))


def _delivery(call: Call, intake: Intake) -> Delivery:
    return Delivery(intake, call.name, call.unit, call.key.name, call.now())
