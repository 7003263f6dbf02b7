"""A thread that repeats one piece of work."""

import threading
import time
from collections.abc import Callable

import structlog

log = structlog.get_logger()

_STOP_SECONDS = 5  # work that is stuck must not keep the process alive


class Timer:
    def __init__(
        self,
        name: str,
        seconds: float,
        work: Callable[[], object],
        at_stop: Callable[[], object] | None = None,
    ) -> None:
        self.name, self._seconds, self._work, self._at_stop = name, seconds, work, at_stop
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._succeeded, self._failing = time.monotonic(), False

    def start(self) -> None:
        self._succeeded = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_STOP_SECONDS)

    def has_succeeded(self, within_seconds: float) -> bool:
        return self._thread.is_alive() and time.monotonic() - self._succeeded < within_seconds

    def _repeat(self) -> None:
        while not self._stopping.wait(self._seconds):
            self._run(self._work)
        if self._at_stop:
            self._run(self._at_stop)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception:
            if not self._failing:  # one line for an outage, not two a second
                log.exception("background work failed, and is being retried", work=self.name)
            self._failing = True
        else:
            self._succeeded, self._failing = time.monotonic(), False
