"""The ledger: what each model said, as it said it. An entry is never rewritten."""

import hashlib
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import select

from tuyere.storage.database import Database, insert_new
from tuyere.storage.models import Slot
from tuyere.storage.schema import ledger


@dataclass(frozen=True)
class Entry:
    at: int
    version: str
    answer: dict[str, Any]  # the whole envelope
    recorded: int
    subject: str | None = None  # the heat or blow; None for an entry of the timer's
    backfill: bool = False  # made with hindsight, and so never to be scored


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, slot: Slot, entry: Entry) -> None:
        """A step keeps its first entry. A subject gets one for each different answer."""
        answer = orjson.dumps(entry.answer)
        digest = ""
        if entry.subject is not None:
            digest = hashlib.blake2b(entry.subject.encode() + answer, digest_size=12).hexdigest()
        row = slot._asdict() | vars(entry) | {"digest": digest, "answer": answer.decode()}
        with self._database.writing() as connection:
            insert_new(connection, ledger, [row])

    def entries(self, slot: Slot, start: int, end: int, most: int) -> list[Entry]:
        """The first that many from `start` to `end`."""
        query = (
            select(ledger)
            .filter_by(**slot._asdict())
            .where(ledger.c.at.between(start, end))
            .order_by(ledger.c.at, ledger.c.recorded)
            .limit(most)
        )
        with self._database.reading() as connection:
            return [
                Entry(e.at, e.version, orjson.loads(e.answer), e.recorded, e.subject, e.backfill)
                for e in connection.execute(query)
            ]
