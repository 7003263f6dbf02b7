"""Routes by which plant data comes in."""

from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, RootModel

from tuyere.api.access import Call, Ingest, Writer
from tuyere.api.bodies import (
    DATA_BYTES,
    DATA_LIMITS,
    SMALL_BYTES,
    documented,
    is_json,
    parsed,
    read_body,
    reply,
)
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import NAMES, ROWS, Body, MatrixIn, SamplesIn, Text, Whole
from tuyere.storage.intake import store
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE
from tuyere_models.data.heats import HEAT
from tuyere_models.data.matrices import charged
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.heats import row_heats
from tuyere_models.files.source import Reading, Source
from tuyere_models.plant.arc_furnace import ArcFurnace

router = APIRouter(tags=["Data"])


Row: TypeAlias = Annotated[dict[str, Whole | float | Text | None], NAMES]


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
    openapi_extra=documented(SamplesIn, examples.SAMPLES, examples.SAMPLES_CSV),
)
async def post_samples(call: Ingest, request: Request) -> Response:
    """Store samples, all or none. Resending is harmless, and a corrected value wins."""
    body = await read_body(request, DATA_BYTES)
    return reply(await run_in_threadpool(_take_samples, call, body, is_json(request, body)))


@router.post(
    "/heats",
    response_model=Receipt,
    openapi_extra=documented(HeatsIn, examples.HEATS, examples.HEATS_CSV),
)
async def post_heats(call: Ingest, request: Request) -> Response:
    """Store finished heats with their measured temperature, all or none."""
    call.require("eaf", "heats")
    body = await read_body(request, DATA_BYTES)
    return reply(await run_in_threadpool(_take_heats, call, body, is_json(request, body)))


@router.post(
    "/matrices", response_model=Receipt, openapi_extra=documented(ChargedIn, examples.CHARGED)
)
async def post_matrix(call: Writer, request: Request) -> Response:
    """Record the matrix that is charged from `time` on. Position 1 is at the wall.

    Another matrix for the same time corrects the first, which stays on record.
    """
    call.require("blast_furnace", "charging matrix")
    posted, reading = parsed(ChargedIn, await read_body(request, SMALL_BYTES)), _reading(call)
    time = call.time(posted.time, "time")
    if time > reading.latest:
        raise InputError("time: it is more than five minutes ahead of the clock", "time")
    batch = Batch(events=[charged(time, posted.matrix.matrix())])
    return reply(await run_in_threadpool(_stored, call, batch, reading))


def _take_samples(call: Call, body: bytes, as_json: bool) -> dict[str, Any]:
    reading = _reading(call)
    if as_json:
        batch = Batch(parsed(SamplesIn, body).samples(call.unit, reading))
    else:
        batch = _file(call, body, reading)
    if any(event.kind == HEAT for event in batch.events):
        raise InputError("the file is a table of heats: post it to /heats")
    return _stored(call, batch, reading)


def _take_heats(call: Call, body: bytes, as_json: bool) -> dict[str, Any]:
    reading = _reading(call)
    if as_json:
        batch = Batch(
            events=row_heats(parsed(HeatsIn, body).root, ArcFurnace.of(call.unit), reading)
        )
    else:
        batch = _file(call, body, reading)
    if batch.samples:
        raise InputError("a table in the file has no column for the heat or its tap_temperature")
    return _stored(call, batch, reading)


def _reading(call: Call) -> Reading:
    return Reading(limits=DATA_LIMITS, latest=call.now() + CLOCK_TOLERANCE, whole=True)


def _file(call: Call, body: bytes, reading: Reading) -> Batch:
    return Batch.of_all(read_batches([Source.of_bytes("the file", body)], call.unit, reading))


def _stored(call: Call, batch: Batch, reading: Reading) -> dict[str, Any]:
    news = Batch(call.service.samples.unseen(call.name, batch.samples), batch.events)
    survey = DataSummary(call.unit)
    survey.add(batch)
    return {
        "received": count(batch.samples) + len(batch.events),
        "stored": store(call.service.database, call.name, news, call.now(), call.key.name),
        "unmapped": survey.unmapped(reading),
        "bad": survey.bad,
        "notes": survey.suspect_units() + reading.notes,
    }
