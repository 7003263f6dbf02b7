"""Raw samples in SQL, read an hour at a time through the cache."""

import hashlib
import sqlite3
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection, Executable, bindparam, exc, func, select

from tuyere.core import metrics
from tuyere.storage import packing
from tuyere.storage.cache import Cache
from tuyere.storage.database import Database
from tuyere.storage.packing import Columns
from tuyere.storage.schema import hours, samples, tags
from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import TooLargeError
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.data.samples import Samples, between, count, span

MAX_READ = 2_000_000  # values that a request may ask to be shown
_HOURS_A_QUERY = 6
_CACHED_SPAN = 16 * DAY  # a longer read would only push the windows out
# Below this many values, writing them again costs less than finding out that they are there.
_WORTH_COMPARING = 200
_MAX_TAG_HOURS = 20_000  # to compare with; each costs as much as a value does, even an empty one

_COLUMNS = select(samples.c.tag, samples.c.time, samples.c.value, samples.c.quality)
_BETWEEN = _COLUMNS.where(
    samples.c.tag.in_(bindparam("tags", expanding=True)),
    samples.c.time.between(bindparam("start"), bindparam("end")),
).order_by(samples.c.tag, samples.c.time)
_LAST_BEFORE = (
    _COLUMNS.where(samples.c.tag == bindparam("tag"), samples.c.time < bindparam("start"))
    .order_by(samples.c.time.desc())
    .limit(1)
)
_TAGS = select(tags.c.name, tags.c.id).where(
    tags.c.unit == bindparam("unit"), tags.c.name.in_(bindparam("names", expanding=True))
)
_LAST_TIMES = (
    select(samples.c.time)
    .where(samples.c.tag == bindparam("tag"))
    .order_by(samples.c.time.desc())
    .limit(bindparam("limit"))
)
_REVISIONS = select(hours.c.hour, hours.c.revision).where(
    hours.c.unit == bindparam("unit"), hours.c.hour.between(bindparam("first"), bindparam("last"))
)


