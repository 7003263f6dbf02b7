"""Replies in the language that the request asks for."""

from typing import Any

import orjson
from fastapi import Response
from starlette.types import Receive, Scope, Send

from tuyere.core.language import in_chinese
from tuyere_models.core.messages import json_with


def wants_chinese(scope: Scope) -> bool:
    for name, value in scope["headers"]:
        if name == b"accept-language" and value[:2].lower() == b"zh":
            return True
    return False


class JsonReply(Response):
    """It is written in English at once, and again when it is sent to a reader of Chinese."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        self._content = content
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if wants_chinese(scope):
            self.body = json_with(self._content, in_chinese)
            self.headers["content-length"] = str(len(self.body))
        await super().__call__(scope, receive, send)
