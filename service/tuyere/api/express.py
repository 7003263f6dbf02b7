"""A short cut to the routes that machines call all day.

FastAPI takes longer to find such a route and fill in its parameters than the route takes to
answer. This calls the same functions with the same checks, and passes all other requests on.
"""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tuyere.api import access
from tuyere.api.middleware.problems import REFUSED, as_refusal
from tuyere.api.routes.data import post_samples
from tuyere.api.routes.tasks.health import get_health, post_health
from tuyere.api.v2.routes import infer

_PATH = re.compile(r"/(?:v1/units|(v2)/models)/([^/]+)/(\w+)")


async def _get_health(request: Request, unit: str) -> Response:
    return await get_health(await access.anyone(request, unit), request, _at(request))


async def _post_health(request: Request, unit: str) -> Response:
    return await post_health(await access.anyone(request, unit), request, _at(request))


async def _post_samples(request: Request, unit: str) -> Response:
    return await post_samples(await access.ingest(request, unit), request)


async def _infer(request: Request, name: str) -> Response:
    await access.authenticated(request)
    return await infer(request, name)


def _at(request: Request) -> str | None:
    return request.query_params.get("at") if request.scope["query_string"] else None


ROUTES: dict[tuple[str, str | None, str], Callable[[Request, str], Awaitable[Response]]] = {
    ("GET", None, "health"): _get_health,
    ("POST", None, "health"): _post_health,
    ("POST", None, "samples"): _post_samples,
    ("POST", "v2", "infer"): _infer,
}


class Express:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope["type"] == "http" and _PATH.fullmatch(scope["path"])
        if not found or not (route := ROUTES.get((scope["method"], found[1], found[3]))):
            await self._app(scope, receive, send)
            return
        scope["route_name"], request = route.__name__[1:], Request(scope, receive)
        try:
            response = await route(request, found[2])
        except REFUSED as error:
            response = await as_refusal(request, error)
        await response(scope, receive, send)
