"""Events in SQL."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, delete, func, select

from tuyere.storage.database import Database, upsert
from tuyere.storage.schema import events
from tuyere_models.events import SAME_EVENT_WITHIN, Event, Recent, settle_events

_KEYS_A_QUERY = 1000
_NEWEST_FIRST = (
    select(events)
    .filter_by(unit=bindparam("unit"), kind=bindparam("kind"))
    .order_by(events.c.time.desc(), events.c.key.desc())
)
_WITHIN = _NEWEST_FIRST.where(events.c.time.between(bindparam("start"), bindparam("end")))
_BEFORE = _NEWEST_FIRST.where(events.c.time < bindparam("start")).limit(bindparam("most"))


def put_events(connection: Connection, unit: str, sent: Sequence[Event], arrival: int) -> int:
    """Returns how many were new or corrected. The caller must hold the unit's lock."""
    if not sent:
        return 0
    keys, times = sorted({event.key for event in sent}), [event.time for event in sent]
    near = select(events).where(
        events.c.unit == unit,
        events.c.kind.in_({event.kind for event in sent}),
        events.c.key.in_(bindparam("keys", expanding=True)),
        events.c.time.between(min(times) - SAME_EVENT_WITHIN, max(times) + SAME_EVENT_WITHIN),
    )
    stored = {
        (row.kind, row.key, row.time): _event(row)
        for first in range(0, len(keys), _KEYS_A_QUERY)
        for row in connection.execute(near, {"keys": keys[first : first + _KEYS_A_QUERY]})
    }
    settled = {(e.kind, e.key, e.time): e for e in settle_events([*stored.values(), *sent])}
    for kind, key, time in stored.keys() - settled.keys():  # their times were corrected
        connection.execute(delete(events).filter_by(unit=unit, kind=kind, key=key, time=time))
    changed = [
        vars(event) | {"unit": unit, "arrival": arrival, "body": orjson.dumps(event.body).decode()}
        for identity, event in settled.items()
        if stored.get(identity) != event
    ]
    upsert(connection, events, changed)
    return len(changed)


class EventStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recent(self, unit: str, wanted: Recent, at: int) -> list[Event]:
        """What `wanted.among` would pick from all of the unit's events."""
        return [event for event, _ in self.arrived(unit, wanted, at)]

    def arrived(self, unit: str, wanted: Recent, at: int) -> list[tuple[Event, int]]:
        """The same, each with the time at which it or its last correction arrived."""
        asked = {"unit": unit, "kind": wanted.kind, "start": at - wanted.span, "end": at}
        with self._database.reading() as connection:
            rows = list(connection.execute(_WITHIN, asked))
            if wanted.earlier:
                rows += connection.execute(_BEFORE, asked | {"most": wanted.earlier})
        return [(_event(row), row.arrival) for row in reversed(rows)]

    def newest(self, unit: str) -> dict[str, int]:
        """The time of the newest event of each kind. GROUP BY would read them all."""
        found: dict[str, int] = {}
        own = events.c.unit == unit
        with self._database.reading() as connection:
            while kind := connection.scalar(
                select(func.min(events.c.kind)).where(
                    own, events.c.kind > next(reversed(found), "")
                )
            ):
                latest = select(func.max(events.c.time)).where(own, events.c.kind == kind)
                found[kind] = connection.execute(latest).scalar_one()
        return found


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    return Event(row.kind, row.key, row.time, orjson.loads(row.body))
