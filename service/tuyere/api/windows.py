"""Reads a window of samples from a request's body, and gets a task's answer for it."""

import re
import struct
from contextlib import suppress

import orjson
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.api.access import Call
from tuyere.api.bodies import DATA_BYTES, SMALL_BYTES, parsed, read_body, reply
from tuyere.api.schemas.requests import WindowIn
from tuyere.inference.answering import Answering, Envelope, PostedWindow
from tuyere_models.core.errors import InputError
from tuyere_models.data.samples import Samples, span
from tuyere_models.files.samples import column_samples
from tuyere_models.files.source import Reading

# The event loop reads a window of this size in milliseconds, however its times are spelled.
_FEW_TIMES, _FEW_TAGS = 600, 100
_BOOLEAN = re.compile(rb"e(?<=true|alse)")  # from its last letter, which few other bytes are


async def window_answer(
    call: Call,
    answering: Answering,
    task: str,
    shape: type[WindowIn],
    request: Request,
    at: str | None,
) -> Response:
    slot, body = call.slot(task), await read_body(request, DATA_BYTES)
    # A quick task answers in less time than it takes to go to another thread and back.
    posted = answering.is_quick(slot) and _read_quickly(call, shape, body, at)
    if posted and (envelope := await answering.ask_window(slot, posted)):
        return reply(envelope)

    def alone() -> Envelope:
        sent = parsed(shape, body)
        window = sent.window.samples(call.unit) if sent.window else None
        return answering.answer(slot, *_posted(call, sent, window, at))

    return reply(await run_in_threadpool(alone))


def _read_quickly(
    call: Call, shape: type[WindowIn], body: bytes, at: str | None
) -> PostedWindow | None:
    """None unless it is a small window without a fault. The full check then names the fault.

    Pydantic would take longer over the values than reading them does, so it sees all but those.
    `column_samples` refuses any that is no number, except for true and false.
    """
    if len(body) > SMALL_BYTES or _BOOLEAN.search(body):
        return None
    with suppress(InputError, ValueError, struct.error):
        match content := orjson.loads(body):
            case {"window": {"time": list(time), "values": dict(values)} as rest} if (
                len(time) <= _FEW_TIMES
                and len(values) <= _FEW_TAGS
                and all(isinstance(each, list) for each in values.values())
            ):
                sent = shape.model_validate(content | {"window": rest | {"values": {}}})
                quality = rest.get("quality") or {}
                window = column_samples(time, values, quality, call.unit, Reading())
                return _posted(call, sent, window, at)
    return None


def _posted(call: Call, sent: WindowIn, window: Samples | None, at: str | None) -> PostedWindow:
    if window == {}:
        raise InputError("window: it holds no value", "window")
    time = span(window)[1] if window and at is None else call.time(at, "at")
    return PostedWindow(time, window, sent.given())
