"""Work that a worker repeats in the background."""

import threading
import time
from collections.abc import Callable

import structlog

log = structlog.get_logger()


class Timer:
    def __init__(self, name: str, work: Callable[[], object], seconds: float) -> None:
        self.name, self._work, self._seconds = name, work, seconds
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._succeeded = time.monotonic()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def is_working(self, within_seconds: float) -> bool:
        return self._thread.is_alive() and time.monotonic() - self._succeeded < within_seconds

    def _repeat(self) -> None:
        failing = False
        while not self._stopping.wait(self._seconds):
            try:
                self._work()
            except Exception:
                if not failing:  # one line for an outage, not two a second
                    log.exception("background work failed, and is being retried", work=self.name)
                failing = True
            else:
                self._succeeded, failing = time.monotonic(), False
