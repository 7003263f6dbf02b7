"""A short cut past FastAPI's routing, for the routes that machines call all day.

FastAPI takes longer to find such a route and fill in its parameters than the route takes to
answer. This calls the same function with the same dependencies, and passes other requests on.
"""

import inspect
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias, TypeVar

from fastapi import Request, params
from starlette.types import ASGIApp, Receive, Scope, Send

from tuyere.api.middleware.problems import REFUSED, as_refusal

Route = TypeVar("Route", bound=Callable[..., Awaitable[Any]])
# Is given the request, and the name of the unit or model in its path.
Getter: TypeAlias = Callable[[Request, str], Awaitable[Any]]

_PATH = re.compile(r"/(v1/units|v2/models)/([^/]+)/([\w-]+)")
ROUTES: dict[tuple[str, str, str], tuple[str, Getter]] = {}  # each with its name


def shortcut(method: str, ending: str, start: str = "v1/units") -> Callable[[Route], Route]:
    """Marks the async route at /START/{name}/ENDING. Its query parameters must be optional text."""

    def add(route: Route) -> Route:
        ROUTES[method, start, ending] = route.__name__, _with_arguments(route)
        return route

    return add


def _with_arguments(function: Callable[..., Awaitable[Any]]) -> Getter:
    getters = [_argument(each) for each in inspect.signature(function).parameters.values()]

    async def call(request: Request, name: str) -> Any:
        return await function(*[await get(request, name) for get in getters])

    return call


def _argument(parameter: inspect.Parameter) -> Getter:
    [source] = getattr(parameter.annotation, "__metadata__", [parameter.annotation])
    if isinstance(source, params.Depends) and source.dependency:
        return _with_arguments(source.dependency)
    if not (source is Request or isinstance(source, params.Path | params.Query)):
        raise TypeError(f"a short cut cannot fill in the parameter {parameter}")
    is_path = isinstance(source, params.Path)

    async def get(request: Request, name: str) -> Any:
        if source is Request:
            return request
        if is_path:
            return name
        return request.query_params.get(parameter.name) if request.scope["query_string"] else None

    return get


class Shortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope["type"] == "http" and _PATH.fullmatch(scope["path"])
        if not found or not (route := ROUTES.get((scope["method"], found[1], found[3]))):
            await self._app(scope, receive, send)
            return
        (scope["route_name"], call), request = route, Request(scope, receive)
        try:
            response = await call(request, found[2])
        except REFUSED as error:
            response = await as_refusal(request, error)
        await response(scope, receive, send)
