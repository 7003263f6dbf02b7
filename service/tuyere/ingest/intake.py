"""The intake. Requests, files and every other source of plant data hand their batches to it."""

import time
from collections.abc import Iterable, Iterator

from anyio import to_thread

from tuyere.core.clock import Clock
from tuyere.storage.batches import write_batch
from tuyere.storage.database import Database
from tuyere.storage.samples import SampleStore
from tuyere_models.data.samples import Samples
from tuyere_models.files.batches import Batch

# Values in one transaction. It takes about 15 ms, which is as long as live data should wait.
_VALUES_IN_SQLITE, _VALUES_IN_POSTGRESQL = 7000, 1000
_EVENTS_A_TRANSACTION = 1000
# SQLite has no queue: a waiting writer looks again every millisecond.
_PAUSE_SECONDS = 0.002


class Intake:
    """Its methods return how many values and events were new or corrected."""

    def __init__(
        self, database: Database, clock: Clock, samples: SampleStore | None = None
    ) -> None:
        """With `samples`, a window that is sent again is compared with the cache, not written."""
        self._database, self._clock, self._samples = database, clock, samples

    def store(self, unit: str, batch: Batch, who: str) -> int:
        """Store all of the batch or none of it. `who` is kept as the author of its events."""
        if self._samples:
            batch = Batch(self._samples.unseen(unit, batch.samples), batch.events)
        return write_batch(self._database, unit, batch, self._clock(unit), who)

    async def store_together(self, unit: str, batch: Batch, who: str) -> int:
        """As `store`, for the event loop."""
        return await to_thread.run_sync(self.store, unit, batch, who)

    def store_in_parts(self, unit: str, batches: Iterable[Batch], who: str) -> int:
        """Store a history of any length in short transactions, so that live data gets between."""
        stored, pause_ends, is_sqlite = 0, 0.0, self._database.is_sqlite
        for batch in batches:
            for part in _parts(batch, _VALUES_IN_SQLITE if is_sqlite else _VALUES_IN_POSTGRESQL):
                time.sleep(max(pause_ends - time.monotonic(), 0))
                stored += self.store(unit, part, who)
                pause_ends = time.monotonic() + _PAUSE_SECONDS * is_sqlite
        return stored


def _parts(batch: Batch, values: int) -> Iterator[Batch]:
    for first in range(0, len(batch.events), _EVENTS_A_TRANSACTION):
        yield Batch(events=batch.events[first : first + _EVENTS_A_TRANSACTION])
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
