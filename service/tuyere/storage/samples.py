"""Raw samples in SQL, read an hour at a time through the cache."""

import hashlib
import zlib
from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from tuyere import metrics
from tuyere.storage.cache import Cache
from tuyere.storage.database import Database
from tuyere.storage.schema import hours, samples, tags
from tuyere_models.arrays import Floats
from tuyere_models.errors import TooLargeError
from tuyere_models.samples import Readings, Samples, between, count, span
from tuyere_models.times import DAY, HOUR

MOST_READ = 2_000_000  # values that a request may ask to be shown
_HOURS_A_QUERY = 6
_CACHED_SPAN = 16 * DAY  # a longer read would only push the windows out
# Below this many values, writing them again costs less than finding out that they are there.
_WORTH_COMPARING = 200

_COLUMNS = select(samples.c.tag, samples.c.time, samples.c.value, samples.c.quality)
_BETWEEN = _COLUMNS.where(
    samples.c.tag.in_(bindparam("tags", expanding=True)),
    samples.c.time.between(bindparam("start"), bindparam("end")),
)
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
    .limit(bindparam("most"))
)
_REVISIONS = select(hours.c.hour, hours.c.revision).where(
    hours.c.unit == bindparam("unit"), hours.c.hour.between(bindparam("first"), bindparam("last"))
)


class SampleStore:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database, self._cache = database, cache

    def unseen(self, unit: str, sent: Samples) -> Samples:
        """`sent` without what is stored already, where that is quicker to find than to write."""
        if not _WORTH_COMPARING < count(sent) < MOST_READ // 20:
            return sent
        start, end = span(sent)
        # Reading a wide span would cost more than a few scattered values do.
        try:
            stored = self.read(unit, sent.keys(), start, end, most=20 * count(sent))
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
        most: int | None = None,
    ) -> Samples:
        """The tags' samples from `start` to `end`; for `held` tags, also the one before."""
        with self._database.reading() as connection:
            ids = tag_ids(connection, unit, names)
            wanted = sorted(ids.values())
            if end - start <= _CACHED_SPAN:
                parts = self._hours(connection, unit, wanted, start // HOUR, end // HOUR, most)
                loaded_from = start // HOUR * HOUR
            else:
                parts, loaded_from = [_selected(connection, wanted, start, end, most)], start
            for name in ids.keys() & held:
                before = connection.execute(_LAST_BEFORE, {"tag": ids[name], "start": loaded_from})
                parts.append(_table(before.all()))
        rows = np.concatenate([_table([]), *parts])
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        whole = Readings(
            rows[:, 1].astype(np.int64), rows[:, 2].copy(), rows[:, 3].astype(np.int64)
        )
        bounds = np.searchsorted(rows[:, 0], [[id_, id_ + 1] for id_ in ids.values()])
        by_tag = {name: whole[first:last] for name, (first, last) in zip(ids, bounds, strict=True)}
        return between(by_tag, start, end, held)

    def tags(self, unit: str) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(tags.c.name).where(tags.c.unit == unit)))

    def newest(self, unit: str) -> int | None:
        """The time of the unit's newest sample."""
        own = select(func.max(samples.c.time)).where(samples.c.tag == tags.c.id).scalar_subquery()
        with self._database.reading() as connection:
            times = connection.scalars(select(own).select_from(tags).where(tags.c.unit == unit))
            return max(filter(None, times), default=None)

    def last_times(
        self, unit: str, names: Collection[str], most: int
    ) -> list[tuple[str, Sequence[int]]]:
        """Each of the tags that has samples, and the times of its last ones in ascending order."""
        with self._database.reading() as connection:
            found = {
                name: connection.scalars(_LAST_TIMES, {"tag": id_, "most": most}).all()
                for name, id_ in tag_ids(connection, unit, names).items()
            }
        return [(name, times[::-1]) for name, times in found.items() if times]

    def _hours(
        self,
        connection: Connection,
        unit: str,
        ids: list[int],
        first: int,
        last: int,
        most: int | None,
    ) -> list[Floats]:
        """Each hour's rows: from the cache if it holds that hour's revision, else from SQL."""
        asked = {"unit": unit, "first": first, "last": last}
        revisions = {row.hour: row.revision for row in connection.execute(_REVISIONS, asked)}
        if not revisions or not ids:
            return []
        tag_set = hashlib.blake2b(str(ids).encode(), digest_size=8).hexdigest()
        keys = {hour: f"tuyere:samples:{unit}:{tag_set}:{hour}" for hour in revisions}
        parts, missed = [], []
        for hour, entry in zip(keys, self._cache.get(list(keys.values())), strict=True):
            if entry and entry[:16] == _seal(revisions[hour], entry[16:]):
                parts.append(np.frombuffer(entry, "<f8", offset=16).reshape(-1, 4))
            else:
                missed.append(hour)
        metrics.CACHE_HITS.inc(len(parts))
        metrics.CACHE_MISSES.inc(len(missed))
        _check_count(sum(map(len, parts)), most)
        entries = {}
        for run in _runs(sorted(missed)):
            rows = _selected(connection, ids, run[0] * HOUR, (run[-1] + 1) * HOUR - 1, most)
            parts.append(rows)
            _check_count(sum(map(len, parts)), most)
            hour_of = rows[:, 1] // HOUR
            for hour in run:
                content = rows[hour_of == hour].astype("<f8").tobytes()
                entries[keys[hour]] = _seal(revisions[hour], content) + content
        if entries:
            self._cache.put(entries)
        return parts


def tag_ids(connection: Connection, unit: str, names: Collection[str]) -> dict[str, int]:
    found = connection.execute(_TAGS, {"unit": unit, "names": list(names)})
    return {row.name: row.id for row in found}


def _selected(
    connection: Connection, ids: list[int], start: int, end: int, most: int | None
) -> Floats:
    query = _BETWEEN if most is None else _BETWEEN.limit(most + 1)
    rows = connection.execute(query, {"tags": ids, "start": start, "end": end}).all()
    _check_count(len(rows), most)
    return _table(rows)


def _check_count(values: int, most: int | None) -> None:
    if most is not None and values > most:
        raise TooLargeError(f"that span holds more than {most:,} values: ask for it in parts")


def _table(rows: Sequence[Sequence[object]]) -> Floats:
    """Shape (rows, 4): tag, time, value and quality, all of which float64 holds exactly."""
    return np.array([tuple(row) for row in rows], np.float64).reshape(-1, 4)


def _seal(revision: int, content: bytes) -> bytes:
    return revision.to_bytes(8) + zlib.crc32(content).to_bytes(8)


def _runs(numbers: list[int]) -> list[list[int]]:
    """Ascending numbers, in short consecutive runs."""
    runs: list[list[int]] = []
    for number in numbers:
        if not runs or runs[-1][-1] != number - 1 or len(runs[-1]) == _HOURS_A_QUERY:
            runs.append([])
        runs[-1].append(number)
    return runs
