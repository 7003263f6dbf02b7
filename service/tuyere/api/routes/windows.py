"""The two routes of any task that answers from a window of samples: stored, or posted."""

import re
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.api import parts
from tuyere.api.access import Anyone, Call
from tuyere.api.bodies import DATA_BYTES, SMALL_BYTES, JsonReply, body_docs, parse_body, read_body
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At, WindowIn
from tuyere.inference.answering import Envelope, PostedWindow
from tuyere_models.core.errors import InputError
from tuyere_models.data.samples import Samples, span
from tuyere_models.files.samples import column_samples
from tuyere_models.files.source import Reading

# The event loop reads a window of this size in milliseconds, however its times are spelled.
_FEW_TIMES, _FEW_TAGS = 600, 100
_BOOLEAN = re.compile(rb"e(?<=true|alse)")  # from its last letter, which few other bytes are


def add_answer_routes(
    router: APIRouter,
    task: str,
    result: type[Reply],
    about: str,
    example: Any,
    body: type[WindowIn] = WindowIn,
    about_post: str = "The same from a posted window, as of its last sample.",
) -> None:
    """Adds GET /TASK, which answers from stored samples, and POST /TASK, from a posted window."""

    async def get(call: Anyone, answering: parts.Answering, at: At = None) -> Response:
        return JsonReply(await answering.ask_stored(call.slot(task), call.time_if_given(at, "at")))

    async def post(
        call: Anyone, answering: parts.Answering, request: Request, at: At = None
    ) -> Response:
        slot, content = call.slot(task), await read_body(request, DATA_BYTES)
        # A quick task answers in less time than it takes to go to another thread and back.
        posted = answering.is_quick(slot) and _read_quickly(call, body, content, at)
        if posted and (envelope := await answering.ask_window(slot, posted)):
            return JsonReply(envelope)

        def alone() -> Envelope:
            sent = parse_body(body, content)
            window = sent.window.samples(call.unit) if sent.window else None
            return answering.answer(slot, *_posted(call, sent, window, at))

        return JsonReply(await run_in_threadpool(alone))

    def add(route: Callable[..., Awaitable[Response]], **docs: Any) -> None:
        method = route.__name__.upper()
        route.__name__ += "_" + task.replace("-", "_")  # as the API docs and the metrics show it
        shape = Answer[result]  # type: ignore[valid-type]
        router.add_api_route(f"/{task}", route, methods=[method], response_model=shape, **docs)

    add(get, description=about)
    add(
        post, description=f"{about_post} Nothing is stored.", openapi_extra=body_docs(body, example)
    )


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
