"""Limits a worker's open requests and their bodies' total size. More are refused, not queued."""

from fastapi import HTTPException
from starlette.types import Scope

from tuyere_models.core.messages import Message

BUSY = Message("the service is busy; send the request again")

# Parsed, a body takes up to ten times its size.
MAX_BODY_BYTES = 80 << 20
# So that live samples get through beside uploads, smaller bodies are only counted as requests.
FREE_BYTES = 256 << 10
_HELD = "held_bytes"


class Capacity:
    """Only the event loop's thread may use it."""

    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._requests = self._bytes = 0

    def admit(self) -> bool:
        admitted = self._requests < self._max_requests
        self._requests += admitted
        return admitted

    def hold(self, scope: Scope, size: int) -> None:
        """Reserve `size` bytes in all for the request's body. For bodies above FREE_BYTES."""
        state = scope.setdefault("state", {})
        more = size - state.get(_HELD, 0)
        if more > 0:
            if self._bytes + more > MAX_BODY_BYTES:
                raise HTTPException(
                    429, "the service has too many large bodies in hand; send this one again"
                )
            self._bytes += more
            state[_HELD] = size

    def release(self, scope: Scope) -> None:
        self._requests -= 1
        self._bytes -= scope.get("state", {}).get(_HELD, 0)
