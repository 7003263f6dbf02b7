"""A thread that repeats one piece of work."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import structlog

log = structlog.get_logger()

_STOP_SECONDS = 5  # work that is stuck must not keep the process alive


@dataclass
class Timer:
    name: str
    seconds: float
    work: Callable[..., object]
    vital: bool = False  # a worker is ready only while these succeed
    at_stop: Callable[[], object] | None = None

    def __post_init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=self.name, daemon=True)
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
        while not self._stopping.wait(self.seconds):
            self._run(self.work)
        if self.at_stop:
            self._run(self.at_stop)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception:
            if not self._failing:  # one line for an outage, not two a second
                log.exception("background work failed, and is being retried", work=self.name)
            self._failing = True
        else:
            self._succeeded, self._failing = time.monotonic(), False
