"""Routes that answer the tasks, and the ledger of what they said."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.answering import Envelope
from tuyere.api import examples
from tuyere.api.access import Anyone, Call
from tuyere.api.bodies import DATA_BYTES, SMALL_BYTES, documented, parsed, read_body, reply
from tuyere.api.replies import (
    Answer,
    ForecastResult,
    HealthResult,
    LedgerOut,
    SiliconResult,
    TapTemperatureResult,
)
from tuyere.api.requests import At, From, HeatIn, WhatIfIn, WindowIn
from tuyere_models.errors import InputError
from tuyere_models.reading.heats import heat_key
from tuyere_models.reading.source import Reading
from tuyere_models.samples import span
from tuyere_models.text import fold
from tuyere_models.times import iso

router = APIRouter(tags=["Answers"])

TaskName = Annotated[str, Path(examples=["silicon", "tap-temperature"])]


@router.get("/health", response_model=Answer[HealthResult])
def get_health(call: Anyone, at: At = None) -> Response:
    """The furnace's grade at `at`, from 9, excellent, to 1, a fault, from stored samples."""
    return reply(call.service.answering.answer(call.slot("health"), call.time(at, "at")))


@router.post(
    "/health",
    response_model=Answer[HealthResult],
    openapi_extra=documented(WindowIn, examples.MINUTES),
)
async def post_health(call: Anyone, request: Request, at: At = None) -> Response:
    """The same from a posted window, as of its last sample. Nothing is stored."""
    return await _posted(call, "health", WindowIn, request, at)


@router.get("/forecast", response_model=Answer[ForecastResult])
def get_forecast(call: Anyone, at: At = None) -> Response:
    """Five signals over the four hours after `at`, if the present charging matrix stays."""
    return reply(call.service.answering.answer(call.slot("forecast"), call.time(at, "at")))


@router.post(
    "/forecast",
    response_model=Answer[ForecastResult],
    openapi_extra=documented(WhatIfIn, examples.WHAT_IF),
)
async def post_forecast(call: Anyone, request: Request, at: At = None) -> Response:
    """The same from a posted window, under another matrix, or both. Nothing is stored."""
    return await _posted(call, "forecast", WhatIfIn, request, at)


@router.get("/silicon", response_model=Answer[SiliconResult])
def get_silicon(call: Anyone, at: At = None) -> Response:
    """Mean hot-metal silicon in each of the two cast periods after `at`, from stored samples."""
    return reply(call.service.answering.answer(call.slot("silicon"), call.time(at, "at")))


@router.post(
    "/silicon",
    response_model=Answer[SiliconResult],
    openapi_extra=documented(WindowIn, examples.CASTS),
)
async def post_silicon(call: Anyone, request: Request, at: At = None) -> Response:
    """The same from a posted window, as of its last sample. Nothing is stored."""
    return await _posted(call, "silicon", WindowIn, request, at)


@router.post(
    "/tap-temperature",
    response_model=Answer[TapTemperatureResult],
    openapi_extra=documented(HeatIn, examples.HEAT),
)
async def post_tap_temperature(call: Anyone, request: Request) -> Response:
    """A heat's temperature at tapping, in °C. Inputs may be null or left out."""
    slot = call.slot("tap-temperature")
    heat = parsed(HeatIn, await read_body(request, SMALL_BYTES))
    given = {fold(name): value for name, value in heat.inputs.items()}
    at, answer = call.time(heat.time, "time"), call.service.answering.answer
    return reply(
        await run_in_threadpool(answer, slot, at, given=given, subject=heat_key(heat.heat))
    )


@router.get("/ledger/{task}", response_model=LedgerOut)
def get_ledger(
    call: Anyone,
    task: TaskName,
    start: From = None,
    to: At = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 2000,
) -> Response:
    """What the live model said at the time, oldest first."""
    entries = call.service.ledger.entries(call.slot(task), *call.span(start, to), limit)
    rows = [
        {
            "recorded": iso(e.recorded),
            "subject": e.subject,
            "backfill": e.backfill,
            "answer": e.answer,
        }
        for e in entries
    ]
    return reply({"entries": rows})


async def _posted(
    call: Call, task: str, shape: type[WindowIn], request: Request, at: str | None
) -> Response:
    slot, body = call.slot(task), await read_body(request, DATA_BYTES)

    def answer() -> Envelope:
        posted, time, window = parsed(shape, body), call.time(at, "at"), None
        if posted.window:
            window = posted.window.samples(call.unit, Reading())
            if not window:
                raise InputError("window: it holds no value", "window")
            time = time if at else span(window)[1]
        return call.service.answering.answer(slot, time, window, posted.given())

    return reply(await run_in_threadpool(answer))
