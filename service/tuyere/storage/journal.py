"""Events that are rewritten as they go on. Each carries the time of its latest news.

Unlike `put_events`, nothing here merges two events of one key: the caller says which it replaces.
"""

from typing import Any

import orjson
from sqlalchemy import Connection, bindparam, insert, select, update

from tuyere.storage.schema import events
from tuyere_models.data.events import Event

# Built once, as building a statement takes longer than SQLite takes to run it.
_OWN = (events.c.unit == bindparam("of"), events.c.kind == bindparam("sort"))
_NAMED = events.c.key == bindparam("name")
_FOUND = select(events.c.key, events.c.time, events.c.body).where(*_OWN).limit(bindparam("most"))
_SINCE = _FOUND.where(events.c.time >= bindparam("since")).order_by(events.c.time)
_NAMED_SINCE = _SINCE.where(_NAMED)
_NEWEST = _FOUND.order_by(events.c.time.desc(), events.c.arrival.desc())
_REWRITE = update(events).where(*_OWN, _NAMED, events.c.time <= bindparam("until"))
_REWRITE_ONE = _REWRITE.where(events.c.time >= bindparam("until"))
_ADD = insert(events)


class Journal:
    """One unit's events of one kind. To write, the connection must hold the unit's lock."""

    def __init__(self, connection: Connection, unit: str, kind: str) -> None:
        self._connection, self._unit, self._kind = connection, unit, kind
        self._own = {"of": unit, "sort": kind}

    def since(self, time: int, most: int, key: str | None = None) -> list[Event]:
        """The first that many, oldest first."""
        asked = {"since": time, "most": most}
        if key is None:
            return self._read(_SINCE, asked)
        return self._read(_NAMED_SINCE, asked | {"name": key})

    def newest(self) -> Event | None:
        return next(iter(self._read(_NEWEST, {"most": 1})), None)

    def write(self, event: Event, arrival: int, replacing: Event | None) -> None:
        row = _row(event, arrival)
        if replacing:
            which = {"name": replacing.key, "until": replacing.time}
            self._connection.execute(_REWRITE_ONE, self._own | which | row)
        else:
            self._connection.execute(_ADD, row | {"unit": self._unit, "kind": self._kind})

    def keep_newest(self, event: Event, arrival: int) -> None:
        """For a kind of which only one event is kept, always under one key."""
        which = {"name": event.key, "until": event.time}
        replaced = self._connection.execute(_REWRITE, self._own | which | _row(event, arrival))
        if not replaced.rowcount and not self.newest():
            self.write(event, arrival, None)

    def _read(self, query: Any, asked: dict[str, Any]) -> list[Event]:
        rows = self._connection.execute(query, self._own | asked)
        return [Event(self._kind, key, time, orjson.loads(body)) for key, time, body in rows]


def _row(event: Event, arrival: int) -> dict[str, Any]:
    body = orjson.dumps(event.body).decode()
    return {"key": event.key, "time": event.time, "arrival": arrival, "body": body}
