"""Events that the service itself writes, such as decisions and blows.

Unlike events from the intake, two with one key are never merged: the caller says which it replaces.
"""

from contextlib import nullcontext
from typing import Any

from sqlalchemy import Executable, bindparam, insert, select, update

from tuyere.storage.database import Database, Transaction
from tuyere.storage.schema import events
from tuyere_models.core.messages import from_stored, to_stored
from tuyere_models.core.times import EARLIEST
from tuyere_models.data.events import Event

# Built once, as building a statement takes longer than SQLite takes to run it.
_OWN = (events.c.unit == bindparam("of"), events.c.kind == bindparam("sort"))
_NAMED = events.c.key == bindparam("name")
_FOUND = select(events.c.key, events.c.time, events.c.body).where(*_OWN).limit(bindparam("limit"))
_SINCE = _FOUND.where(events.c.time >= bindparam("since")).order_by(events.c.time)
_NAMED_SINCE = _SINCE.where(_NAMED)
_NEWEST = _FOUND.order_by(events.c.time.desc(), events.c.arrival.desc())
_REWRITE = update(events).where(*_OWN, _NAMED, events.c.time <= bindparam("until"))
_REWRITE_ONE = _REWRITE.where(events.c.time >= bindparam("until"))
_ADD = insert(events)


class EventLog:
    """One unit's events of one kind. To write, it needs a transaction that has locked the unit."""

    def __init__(
        self, database: Database, unit: str, kind: str, transaction: Transaction | None = None
    ) -> None:
        self._database, self._unit, self._kind = database, unit, kind
        self._transaction, self._own = transaction, {"of": unit, "sort": kind}

    def since(self, time: int, limit: int, key: str | None = None) -> list[Event]:
        """The first `limit` events from that time on, oldest first."""
        query = _SINCE if key is None else _NAMED_SINCE
        return self._read(query, since=time, limit=limit, name=key)

    def first(self, key: str) -> Event | None:
        return next(iter(self.since(EARLIEST, 1, key)), None)

    def newest(self) -> Event | None:
        return next(iter(self._read(_NEWEST, limit=1)), None)

    def write(self, event: Event, arrival: int, replacing: Event | None = None) -> None:
        if replacing:
            self._rewrite(_REWRITE_ONE, replacing, event, arrival)
        else:
            self._write(_ADD, _row(event, arrival) | {"unit": self._unit, "kind": self._kind})

    def keep_newest(self, event: Event, arrival: int) -> None:
        """For a kind of which only one event is kept, always under the same key."""
        if not self._rewrite(_REWRITE, event, event, arrival) and not self.newest():
            self.write(event, arrival)

    def add_once(self, key: str, time: int, body: dict[str, Any], arrival: int) -> None:
        """Add an event unless one has that key. This opens its own transaction."""
        if not self.first(key):
            with self._database.locked(self._unit) as transaction:
                locked = EventLog(self._database, self._unit, self._kind, transaction)
                if not locked.first(key):
                    locked.write(Event(self._kind, key, time, body), arrival)

    def _rewrite(self, statement: Executable, old: Event, new: Event, arrival: int) -> int:
        which = self._own | {"name": old.key, "until": old.time}
        return self._write(statement, which | _row(new, arrival))

    def _write(self, statement: Executable, values: dict[str, Any]) -> int:
        assert self._transaction
        return self._transaction.execute(statement, values).rowcount

    def _read(self, query: Executable, **values: Any) -> list[Event]:
        own = self._transaction
        with nullcontext(own) if own else self._database.reading() as connection:
            rows = connection.execute(query, self._own | values)
            return [Event(self._kind, key, time, from_stored(body)) for key, time, body in rows]


def _row(event: Event, arrival: int) -> dict[str, Any]:
    body = to_stored(event.body)
    return {"key": event.key, "time": event.time, "arrival": arrival, "body": body}
