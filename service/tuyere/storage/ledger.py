"""The ledger: every recorded answer, exactly as it was given. An entry is never changed.

A new entry is a row of `ledger`, and `ledger_compaction` later moves it into a block.
"""

import hashlib
import heapq
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from operator import attrgetter
from typing import Any, NamedTuple

import cachetools
import numpy as np
import orjson
from sqlalchemy import Connection, Table, bindparam, delete, func, select, union_all

from tuyere.storage.database import Database, Transaction, insert_new
from tuyere.storage.ledger_blocks import (
    MAX_SPAN,
    Position,
    Record,
    Stored,
    numbers_in,
    times_and_answers,
    unpack,
)
from tuyere.storage.models import LIVE, Slot
from tuyere.storage.schema import ledger, ledger_blocks
from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import to_stored
from tuyere_models.core.times import MINUTE, SECOND
from tuyere_models.data.history import Series
from tuyere_models.scoring.entry import Entry

GRACE = 15 * SECOND  # a step is recorded this long after its time, so that its samples can arrive
# A step is recorded within this time or never. Later, the answer would use data from after it.
TOO_LATE = 5 * MINUTE
PAGE_BYTES = 8_000_000  # of answers; the entry that passes it is a page's last
_BLOCKS_REMEMBERED = 4096  # by `numbers`: nearly three years of minutes, in 25 MB
_BY_RECORD = attrgetter("record")  # and so by position
_BY_TIME = attrgetter("record.at")


def _matching(table: Table, *names: str) -> list[Any]:
    return [table.c[name] == bindparam(name) for name in (*Slot._fields, *names)]


_START, _END = bindparam("start", type_=ledger.c.at.type), bindparam("end", type_=ledger.c.at.type)
_RECORDS = select(*ledger.c[Record._fields]).where(
    *_matching(ledger), ledger.c.at.between(_START, _END)
)
IN_ORDER = _RECORDS.order_by(*ledger.c[Position._fields]).execution_options(yield_per=64)
DELETE_ENTRY = delete(ledger).where(*_matching(ledger, "at", "digest"))
# The entry that a new one would supersede, and the highest number so far.
_STANDING = (
    _RECORDS.add_columns(func.max(ledger.c.number).over())
    .where(ledger.c.subject == bindparam("subject"))
    .order_by(ledger.c.recorded.desc(), ledger.c.number.desc())
    .limit(1)
)
_STEP = select(ledger.c.at).where(*_matching(ledger, "at"), ledger.c.digest == "")
_BLOCKS = (
    select(ledger_blocks.c.id, ledger_blocks.c.first)
    .where(*_matching(ledger_blocks), ledger_blocks.c.first <= _END)
    .where(ledger_blocks.c.last.between(_START, _END + MAX_SPAN))
    .order_by(ledger_blocks.c.first)
)
_BLOCK = select(*ledger_blocks.c["records", "curves"]).filter_by(id=bindparam("id"))
_NEWEST = union_all(
    select(func.max(ledger.c.at)).where(*_matching(ledger)),
    select(func.max(ledger_blocks.c.last)).where(*_matching(ledger_blocks)),
)
_ANSWERED = union_all(
    *(
        select(table.c.unit).where(
            table.c.unit.in_(bindparam("units", expanding=True)),
            table.c.task == bindparam("task"),
            table.c.role == LIVE,
            time > bindparam("after"),
        )
        for table, time in ((ledger, ledger.c.at), (ledger_blocks, ledger_blocks.c.last))
    )
)


