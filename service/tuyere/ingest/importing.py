"""Storing a file of any length in short transactions, between which live data gets its turn."""

import getpass
import time
from collections.abc import Iterable, Iterator

from tuyere.storage.database import Database
from tuyere.storage.intake import store
from tuyere_models.core.times import now
from tuyere_models.data.samples import Samples
from tuyere_models.files.batches import Batch

# Each takes about 15 ms, which is as long as a live post should have to wait.
_VALUES_IN_SQLITE, _VALUES_IN_POSTGRESQL = 7000, 1000
EVENTS_A_TRANSACTION = 1000
# SQLite has no queue: a waiting writer looks again every millisecond.
_PAUSE_SECONDS = 0.002


def store_batches(database: Database, unit: str, batches: Iterable[Batch]) -> int:
    """Returns how many values and events were new or corrected."""
    stored, free_until, who = 0, 0.0, _author()
    values = _VALUES_IN_SQLITE if database.is_sqlite else _VALUES_IN_POSTGRESQL
    for batch in batches:
        for part in _parts(batch, values):
            time.sleep(max(free_until - time.monotonic(), 0))
            stored += store(database, unit, part, now(), who)
            free_until = time.monotonic() + _PAUSE_SECONDS * database.is_sqlite
    return stored


def _author() -> str:
    """No key's name has brackets, so none can be taken for this."""
    try:
        return f"import ({getpass.getuser()})"
    except (KeyError, OSError):  # a container may run under a user that has no name
        return "import (unknown user)"


def _parts(batch: Batch, values: int) -> Iterator[Batch]:
    for first in range(0, len(batch.events), EVENTS_A_TRANSACTION):
        yield Batch(events=batch.events[first : first + EVENTS_A_TRANSACTION])
    part: Samples = {}
    room = values
    for tag, readings in batch.samples.items():
        while len(readings):
            part[tag], readings = readings[:room], readings[room:]
            room -= len(part[tag])
            if not room:
                yield Batch(part)
                part, room = {}, values
    if part:
        yield Batch(part)
