"""The two routes of any task that answers from a window of samples: stored, or posted."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import DATA_BYTES, JsonReply, body_docs, read_body
from tuyere.api.readers import is_small, off_loop, read_window
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At, WindowIn
from tuyere.inference.answering import PostedWindow
from tuyere_models.data.samples import span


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
        read, small = partial(read_window, body, call.unit), is_small(content)
        window, given = read(content) if small else await off_loop(read, content)
        time = span(window)[1] if window and at is None else call.time(at, "at")
        posted = PostedWindow(time, window, given)
        # A quick task answers in less time than it takes to go to another thread and back.
        is_quick = small and window and answering.is_quick(slot)
        if is_quick and (envelope := await answering.ask_window(slot, posted)):
            return JsonReply(envelope)
        return JsonReply(await run_in_threadpool(answering.answer, slot, *posted))

    def add(route: Callable[..., Awaitable[Response]], **docs: Any) -> None:
        method = route.__name__.upper()
        route.__name__ += "_" + task.replace("-", "_")  # as the API docs and the metrics show it
        shape = Answer[result]  # type: ignore[valid-type]
        router.add_api_route(f"/{task}", route, methods=[method], response_model=shape, **docs)

    add(get, description=about)
    add(
        post, description=f"{about_post} Nothing is stored.", openapi_extra=body_docs(body, example)
    )
