"""The ledger: every recorded answer, exactly as it was given. An entry is never rewritten."""

import hashlib
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import orjson
from sqlalchemy import Row, Select, bindparam, func, select

from tuyere.storage.database import Database, Transaction, insert_new
from tuyere.storage.models import Slot
from tuyere.storage.schema import ledger
from tuyere_models.core.messages import from_stored, to_stored
from tuyere_models.core.times import MINUTE
from tuyere_models.scoring.entry import Entry

# A step is recorded within this time or never. Later, the answer would use data from after it.
TOO_LATE = 5 * MINUTE
# The answer that an entry would supersede, and the highest number so far.
_STANDING = (
    select(ledger.c.answer, func.max(ledger.c.number).over())
    .filter_by(**{name: bindparam(name) for name in (*Slot._fields, "subject")})
    .where(ledger.c.at.between(bindparam("start"), bindparam("end")))
    .order_by(ledger.c.recorded.desc(), ledger.c.number.desc())
    .limit(1)
)
_STEP = select(ledger.c.at).filter_by(
    digest="", **{name: bindparam(name) for name in (*Slot._fields, "at")}
)


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self, slot: Slot, entry: Entry, within: int = 0, transaction: Transaction | None = None
    ) -> bool:
        """Returns whether it is new. A step keeps only its first entry.

        A subject, such as a heat, keeps each change of its answer. Entries about it count as
        answers to the same question if their times differ by no more than `within`.
        """
        answer = to_stored(entry.answer)
        basis = orjson.dumps(entry.basis).decode() if entry.basis else None
        row = slot._asdict() | vars(entry) | {"digest": "", "answer": answer, "basis": basis}
        with nullcontext(transaction) if transaction else self._database.writing() as writing:
            if entry.subject is not None:
                near = row | {"start": entry.at - within, "end": entry.at + within}
                standing, number = writing.execute(_STANDING, near).first() or (None, 0)
                if standing == answer:
                    return False
                # Two workers that enter one answer together get one digest, and so one row.
                named = f"{number} {entry.subject} {answer}".encode()
                digest = hashlib.blake2b(named, digest_size=12).hexdigest()
                row |= {"number": number + 1, "digest": digest}
            return insert_new(writing, ledger, [row])

    def has_step(self, slot: Slot, at: int) -> bool:
        return bool(self._database.rows(_STEP, **slot._asdict(), at=at))

    def newest(self, slot: Slot) -> int | None:
        query = select(func.max(ledger.c.at)).filter_by(**slot._asdict())
        at: int | None = self._database.rows(query)[0][0]
        return at

    def entries(self, slot: Slot, start: int, end: int, limit: int) -> list[Entry]:
        """The first `limit` entries from `start` to `end`."""
        return list(map(_entry, self._database.rows(_between(slot, start, end).limit(limit))))

    def each(self, slot: Slot, start: int, end: int) -> Iterator[Entry]:
        """All entries of the span, a few in memory at a time. Do not use SQL while reading them."""
        query = _between(slot, start, end).execution_options(yield_per=200)
        with self._database.reading() as connection:
            yield from map(_entry, connection.execute(query))


def _between(slot: Slot, start: int, end: int) -> Select[*tuple[Any, ...]]:
    own = select(ledger).filter_by(**slot._asdict()).where(ledger.c.at.between(start, end))
    return own.order_by(ledger.c.at, ledger.c.recorded, ledger.c.number)


def _entry(row: Row[*tuple[Any, ...]]) -> Entry:
    answer, basis = from_stored(row.answer), row.basis and orjson.loads(row.basis)
    return Entry(
        row.at, row.version, answer, row.recorded, row.subject, row.backfill, basis, row.number
    )
