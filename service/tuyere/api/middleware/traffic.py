"""Admits or refuses each request by the worker's capacity, and then counts and logs it.

The log's line names the key, and holds no header, query or body.
"""

import asyncio
import os
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tuyere.api.middleware.capacity import BUSY, Capacity
from tuyere.api.middleware.problems import refusal
from tuyere.core import metrics
from tuyere.core.logs import log_request

# An overloaded worker is still alive, and must be able to say how it is doing.
_PROBES = frozenset({"/healthz", "/readyz", "/v2/health/live", "/v2/health/ready", "/metrics"})


class Traffic:
    def __init__(self, app: ASGIApp, capacity: Capacity) -> None:
        self._app, self._capacity = app, capacity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        admitted = self._capacity.admit()
        try:
            if admitted:
                # Requests that came together are all counted before the first is worked on.
                # Otherwise a queue could grow unseen in the event loop.
                await asyncio.sleep(0)
                await self._app(scope, receive, watched)
            else:
                await refusal(scope, 429, BUSY)(scope, receive, watched)
        finally:
            if admitted:
                self._capacity.release(scope)
            _report(scope, status, time.perf_counter() - started)


def _report(scope: Scope, status: int, seconds: float) -> None:
    route = scope.get("route_name", "other")
    metrics.REQUESTS(route, status).inc()
    metrics.LATENCY(route).observe(seconds)
    log_request(
        method=scope["method"],
        path=scope["path"][:200],
        status=status,
        ms=round(1000 * seconds, 1),
        key=scope.get("key_name"),
        pid=os.getpid(),
    )
