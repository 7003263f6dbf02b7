"""What is known of the clocks of a unit's senders. `ingest/clocks.py` has the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, select, update

from tuyere.storage.database import upsert
from tuyere.storage.schema import clocks, units
from tuyere_models.core.times import iso
from tuyere_models.data.events import Event
from tuyere_models.data.samples import Readings, Samples
from tuyere_models.files.batches import Batch

_OWN = select(clocks.c.senders).where(clocks.c.unit == bindparam("unit"))
_WATCH = update(units).where(units.c.name == bindparam("unit"))


class Period(NamedTuple):
    """A stretch in which a clock had one error. `since` and `previous_last` are by that clock."""

    since: int
    error: int  # how far it is ahead
    previous_last: int  # if it was put back, the last time that it gave before; else 0
    recorded: int  # values that arrived from then on were dated by it


class Held(NamedTuple):
    """A post that may have to be dated again. All its times but `arrival` are as given."""

    batch: Batch
    arrival: int
    newest: int  # of its new rows
    since: int  # the first of those
    undo: Samples  # takes back what was stored of it

    @property
    def lead(self) -> int:
        return self.newest - self.arrival


@dataclass(frozen=True)
class SenderClock:
    who: str
    names: frozenset[str] = frozenset()  # the tags and kinds of event that it sends
    periods: tuple[Period, ...] = ()  # oldest first; before them it was right
    held: tuple[Held, ...] = ()
    last: int = 0  # the newest time that it gave, and that was not doubted
    seen: int = 0  # its last post's arrival

    @property
    def error(self) -> int:
        return self.periods[-1].error if self.periods else 0


def read_clocks(connection: Connection, unit: str) -> list[SenderClock]:
    text = connection.scalar(_OWN, {"unit": unit})
    return [_clock(*each) for each in orjson.loads(text or "[]")]


def given_time(
    senders: Sequence[SenderClock], who: str | None, name: str, time: int, arrival: int
) -> dict[str, str]:
    """The field `given_time` of what is stored under `time`, unless its sender gave that time."""
    periods = [p for c in senders if c.who == who and name in c.names for p in c.periods]
    own = [p for p in periods if p.recorded <= arrival and time + p.error >= p.since]
    return {"given_time": iso(time + own[-1].error)} if own and own[-1].error else {}


def write_clocks(
    connection: Connection, unit: str, senders: Sequence[SenderClock], watched: int
) -> None:
    """The caller holds the unit's lock."""
    connection.execute(_WATCH, {"unit": unit, "watched": watched})
    plain = [
        (c.who, sorted(c.names), [*map(tuple, c.periods)], [*map(_plain, c.held)], c.last, c.seen)
        for c in senders
    ]
    upsert(connection, clocks, [{"unit": unit, "senders": orjson.dumps(plain).decode()}])


def _plain(held: Held) -> tuple[Any, ...]:
    samples, undo = (
        {tag: (r.time.tolist(), r.value.tolist(), r.quality.tolist()) for tag, r in each.items()}
        for each in (held.batch.samples, held.undo)
    )
    return samples, held.batch.events, held.arrival, held.newest, held.since, undo


def _clock(who: str, names: Any, periods: Any, held: Any, last: int, seen: int) -> SenderClock:
    posts = tuple(
        Held(Batch(_samples(sent), [Event(**e) for e in events]), at, newest, since, _samples(undo))
        for sent, events, at, newest, since, undo in held
    )
    return SenderClock(who, frozenset(names), tuple(map(Period._make, periods)), posts, last, seen)


def _samples(plain: dict[str, Any]) -> Samples:
    return {
        tag: Readings(np.array(time, np.int64), np.array(value, float), np.array(codes, np.int64))
        for tag, (time, value, codes) in plain.items()
    }
