"""Writes batches of samples and events, each whole or not at all. Only the intake calls this."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from sqlalchemy import Connection

from tuyere.storage.data_changes import add_to
from tuyere.storage.database import Database, lock_unit, next_revision
from tuyere.storage.events import put_events
from tuyere.storage.record import compaction
from tuyere.storage.record.appending import Post, append
from tuyere.storage.record.entries import Stored
from tuyere.storage.record.heads import Head, lock_heads, write_heads
from tuyere_models.data.samples import span
from tuyere_models.files.batches import Batch


class Write(NamedTuple):
    unit: str
    batch: Batch  # none of its tags is without readings
    arrival: int
    who: str


def write_to_log(database: Database, writes: Sequence[Write]) -> list[Stored | None]:
    """For small batches. They share one commit, and count as written in their order.

    None for a batch that was not written, because its unit has a clock to watch.
    """
    with database.writing() as connection:
        heads = lock_heads(connection, {write.unit for write in writes})
        is_plain = [heads[write.unit].watched < write.arrival for write in writes]
        stored = iter(add_to_log(connection, heads, list(compress(writes, is_plain))))
    return [next(stored) if each else None for each in is_plain]


def add_to_log(
    connection: Connection, heads: Mapping[str, Head], writes: Sequence[Write]
) -> list[Stored]:
    """The caller holds the units' locks."""
    before = {unit: (head.revision, head.layout) for unit, head in heads.items()}
    posts = [Post(unit, batch.samples, arrival, who) for unit, batch, arrival, who in writes]
    changed, replaced = (each.tolist() for each in append(connection, heads, posts))
    for number, (unit, batch, arrival, who) in enumerate(writes):
        if events := put_events(connection, unit, batch.events, arrival, who):
            changed[number] += events
            heads[unit].revision = next_revision(heads[unit].revision)
    write_heads(connection, [h for h in heads.values() if (h.revision, h.layout) != before[h.name]])
    return list(map(Stored, changed, replaced))


def write_to_blocks(database: Database, write: Write, import_id: int | None = None) -> Stored:
    """For a large batch, or a part of an import. It holds the unit's lock only for a moment."""
    unit, batch, arrival, who = write

    def finish(connection: Connection, merged: compaction.Merge) -> Stored:
        if events := put_events(connection, unit, batch.events, arrival, who, import_id):
            lock_unit(connection, unit)  # for a new revision
        if import_id:
            times = [
                *(span(batch.samples) if batch.samples else ()),
                *(e.time for e in batch.events),
            ]
            add_to(connection, import_id, merged.changed + events, (min(times), max(times)))
        return Stored(merged.changed + events, merged.replaced)

    addition = compaction.Addition(batch.samples, arrival, -import_id if import_id else who)
    return compaction.merge(database, unit, addition, finish)
