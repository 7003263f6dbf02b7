"""Requests are dispatched as FastAPI would do it from the same declarations."""

import random
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, Header, Request
from fastapi.exceptions import RequestValidationError
from fastapi.testclient import TestClient

from tests.forks import metric
from tuyere.api.middleware.problems import REFUSED, as_refusal, refusal
from tuyere.api.router import Router
from tuyere.core.roles import Role

VALUES = ["", "0", "1", "-1", "1.0", "99999", "true", "csv", "x" * 70, "2024-03-01", "health", "é"]
OTHER_PATHS = ["/docs", "/openapi.json", "/static-offline-docs/favicon.png", "/", "/v1/units/bf1"]
OTHER_PATHS += ["/static-offline-docs", "/static-offline-docs/none.js", "/v2/nothing"]


def dispatched_by_fastapi(app):
    async def refuse(request, error):
        if isinstance(error, RequestValidationError):
            *_, name = (first := error.errors()[0])["loc"]
            return refusal(request.scope, 422, f"{name}: {first['msg']}", name)
        return as_refusal(request.scope, error)

    app.exception_handlers = dict.fromkeys((*REFUSED, RequestValidationError), refuse)
    return app.build_middleware_stack()


def requests(api, draw):
    """Each documented operation, with sound and faulty methods, paths, queries and keys."""
    viewer = f"Bearer {api.service.keys.create('guest', Role.VIEWER)}"
    for path in OTHER_PATHS:
        yield "GET", path, [], {}
    for path, operations in api.app.openapi()["paths"].items():
        for method, operation in operations.items():
            names = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]
            sound = {"unit": "bf1", "task": "health", "name": "bf1.health", "version": "0" * 12}
            url = path.format(**sound, id=1)
            yield from ((each, url, [], {}) for each in (method, "HEAD", "PATCH"))
            yield method, f"{url}/", [("at", "1")], {}
            yield method, path.format(**dict.fromkeys([*sound, "id"], "x y")), [], {}
            for key in (viewer, "Basic a"):
                yield method, url, [(name, "x" * 70) for name in names], {"Authorization": key}
            for name in names * 4:
                yield method, url, [(name, each) for each in draw.sample(VALUES, 2)], {}


def test_every_route_replies_as_it_would_under_fastapi(worker):
    api = worker()
    asked = [each for each in requests(api, random.Random(0)) if each[1] != "/metrics"]

    def replies():
        for method, path, query, headers in asked:
            options = {"params": query, "headers": headers, "follow_redirects": False}
            reply = api.request(method, f"http://test{path}", **options)
            yield method, path, query, reply.status_code, dict(reply.headers), reply.content

    own = list(replies())
    api.app.middleware_stack = dispatched_by_fastapi(api.app)
    for reply, expected in zip(own, replies(), strict=True):
        assert reply == expected
    assert {reply[3] for reply in own} >= {200, 307, 401, 403, 404, 405, 422}


def test_a_request_is_counted_under_its_route_and_an_unknown_path_under_one_name(worker):
    api = worker()

    def counted():
        text = api.get("http://test/metrics").text
        return [metric(text, "requests_total", route=name) for name in ("get_health", "other")]

    health, other = counted()
    for path in ("/bf1/health", "/bf9/health", "/bf1/nothing"):
        api.get(path)
    assert counted() == [health + 2, other + 1]


def routed(function):
    app = FastAPI()
    app.get("/")(function)
    app.middleware_stack = Router(app)
    return TestClient(app)


def test_a_dependency_runs_once_for_each_request():
    calls = []

    def inner(request: Request):
        calls.append(request.method)
        return len(calls)

    async def outer(number: Annotated[int, Depends(inner)]):
        return -number

    async def route(a: Annotated[int, Depends(outer)], b: Annotated[int, Depends(inner)]):
        return [a, b]

    client = routed(route)
    assert [client.get("/").json() for _ in range(2)] == [[-1, 1], [-2, 2]]


def test_a_parameter_that_cannot_be_filled_in_stops_the_start():
    async def route(accept: Annotated[str, Header()]):
        pass

    with pytest.raises(TypeError, match="accept"), routed(route):
        pass
