"""Reads a request's header, in a fraction of the time that Starlette's `Headers` takes."""

from starlette.types import Scope


def header(scope: Scope, name: bytes) -> bytes | None:
    """The first of that name, which must be in lower case."""
    headers: list[tuple[bytes, bytes]] = scope["headers"]
    for own, value in headers:
        if own == name:
            return value
    return None