class Page(NamedTuple):
    entries: list[Entry]
    next: Position | None  # of its last entry, if more follow


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._numbers = cachetools.LRUCache[tuple[object, ...], Floats](_BLOCKS_REMEMBERED)
        self._numbers_lock = threading.Lock()

    def record(
        self, slot: Slot, entry: Entry, within: int = 0, transaction: Transaction | None = None
    ) -> bool:
        """Returns whether it is new. A step keeps only its first entry.

        A subject, such as a heat, keeps each change of its answer. Entries about it count as
        answers to the same question if their times differ by no more than `within`.
        """
        row = _row(slot, entry)
        with nullcontext(transaction) if transaction else self._database.writing() as writing:
            if entry.subject is not None:
                standing, number = _standing(writing, slot, entry, within)
                if standing == row["answer"]:
                    return False
                # Two workers that enter one answer together get one digest, and so one row.
                named = f"{number} {entry.subject} {row['answer']}".encode()
                digest = hashlib.blake2b(named, digest_size=12).hexdigest()
                row |= {"number": number + 1, "digest": digest}
            return _insert(writing, slot, row)

    def record_steps(self, entries: Mapping[Slot, Entry]) -> set[Slot]:
        """One step of each slot, in one commit. Returns the slots whose step is new."""
        rows = {slot: _row(slot, entry) for slot, entry in entries.items()}
        with self._database.writing() as connection:  # sorted, so two workers cannot deadlock
            return {slot for slot in sorted(rows) if _insert(connection, slot, rows[slot])}

    def has_step(self, slot: Slot, at: int) -> bool:
        with self._database.reading() as connection:
            is_row = connection.execute(_STEP, slot._asdict() | {"at": at}).first() is not None
            return is_row or _is_in_block(connection, slot, at, "")

    def newest(self, slot: Slot) -> int | None:
        rows = self._database.rows(_NEWEST, **slot._asdict())
        return max((at for [at] in rows if at is not None), default=None)

    def answered_after(self, units: Sequence[str], task: str, after: int) -> set[str]:
        """Those of the units whose live model has an entry later than that."""
        rows = self._database.rows(_ANSWERED, units=units, task=task, after=after)
        return {unit for [unit] in rows}

    def page(
        self, slot: Slot, start: int, end: int, limit: int, after: Position | None = None
    ) -> Page:
        """The first entries of the span that follow `after`: up to `limit`, and `PAGE_BYTES`."""
        entries: list[Entry] = []
        size, last = 0, None
        with closing(self._stored(slot, max(start, after.at) if after else start, end)) as found:
            for stored in found:
                if after and stored.position <= after:
                    continue
                if len(entries) == limit or size >= PAGE_BYTES:
                    return Page(entries, last)
                entries.append(stored.entry())
                size, last = size + len(orjson.dumps(entries[-1].answer)), stored.position
        return Page(entries, None)

    def each(self, slot: Slot, start: int, end: int) -> Iterator[Entry]:
        """All entries of the span, a few in memory at a time. Do not use SQL while reading them."""
        return map(Stored.entry, self._stored(slot, start, end))

    def figures(self, slot: Slot, start: int, end: int) -> Iterator[Entry]:
        """As `each`, for a reader that shows no sentence."""
        return map(Stored.figures, self._stored(slot, start, end))

    def outlines(self, slot: Slot, start: int, end: int) -> Iterator[Entry]:
        """As `each`, for a reader that wants only the answers' figures and codes."""
        return map(Stored.outline, self._stored(slot, start, end))

    def numbers(self, slot: Slot, field: str, start: int, end: int) -> Series:
        """One numeric field of the span's results, for spans of months. NaN where it is absent."""
        span = slot._asdict() | {"start": start, "end": end}
        with self._database.reading() as connection:
            rows = connection.execute(IN_ORDER, span).all()
            parts = [numbers_in([r.at for r in rows], [r.answer for r in rows], field)]
            for id_, first in connection.execute(_BLOCKS, span).all():
                with self._numbers_lock:  # a block never changes
                    known = self._numbers.get(key := (slot, field, id_, first))
                if known is None:
                    packed = connection.execute(_BLOCK, {"id": id_}).one()
                    known = numbers_in(*times_and_answers(packed.records), field)
                    with self._numbers_lock:
                        self._numbers[key] = known
                parts.append(known)
        time, value = np.concatenate(parts, axis=1)
        own = np.flatnonzero((time >= start) & (time <= end))
        own = own[time[own].argsort(kind="stable")]
        return Series(time[own].astype(np.int64), value[own])

    def _stored(self, slot: Slot, start: int, end: int) -> Generator[Stored, None, None]:
        span = slot._asdict() | {"start": start, "end": end}
        with self._database.reading() as connection, connection.execute(IN_ORDER, span) as rows:
            new = (Stored(Record._make(row)) for row in rows)
            yield from heapq.merge(_in_blocks(connection, slot, start, end), new, key=_BY_RECORD)


def _row(slot: Slot, entry: Entry) -> dict[str, Any]:
    basis = orjson.dumps(entry.basis).decode() if entry.basis else None
    stored = {"digest": "", "answer": to_stored(entry.answer), "basis": basis}
    return slot._asdict() | entry._asdict() | stored


def _insert(connection: Connection, slot: Slot, row: dict[str, Any]) -> bool:
    if not insert_new(connection, ledger, [row]):
        return False
    # The blocks come second, since compaction may move the same entry there at any moment.
    if is_known := _is_in_block(connection, slot, row["at"], row["digest"]):
        connection.execute(DELETE_ENTRY, row)
    return not is_known


def _is_in_block(connection: Connection, slot: Slot, at: int, digest: str) -> bool:
    return any(each.record.digest == digest for each in _in_blocks(connection, slot, at, at))


def _standing(
    connection: Connection, slot: Slot, entry: Entry, within: int
) -> tuple[str | None, int]:
    """The stored answer that the entry would supersede, and its subject's highest number so far."""
    start, end = entry.at - within, entry.at + within
    near = slot._asdict() | {"subject": entry.subject, "start": start, "end": end}
    rows = connection.execute(_STANDING, near).all()  # before the blocks, as in `_insert`
    packed = [
        each
        for each in _in_blocks(connection, slot, start, end)
        if each.record.subject == entry.subject
    ]
    found = [Stored(Record._make(row[:-1])) for row in rows] + packed
    if not found:
        return None, 0
    latest = max(found, key=lambda each: (each.record.recorded, each.record.number))
    number = max([row[-1] for row in rows] + [each.record.number for each in packed])
    return to_stored(latest.entry().answer) if latest.curves else latest.record.answer, number


def _in_blocks(connection: Connection, slot: Slot, start: int, end: int) -> Iterator[Stored]:
    """In order. A late entry makes blocks overlap, so one waits until no block can precede it."""
    waiting: list[Stored] = []
    blocks = connection.execute(_BLOCKS, slot._asdict() | {"start": start, "end": end}).all()
    for id_, first in blocks:
        yield from waiting[: (ready := bisect_left(waiting, first, key=_BY_TIME))]
        packed = list(unpack(*connection.execute(_BLOCK, {"id": id_}).one()))
        own = slice(
            bisect_left(packed, start, key=_BY_TIME), bisect_right(packed, end, key=_BY_TIME)
        )
        waiting = sorted(waiting[ready:] + packed[own], key=_BY_RECORD)
    yield from waiting
