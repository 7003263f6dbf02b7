"""Moves the ledger's rows into blocks."""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from tuyere.storage.database import Database
from tuyere.storage.ledger import DELETE_ENTRY, IN_ORDER
from tuyere.storage.ledger_blocks import MAX_SPAN, Record, first_block, pack
from tuyere.storage.models import Slot
from tuyere.storage.schema import ledger, ledger_blocks

_BACKLOGS = select(*ledger.c[Slot._fields], func.count(), func.min(ledger.c.at)).group_by(
    *ledger.c[Slot._fields]
)


class Backlog(NamedTuple):
    """A slot's entries that are in no block yet."""

    slot: Slot
    entries: int
    oldest: int


class _TakenError(Exception):
    """Another worker has moved some of the rows meanwhile."""


def backlogs(database: Database) -> list[Backlog]:
    return [Backlog(Slot(*row[:3]), *row[3:]) for row in database.rows(_BACKLOGS)]


def compact_block(database: Database, slot: Slot) -> int:
    """Move the slot's oldest rows into one block. Returns how many they were."""
    with database.reading() as connection:
        records = _oldest(connection, slot)
    if not records:
        return 0
    own = slot._asdict()
    block = own | pack(records)  # before the lock, which live posts wait for
    keys = [own | {"at": each.at, "digest": each.digest} for each in records]
    with suppress(_TakenError), database.writing() as connection:
        if connection.execute(DELETE_ENTRY, keys).rowcount != len(keys):
            raise _TakenError
        connection.execute(insert(ledger_blocks), block)
        return len(records)
    return 0


def _oldest(connection: Connection, slot: Slot) -> list[Record]:
    first = connection.scalar(select(func.min(ledger.c.at)).filter_by(**slot._asdict())) or 0
    span = slot._asdict() | {"start": first, "end": first + MAX_SPAN}
    with connection.execute(IN_ORDER, span) as rows:
        return first_block(rows)
