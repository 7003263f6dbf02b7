"""Routes by which plant data comes in."""

from functools import partial

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Call, Ingest, Writer
from tuyere.api.bodies import (
    DATA_BYTES,
    JsonReply,
    body_docs,
    is_json,
    read_body,
    read_json,
)
from tuyere.api.readers import is_small, off_loop, read_heats, read_samples
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import Body, HeatsIn, MatrixIn, PostedSamplesIn
from tuyere.ingest.delivery import Delivered, Delivery
from tuyere.ingest.intake import Intake

router = APIRouter(tags=["Data"])


class ChargedIn(Body):
    time: str | None = None
    matrix: MatrixIn


class LeftOut(Reply):
    cause: str
    count: int = Field(description="Of rows, cells or tags")
    first: str = Field(description="Where the first of them is, and what it holds")


class Receipt(Reply):
    received: int = Field(description="Values, heats or matrices")
    stored: int = Field(description="Those that were new or corrected")
    replaced: int = Field(description="Values that took the place of another, which is kept")
    unmapped: list[str] = Field(description="Tags that are stored, but feed no signal")
    bad: dict[str, dict[str, int]] = Field(description="Values that count as missing, by cause")
    left_out: list[LeftOut] = Field(description="What was not stored, and why")
    notes: list[str] = Field(
        description="Suspect units, clocks and heat numbers; parts of a file that were not read"
    )


@router.post(
    "/samples",
    response_model=Receipt,
    openapi_extra=body_docs(PostedSamplesIn, examples.SAMPLES, examples.SAMPLES_CSV),
)
async def post_samples(call: Ingest, intake: parts.Intake, request: Request) -> Response:
    """Store the samples that can be used. Resending is harmless, and a corrected value wins."""
    body = await read_body(request, DATA_BYTES)
    delivery = Delivery(call.unit, call.now())
    if not is_json(request, body):
        delivered = await off_loop(delivery.file_of_samples, body)
    elif is_small(body):
        delivered = read_samples(delivery, body)
    else:
        delivered = await off_loop(partial(read_samples, delivery), body)
    return await _store(call, intake, delivered)


@router.post(
    "/heats",
    response_model=Receipt,
    openapi_extra=body_docs(HeatsIn, examples.HEATS, examples.HEATS_CSV),
)
async def post_heats(call: Ingest, intake: parts.Intake, request: Request) -> Response:
    """Store finished heats with their measured temperature."""
    call.require(call.unit.has_heats, "heats")
    body = await read_body(request, DATA_BYTES)
    delivery = Delivery(call.unit, call.now())
    read = partial(read_heats, delivery) if is_json(request, body) else delivery.file_of_heats
    return await _store(call, intake, await off_loop(read, body))


@router.post(
    "/matrices", response_model=Receipt, openapi_extra=body_docs(ChargedIn, examples.CHARGED)
)
async def post_matrix(call: Writer, intake: parts.Intake, request: Request) -> Response:
    """Record the matrix that is charged from `time` on. Its form is that of the unit's chute.

    Another matrix for the same time corrects the first, which stays on record.
    """
    call.require(call.unit.has_matrices, "charging matrix")
    sent = await read_json(request, ChargedIn)
    time, delivery = call.time(sent.time, "time"), Delivery(call.unit, call.now())
    return await _store(call, intake, delivery.matrix(time, sent.matrix))


async def _store(call: Call, intake: Intake, delivered: Delivered) -> Response:
    stored = await intake.store_together(call.name, delivered.batch, call.key.name)
    return JsonReply(delivered.receipt(stored))
