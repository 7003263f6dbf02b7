"""Work that a worker repeats in the background."""

import threading
import time
from collections.abc import Callable

import structlog

log = structlog.get_logger()

_LAST_TURN_SECONDS = 5  # at shutdown; work that is stuck must not keep the process alive


class Timer:
    def __init__(
        self, name: str, work: Callable[[], object], seconds: float, finishes: bool = False
    ) -> None:
        """One that `finishes` does its work once more when it is stopped."""
        self.name, self._work, self._seconds, self._finishes = name, work, seconds, finishes
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._succeeded, self._failing = time.monotonic(), False

    def start(self) -> None:
        self._succeeded = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_LAST_TURN_SECONDS)

    def is_working(self, within_seconds: float) -> bool:
        return self._thread.is_alive() and time.monotonic() - self._succeeded < within_seconds

    def _repeat(self) -> None:
        while not self._stopping.wait(self._seconds):
            self._turn()
        if self._finishes:
            self._turn()

    def _turn(self) -> None:
        try:
            self._work()
        except Exception:
            if not self._failing:  # one line for an outage, not two a second
                log.exception("background work failed, and is being retried", work=self.name)
            self._failing = True
        else:
            self._succeeded, self._failing = time.monotonic(), False
