"""Leases in SQL: which worker does which job for which unit, and which workers are alive.

All times are read from the database's clock, so the workers' own clocks need not agree.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    literal_column,
    select,
    update,
)

from tuyere.storage.database import Database, take_lock, upsert
from tuyere.storage.models import Refusal, Slot
from tuyere.storage.schema import leases, workers
from tuyere_models.core.messages import from_stored, to_stored

_LOCK = 0x6C6561736573  # "leases"
_SQLITE_NOW = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"
_POSTGRESQL_NOW = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)"
_RELEASE = delete(leases).filter_by(job=bindparam("job"), unit=bindparam("unit"))


class Lease(NamedTuple):
    job: str
    unit: str


class Snapshot(NamedTuple):
    offers: Mapping[str, Set[Lease]]  # by living worker: the leases that it is able to take
    holders: Mapping[Lease, str]  # a holder may be dead


class LeaseStore:
    def __init__(self, database: Database, lifetime_seconds: float) -> None:
        """A worker counts as dead `lifetime_seconds` after it last renewed or reassigned."""
        self._database = database
        self._now: ColumnElement[int] = literal_column(
            _SQLITE_NOW if database.is_sqlite else _POSTGRESQL_NOW
        )
        # With abs, a clock that was set back does not keep a dead worker alive.
        self._is_alive = func.abs(self._now - workers.c.renewed) < 1000 * lifetime_seconds
        self._assignments = select(workers.c.name, workers.c.assigned).where(self._is_alive)

    def assignments(self) -> dict[str, int]:
        """When each living worker last assigned. While this stays the same, so do the leases."""
        return {row.name: row.assigned for row in self._database.rows(self._assignments)}

    def refusals(self) -> dict[str, list[Refusal]]:
        """Of every living worker."""
        rows = self._database.rows(select(*workers.c["name", "refusals"]).where(self._is_alive))
        stored: dict[str, Any] = {
            name: from_stored(text)["all"] if text else [] for name, text in rows
        }
        return {
            name: [Refusal(Slot(*each[:3]), *each[3:]) for each in own]
            for name, own in stored.items()
        }

    def renew(self, worker: str) -> bool:
        """Keeps the worker alive, with its offers and leases. False if it is dead already."""
        own = update(workers).filter_by(name=worker).where(self._is_alive)
        with self._database.writing() as connection:
            take_lock(connection, _LOCK)  # or another might be giving its leases away just now
            return connection.execute(own.values(renewed=self._now)).rowcount == 1

    def snapshot(self) -> Snapshot:
        with self._database.reading() as connection:
            return self._read(connection)

    def reassign(
        self,
        worker: str,
        offers: Set[Lease],
        refusals: Sequence[Refusal],
        assign: Callable[[Snapshot], Mapping[Lease, str]],
    ) -> None:
        """Record the worker's offers and refusals, and the holders that `assign` then returns.

        One worker at a time does so. A worker that offers nothing leaves the table.
        """
        with self._database.writing() as connection:
            take_lock(connection, _LOCK)
            connection.execute(delete(workers).where(~self._is_alive | (workers.c.name == worker)))
            if offers:
                listed = orjson.dumps(sorted(map(tuple, offers))).decode()
                times = {"renewed": self._now, "assigned": self._now}
                refused = to_stored({"all": [[*each.slot, *each[1:]] for each in refusals]})
                row = {"name": worker, "offers": listed, "refusals": refused}
                connection.execute(workers.insert().values(row | times))
            before = self._read(connection)
            after = assign(before)
            if released := before.holders.keys() - after.keys():
                connection.execute(_RELEASE, [lease._asdict() for lease in released])
            changed = after.items() - before.holders.items()
            upsert(connection, leases, [lease._asdict() | {"worker": to} for lease, to in changed])

    def _read(self, connection: Connection) -> Snapshot:
        living = connection.execute(select(workers).where(self._is_alive))
        return Snapshot(
            {row.name: {Lease(*each) for each in orjson.loads(row.offers)} for row in living},
            {Lease(row.job, row.unit): row.worker for row in connection.execute(select(leases))},
        )