class SampleStore:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database, self._cache = database, cache

    def unseen(self, unit: str, sent: Samples) -> Samples:
        """`sent` without what is stored already, where that is quicker to find than to write."""
        if not _WORTH_COMPARING < count(sent) < MAX_READ // 20:
            return sent
        start, end = span(sent)
        # Reading a wide span would cost more than a few scattered values do.
        if len(sent) * (end - start) > _MAX_TAG_HOURS * HOUR:
            return sent
        try:
            stored = self.read(unit, sent.keys(), start, end, limit=20 * count(sent))
        except TooLargeError:
            return sent
        fresh = dict(sent)
        for tag, old in stored.items():
            new = sent[tag]
            old = old[np.searchsorted(old.time, new.time).clip(max=len(old) - 1)]
            same = (old.time == new.time) & (old.value == new.value) & (old.quality == new.quality)
            fresh[tag] = new[~same]
        return fresh

    def read(
        self,
        unit: str,
        names: Collection[str],
        start: int,
        end: int,
        held: Collection[str] = (),
        limit: int | None = None,
    ) -> Samples:
        """The tags' samples from `start` to `end`; for `held` tags, also the one before."""
        with self._database.reading() as connection:
            by_name = dict(sorted(tag_ids(connection, unit, names).items(), key=lambda e: e[1]))
            ids = list(by_name.values())
            if not ids:
                return {}
            if end - start <= _CACHED_SPAN:
                parts = self._hours(connection, unit, ids, start // HOUR, end // HOUR, limit)
                loaded_from = start // HOUR * HOUR
            else:
                rows, loaded_from = _selected(connection, ids, start, end, limit), start
                parts = _split(rows, ids, [start, end + 1])
            before = [
                _fetched(connection, _LAST_BEFORE, {"tag": id_, "start": loaded_from})
                for name, id_ in by_name.items()
                if name in held
            ]
        if before:
            parts = [*_split(np.vstack(before), ids, [0, loaded_from]), *parts]
        by_tag = dict(zip(by_name, packing.joined(parts), strict=False))
        return between(by_tag, start, end, held)

    def tags(self, unit: str) -> set[str]:
        return {row.name for row in self._database.rows(select(tags.c.name).filter_by(unit=unit))}

    def newest(self, unit: str) -> int | None:
        """The time of the unit's newest sample."""
        own = select(func.max(samples.c.time)).where(samples.c.tag == tags.c.id).scalar_subquery()
        rows = self._database.rows(select(own).select_from(tags).where(tags.c.unit == unit))
        return max((time for [time] in rows if time), default=None)

    def last_times(self, unit: str, names: Collection[str], limit: int) -> dict[str, Sequence[int]]:
        """Each of the tags that has samples, and the times of its last ones in ascending order."""
        with self._database.reading() as connection:
            found = {
                name: connection.scalars(_LAST_TIMES, {"tag": id_, "limit": limit}).all()
                for name, id_ in tag_ids(connection, unit, names).items()
            }
        return {name: times[::-1] for name, times in found.items() if times}

    def _hours(
        self,
        connection: Connection,
        unit: str,
        ids: list[int],
        first: int,
        last: int,
        limit: int | None,
    ) -> list[Columns]:
        """Each hour's samples: from the cache if it holds that hour's revision, else from SQL."""
        asked = {"unit": unit, "first": first, "last": last}
        revisions = dict(connection.execute(_REVISIONS, asked).all())
        if not revisions:
            return []
        tag_set = hashlib.blake2b(str(ids).encode(), digest_size=8).hexdigest()
        keys = {hour: f"tuyere:hour:{unit}:{tag_set}:{hour}" for hour in revisions}
        cached = zip(keys, self._cache.get(list(keys.values())), strict=True)
        parts = {
            hour: columns
            for hour, entry in cached
            if (columns := packing.unpack(entry, revisions[hour], len(ids)))
        }
        missed, entries = sorted(keys.keys() - parts.keys()), {}
        metrics.CACHE_HITS.inc(len(parts))
        metrics.CACHE_MISSES.inc(len(missed))
        values = sum(map(packing.count, parts.values())) if limit else 0
        _check_count(values, limit)
        for run in _runs(missed):
            edges = [hour * HOUR for hour in (*run, run[-1] + 1)]
            rows = _selected(connection, ids, edges[0], edges[-1] - 1, limit)
            _check_count(values := values + len(rows), limit)
            for hour, columns in zip(run, _split(rows, ids, edges), strict=True):
                parts[hour], entries[keys[hour]] = columns, packing.pack(columns, revisions[hour])
        if entries:
            self._cache.put(entries)
        return [parts[hour] for hour in sorted(parts)]


def tag_ids(connection: Connection, unit: str, names: Collection[str]) -> dict[str, int]:
    return dict(connection.execute(_TAGS, {"unit": unit, "names": list(names)}).all())


def _selected(
    connection: Connection, ids: list[int], start: int, end: int, limit: int | None
) -> Floats:
    query = _BETWEEN if limit is None else _BETWEEN.limit(limit + 1)
    rows = _fetched(connection, query, {"tags": ids, "start": start, "end": end})
    _check_count(len(rows), limit)
    return rows


def _fetched(connection: Connection, query: Executable, asked: dict[str, object]) -> Floats:
    """Shape (rows, 4): tag, time, value and quality, all of which float64 holds exactly."""
    with connection.execute(query, asked) as result:
        # From the driver's own cursor, as making SQLAlchemy's rows takes several times as long.
        cursor: Any = result.cursor
        cells = chain.from_iterable(chain.from_iterable(iter(partial(cursor.fetchmany, 500), [])))
        try:
            return np.fromiter(cells, np.float64).reshape(-1, 4)
        except sqlite3.OperationalError as error:  # SQLite reads its file only now
            raise exc.OperationalError(None, None, error) from error


def _split(rows: Floats, ids: list[int], edges: list[int]) -> list[Columns]:
    """Rows in the order of tag and time, as the columns from each edge up to the next."""
    time = rows[:, 1].astype("<i8")
    whole = time.tobytes(), rows[:, 2].astype("<f8").tobytes(), rows[:, 3].astype("<i8").tobytes()
    firsts = pairwise([*rows[:, 0].searchsorted(ids).tolist(), len(rows)])
    cuts = [(8 * (first + time[first:last].searchsorted(edges))).tolist() for first, last in firsts]
    return [
        [column[own[part] : own[part + 1]] for own in cuts for column in whole]
        for part in range(len(edges) - 1)
    ]


def _check_count(values: int, limit: int | None) -> None:
    if limit is not None and values > limit:
        raise TooLargeError(f"that span holds more than {limit:,} values: ask for it in parts")


def _runs(numbers: list[int]) -> list[list[int]]:
    """Ascending numbers, in short consecutive runs."""
    runs: list[list[int]] = []
    for number in numbers:
        if not runs or runs[-1][-1] != number - 1 or len(runs[-1]) == _HOURS_A_QUERY:
            runs.append([])
        runs[-1].append(number)
    return runs
