"""Answering from a window that the request brings, in place of stored samples."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.answering import Envelope
from tuyere.api.access import Call
from tuyere.api.bodies import DATA_BYTES, parsed, read_body, reply
from tuyere.api.requests import WindowIn
from tuyere_models.errors import InputError
from tuyere_models.reading.source import Reading
from tuyere_models.samples import span


async def posted_answer(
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
