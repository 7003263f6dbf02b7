"""How a route gets a task's answer: from stored samples, or from a window that it was sent."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.answering import Envelope, Posted
from tuyere.api.access import Call
from tuyere.api.bodies import DATA_BYTES, parsed, read_body, reply
from tuyere.api.load import FREE_BYTES
from tuyere.api.requests import WindowIn
from tuyere.api.together import Together
from tuyere.service import Service
from tuyere.storage.models import Slot
from tuyere_models.errors import InputError
from tuyere_models.reading.source import Reading
from tuyere_models.samples import span


class Asking:
    """One for each application."""

    def __init__(self, service: Service) -> None:
        self._answering = service.answering
        self.stored = Together(self._stored)
        self.posted = Together(self._posted)

    async def _stored(self, asked: tuple[Slot, int | None], askers: list[None]) -> list[Envelope]:
        return [await run_in_threadpool(self._answering.stored, *asked, len(askers))] * len(askers)

    async def _posted(self, slot: Slot, windows: list[Posted]) -> list[Envelope]:
        return self._answering.answer_all(slot, windows)


async def stored_answer(call: Call, task: str, request: Request, at: str | None) -> Response:
    asking: Asking = request.app.state.asking
    asked = call.slot(task), None if at is None else call.time(at, "at")
    return reply(await asking.stored.ask(asked, None))


async def posted_answer(
    call: Call, task: str, shape: type[WindowIn], request: Request, at: str | None
) -> Response:
    slot, body = call.slot(task), await read_body(request, DATA_BYTES)
    answering, asking = call.service.answering, request.app.state.asking
    if len(body) > FREE_BYTES:
        posted = await run_in_threadpool(_read, call, shape, body, at)
    else:
        posted = _read(call, shape, body, at)
        # The way to another thread and back would take longer than such an answer does.
        if posted.window and answering.is_quick(slot):
            return reply(await asking.posted.ask(slot, posted))
    return reply(await run_in_threadpool(answering.answer, slot, *posted))


def _read(call: Call, shape: type[WindowIn], body: bytes, at: str | None) -> Posted:
    sent = parsed(shape, body)
    if not sent.window:
        return Posted(call.time(at, "at"), None, sent.given())
    if not (window := sent.window.samples(call.unit, Reading())):
        raise InputError("window: it holds no value", "window")
    return Posted(span(window)[1] if at is None else call.time(at, "at"), window, sent.given())
