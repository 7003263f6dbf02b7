"""How uvicorn is set up, for `tuyere serve` and the demo."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _CorkedTransport:
    """Joins what is written until `flush`, or at the latest until the event loop's next round."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop = transport, asyncio.get_running_loop()
        self._held: list[bytes] = []
        self.is_closing = transport.is_closing  # called too often to go through `__getattr__`

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._held:
            self._loop.call_soon(self.flush)
        self._held.append(data)

    def flush(self) -> None:
        if self._held:
            held, self._held = self._held, []
            if not self.is_closing():
                self._transport.writelines(held)

    def close(self) -> None:
        self.flush()
        self._transport.close()


class _Protocol(HttpToolsProtocol):
    """Sends a reply's headers and body in one packet, where uvicorn would send two.

    With other requests in hand, the replies go out together when the event loop's round ends.
    That saves a tenth of a small request's processor time. It also tells `read_body` when
    there is nothing left to wait for.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._corked = _CorkedTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._corked))

    def on_message_complete(self) -> None:
        self.scope["body_has_arrived"] = True  # type: ignore[typeddict-unknown-key]
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if len(self.tasks) <= 1:
            self._corked.flush()
        super().on_response_complete()


SERVER_OPTIONS: dict[str, Any] = {
    "http": _Protocol,
    # Longer than the interval of a control system that posts every ten minutes on one connection.
    "timeout_keep_alive": 630,
    "timeout_graceful_shutdown": 30,
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "ws": "none",
}
