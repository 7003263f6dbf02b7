"""Replies with their sentences in Chinese, for a request whose `Accept-Language` begins so."""

from typing import Any

import orjson
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tuyere.api.language import wants_chinese
from tuyere.core.language import in_chinese

# The fields that hold words for people. No code, signal's name or user's note is among them.
_SENTENCES = frozenset(
    {"message", "reasons", "detail", "objection", "overrode", "naive", "target", "measure"}
)


class Translation:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope.get("path", "").startswith("/v1/") and wants_chinese(scope)):
            await self._app(scope, receive, send)
            return
        held: list[Message] = []

        async def translating(message: Message) -> None:
            """A JSON reply's body comes in one message."""
            if held:
                body, start = _translated_json(message["body"]), held.pop()
                MutableHeaders(scope=start)["content-length"] = str(len(body))
                await send(start)
                await send(message | {"body": body})  # type: ignore[operator]
            elif "json" in MutableHeaders(raw=message.get("headers", [])).get("content-type", ""):
                held.append(message)
            else:
                await send(message)

        await self._app(scope, receive, translating)


def _translated_json(body: bytes) -> bytes:
    if not any(f'"{name}"'.encode() in body for name in _SENTENCES):
        return body
    return orjson.dumps(_translated(orjson.loads(body)))


def _translated(content: Any, is_sentence: bool = False) -> Any:
    if isinstance(content, dict):
        return {name: _translated(each, name in _SENTENCES) for name, each in content.items()}
    if isinstance(content, list) and (is_sentence or (content and isinstance(content[0], dict))):
        return [_translated(each, is_sentence) for each in content]
    return in_chinese(content) if is_sentence and isinstance(content, str) else content
