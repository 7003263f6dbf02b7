"""The log of new values. A commit adds one row for each unit, and compaction takes rows away."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, insert, select

from tuyere.storage.database import Database
from tuyere.storage.record.entries import COLUMNS, Entries
from tuyere.storage.record.heads import Head
from tuyere.storage.schema import sample_log, units

# A row adds this and its values to the unit's backlog: reading it costs as much as they do.
ROW_BACKLOG = 500

_OWN = sample_log.c.unit == bindparam("unit")
_ALL = select(sample_log.c.revision, sample_log.c.content).where(_OWN).order_by("revision")
_OVERLAPPING = _ALL.where(
    sample_log.c.last >= bindparam("start"), sample_log.c.first <= bindparam("end")
)
_SINCE = (
    select(units.c.layout, sample_log.c.revision, sample_log.c.content)
    .outerjoin_from(units, sample_log, _OWN & (sample_log.c.revision >= bindparam("revision")))
    .where(units.c.name == bindparam("unit"))
    .order_by(sample_log.c.revision)
)
_NEWEST = select(func.max(sample_log.c.last)).where(_OWN)
_ADD = insert(sample_log)
_DELETE = delete(sample_log).where(_OWN, sample_log.c.revision <= bindparam("until"))


class Mark(NamedTuple):
    """How far a unit's record has been read. While its layout stays, only its log grows."""

    layout: int
    revision: int  # of the log's last row, or 0


class Logged(NamedTuple):
    entries: Entries
    mark: Mark
    backlog: int = 0


def row(head: Head, entries: Entries) -> dict[str, Any]:
    """The content is zlib's, of little-endian 64-bit numbers, entry by entry."""
    time = entries.time
    return {
        "unit": head.name,
        "revision": head.revision,
        "first": time.item(time.argmin()),
        "last": time.item(time.argmax()),
        "content": zlib.compress(entries.table.astype("<i8", copy=False).tobytes("F"), 1),
    }


def add(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(_ADD, rows)


def read_all(connection: Connection, head: Head) -> Logged:
    rows = connection.execute(_ALL, {"unit": head.name}).all()
    mark = Mark(head.layout, rows[-1].revision if rows else 0)
    return Logged(_entries(content for _, content in rows), mark, head.backlog)


def read_overlapping(connection: Connection, unit: str, start: int, end: int) -> Entries:
    """The entries of the rows that reach into the span."""
    rows = connection.execute(_OVERLAPPING, {"unit": unit, "start": start, "end": end})
    return _entries(content for _, content in rows)


def read_since(database: Database, unit: str, mark: Mark) -> Logged | None:
    """None if the record has changed in another way, as by compaction or a restored backup."""
    rows = database.rows(_SINCE, unit=unit, revision=mark.revision)
    if not rows or rows[0].layout != mark.layout or mark.revision not in (0, rows[0].revision):
        return None
    new = [content for _, revision, content in rows if revision not in (None, mark.revision)]
    return Logged(_entries(new), Mark(mark.layout, rows[-1].revision or 0))


def newest(connection: Connection, unit: str) -> int | None:
    time: int | None = connection.scalar(_NEWEST, {"unit": unit})
    return time


def remove(connection: Connection, unit: str, until: Mark) -> None:
    connection.execute(_DELETE, {"unit": unit, "until": until.revision})


def _entries(contents: Iterable[bytes]) -> Entries:
    cells = np.frombuffer(b"".join(map(zlib.decompress, contents)), "<i8")
    return Entries(cells.reshape(-1, COLUMNS).T)
