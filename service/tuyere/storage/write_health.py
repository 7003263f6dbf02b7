"""Whether the database takes writes, and if not, why."""

import sqlite3
import threading
import time
from collections.abc import Callable

import structlog
from sqlalchemy.exc import DBAPIError

log = structlog.get_logger()

_TRIAL_SECONDS = 1  # between two trials, however often anyone asks
# A real write that failed counts for this long, even if the small trial succeeds.
FAULT_SECONDS = 10

_FULL = "the database's disk is full, so nothing can be stored until space is freed"
_READ_ONLY = "the database is read-only, so nothing can be stored"
_DISK_ERROR = "the database's disk refuses writes: it is faulty, or a size limit has been reached"
_CAUSES: dict[int | str | None, str] = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_IOERR: _DISK_ERROR,
    # PostgreSQL's SQLSTATEs
    "53100": _FULL,
    "25006": _READ_ONLY,
    "58030": _DISK_ERROR,
}


def write_fault(error: DBAPIError) -> str | None:
    """The cause, if it is one that any other write would meet too."""
    if isinstance(error.orig, sqlite3.Error):
        return _CAUSES.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF)
    return _CAUSES.get(getattr(error.orig, "sqlstate", None))


class WriteHealth:
    """Makes trial writes, since a worker that is not ready gets no real ones to learn from."""

    def __init__(self, trial: Callable[[], bool]) -> None:
        """`trial` fails as a write would, and returns False if it could not be made just now."""
        self._trial, self._trying = trial, threading.Lock()
        self._fault: str | None = None
        self._next_trial = 0.0

    def failed(self, fault: str) -> None:
        self._conclude(fault, FAULT_SECONDS)

    def fault(self) -> str | None:
        """While one thread tries, the others are told what was last known."""
        if time.monotonic() >= self._next_trial and self._trying.acquire(blocking=False):
            try:
                self._try()
            finally:
                self._trying.release()
        return self._fault

    def _try(self) -> None:
        try:
            if self._trial():
                self._conclude(None, _TRIAL_SECONDS)
        except DBAPIError as error:
            if not (fault := write_fault(error)):
                raise
            self._conclude(fault, _TRIAL_SECONDS)

    def _conclude(self, fault: str | None, seconds: float) -> None:
        if fault and fault != self._fault:
            log.error("the database takes no writes", why=fault)
        elif self._fault and not fault:
            log.info("the database takes writes again")
        self._fault, self._next_trial = fault, time.monotonic() + seconds
