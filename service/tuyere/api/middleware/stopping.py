"""Delays a stop, so that no request is lost that a proxy must not send twice.

A proxy cannot tell a request that met a closing socket from one that was carried out. So it first
asks the replica to stay, and a replica that agrees puts SIGTERM off for a moment.
"""

import asyncio
import os
import signal
import threading
import time

from tuyere.core.errors import NotReadyError

STAY_SECONDS = 2


class Stopping:
    """Only the event loop's thread may use it."""

    def __init__(self) -> None:
        self._has_begun, self._stays_until = False, 0.0

    def stay(self) -> None:
        if self._has_begun:
            raise NotReadyError("this server is stopping")
        self._stays_until = time.monotonic() + STAY_SECONDS

    def delay_sigterm(self) -> None:
        """Call it once the server has put its own handler in place."""
        stop, loop = signal.getsignal(signal.SIGTERM), asyncio.get_running_loop()
        if not callable(stop) or threading.current_thread() is not threading.main_thread():
            return

        def begin() -> None:
            self._has_begun = True
            # Workers share a socket, so each must keep the promise that another may have given.
            shared = os.environ.get("WEB_CONCURRENCY", "1") != "1"
            wait = STAY_SECONDS if shared else self._stays_until - time.monotonic()
            loop.call_later(max(wait, 0), stop, signal.SIGTERM, None)

        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(begin))
