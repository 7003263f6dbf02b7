"""Finds each request's route, calls it, and sends its reply or the refusal.

Routes are declared with FastAPI, which also writes the OpenAPI document from them. This takes the
place of its middleware and dispatch, which cost several times what the busiest routes do.
"""

import re
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts
from pydantic import TypeAdapter
from starlette.datastructures import URL
from starlette.types import ASGIApp, Receive, Scope, Send

from tuyere.api.endpoint import Endpoint
from tuyere.api.middleware.problems import REFUSED, as_refusal

Handler: TypeAlias = Callable[[Request], Awaitable[ASGIApp]]

_ANY = "/"  # stands for a path's last part where that is a parameter; no real part holds a slash


class _Route(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    methods: list[str]
    handler: Handler


class Router:
    """The first route that fits answers. Routes may be added until the application starts."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app

    @cached_property
    def _by_ending(self) -> dict[str, list[_Route]]:
        """The routes that a path can fit, by its last part."""
        routes = [(_ending(each), _route(each)) for each in iter_route_contexts(self._app.routes)]
        return {
            ending: [route for own, route in routes if own in (ending, _ANY)]
            for ending in {_ANY, *dict(routes)}
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            assert self._by_ending  # so that a route that cannot be called stops the start
            await self._app.router.lifespan(scope, receive, send)
            return
        try:
            reply = await self._handler(scope)(Request(scope, receive))
            await reply(scope, receive, send)
        except Exception as error:
            await as_refusal(scope, error)(scope, receive, send)
            if not isinstance(error, REFUSED):
                raise  # for the server to log

    def _candidates(self, path: str) -> list[_Route]:
        return self._by_ending.get(path.rpartition("/")[2]) or self._by_ending[_ANY]

    def _handler(self, scope: Scope) -> Handler:
        path, of_other_method = scope["path"], None
        for route in self._candidates(path):
            if found := route.pattern.match(path):
                if scope["method"] in route.methods:
                    scope["route_name"], scope["path_params"] = route.name, found.groupdict()
                    return route.handler
                of_other_method = of_other_method or route
        if of_other_method:
            scope["route_name"] = of_other_method.name
            raise HTTPException(405, headers={"Allow": ", ".join(of_other_method.methods)})
        other = _with_other_slash(path)
        if any(route.pattern.match(other) for route in self._candidates(other)):
            return _redirect
        raise HTTPException(404)


def _with_other_slash(path: str) -> str:
    return path.rstrip("/") if path.endswith("/") else f"{path}/"


async def _redirect(request: Request) -> Response:
    return RedirectResponse(
        URL(scope={**request.scope, "path": _with_other_slash(request.scope["path"])})
    )


def _ending(declared: RouteContext) -> str:
    last = (declared.path_format or "").rpartition("/")[2]
    return _ANY if "{" in last else last


def _route(declared: RouteContext) -> _Route:
    methods = set(declared.methods or ["GET"])  # a folder of files states none
    if "GET" in methods:
        methods.add("HEAD")  # the server leaves the body out
    make = _function_handler if isinstance(declared.original_route, APIRoute) else _asgi_handler
    return _Route(declared.name or "other", declared.path_regex, sorted(methods), make(declared))


def _function_handler(declared: RouteContext) -> Handler:
    assert declared.endpoint
    endpoint = Endpoint(declared.endpoint, declared.dependencies, list(declared.param_convertors))
    shape: TypeAdapter[Any] = TypeAdapter(declared.response_model or Any)
    status = declared.status_code or 200

    async def handle(request: Request) -> Response:
        result = await endpoint(request)
        if isinstance(result, Response):
            return result
        content = shape.dump_json(shape.validate_python(result), by_alias=True)
        return Response(content, status, media_type="application/json")

    return handle


def _asgi_handler(declared: RouteContext) -> Handler:
    """For the OpenAPI document and the files of /docs, which are applications of their own."""
    route = declared.original_route

    async def handle(request: Request) -> ASGIApp:
        request.scope.update(route.matches(request.scope)[1])
        return route.handle

    return handle
