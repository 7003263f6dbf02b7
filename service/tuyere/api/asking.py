"""How a route gets a task's answer: from stored samples, or from a window that it was sent."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress

import orjson
import structlog
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.api.access import Call
from tuyere.api.bodies import DATA_BYTES, SMALL_BYTES, parsed, read_body, reply
from tuyere.api.schemas.requests import WindowIn
from tuyere.app import Service
from tuyere.inference.answering import Envelope, Posted
from tuyere.inference.batcher import Batcher
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError
from tuyere_models.data.samples import Samples, span
from tuyere_models.files.samples import column_samples
from tuyere_models.files.source import Reading

log = structlog.get_logger()

# The event loop reads a window of this size in milliseconds, however its times are spelled.
_FEW_TIMES, _FEW_TAGS = 600, 100
_BOOLEAN = re.compile(rb"e(?<=true|alse)")  # from its last letter, which few other bytes are


class Asking:
    """One for each application."""

    def __init__(self, service: Service) -> None:
        self._answering = service.answering
        self.stored = Batcher(self._stored)
        self.posted = Batcher(self._posted)

    async def _stored(self, asked: tuple[Slot, int | None], askers: list[None]) -> list[Envelope]:
        return [await run_in_threadpool(self._answering.stored, *asked, len(askers))] * len(askers)

    async def _posted(self, slot: Slot, windows: list[Posted]) -> Sequence[Envelope | None]:
        """None where a window must be answered alone: the fault of one must not fail the others."""
        try:
            return self._answering.answer_all(slot, windows)
        except Exception:
            log.exception("windows were not answered together", **slot._asdict())
            return [None] * len(windows)


async def stored_answer(call: Call, task: str, request: Request, at: str | None) -> Response:
    asking: Asking = request.app.state.asking
    asked = call.slot(task), None if at is None else call.time(at, "at")
    return reply(await asking.stored.ask(asked, None))


async def posted_answer(
    call: Call, task: str, shape: type[WindowIn], request: Request, at: str | None
) -> Response:
    slot, body = call.slot(task), await read_body(request, DATA_BYTES)
    answering, asking = call.service.answering, request.app.state.asking
    # The way to another thread and back would take longer than such an answer does.
    posted = answering.is_quick(slot) and _read_quickly(call, shape, body, at)
    if posted and (envelope := await asking.posted.ask(slot, posted)):
        return reply(envelope)

    def alone() -> Envelope:
        sent = parsed(shape, body)
        window = sent.window.samples(call.unit, Reading()) if sent.window else None
        return answering.answer(slot, *_posted(call, sent, window, at))

    return reply(await run_in_threadpool(alone))


def _read_quickly(call: Call, shape: type[WindowIn], body: bytes, at: str | None) -> Posted | None:
    """None unless it is a small window without a fault. The long way puts a fault into words.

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


def _posted(call: Call, sent: WindowIn, window: Samples | None, at: str | None) -> Posted:
    if window == {}:
        raise InputError("window: it holds no value", "window")
    time = span(window)[1] if window and at is None else call.time(at, "at")
    return Posted(time, window, sent.given())
