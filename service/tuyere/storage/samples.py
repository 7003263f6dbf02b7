"""Reads the samples that stand, from the blocks and the log."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

import cachetools
from sqlalchemy import Connection, select

from tuyere.core.settings import Settings
from tuyere.storage.clocks import SenderClock, read_clocks
from tuyere.storage.database import Database
from tuyere.storage.events import event_span, first_posted
from tuyere.storage.record import blocks, log
from tuyere.storage.record.arrivals import TagArrivals, first_post, read_arrivals
from tuyere.storage.record.entries import standing, standing_each
from tuyere.storage.record.heads import Head, names_of, read_head
from tuyere.storage.record.windows import BYTES_A_TAG, Window, Windows
from tuyere.storage.schema import units
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.errors import TooLargeError
from tuyere_models.core.times import EARLIEST, LATEST, MINUTE
from tuyere_models.data.samples import Readings, Samples, between, count, span, thinned
from tuyere_models.data.steady import mark_tag, marked, measured_tag, steady_between

MAX_READ = 2_000_000  # values that a request may ask to be shown
_SLACK = 6 * MINUTE  # of a window, since the ledger asks about a moment a little before now


class SampleStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._windows = database, Windows(database, settings.cache_mb << 20)
        # By digest, so that a compaction does not make a window of days decode them all again.
        self._thinned = cachetools.LRUCache[int, Readings](settings.cache_mb << 18, _size)
        self._thinned_lock = threading.Lock()
        self._cache: blocks.Cache | None = None
        if settings.redis_url:
            from tuyere.storage.redis_cache import RedisCache  # imported only when it is used

            self._cache = RedisCache(settings.redis_url.get_secret_value())

    def read(
        self,
        unit: str,
        names: Collection[str],
        start: int,
        end: int,
        held: Collection[str] = (),
        limit: int | None = None,
    ) -> Samples:
        """The tags' samples from `start` to `end`; for `held` tags, also the one before.

        A value is repeated where its source has marked it as steady.
        """
        with self._database.reading() as connection:
            if not (head := read_head(connection, unit)):
                return {}
            whole = self._read(connection, head, names, start, end, held, limit)
        found = steady_between(whole.samples, start, end, held, whole.steady)
        check_count(count(found), limit)
        return found

    def window(
        self,
        unit: str,
        names: frozenset[str],
        start: int,
        end: int,
        held: tuple[str, ...],
        detailed: int | None = None,
    ) -> Samples:
        """As `read`, for a span of one length that is asked for again and again as time goes on.

        With `detailed`, samples from more than that long before `end` may be `thinned`.
        """
        key, since = (names, held, end - start, detailed), start - _SLACK
        thin_before = EARLIEST if detailed is None else end - detailed - _SLACK

        def cut(window: Window) -> Window:
            kept = between(window.samples, since, LATEST, held + window.steady)
            kept = kept if detailed is None else thinned(kept, thin_before)
            return window._replace(samples=kept, since=since)

        def trim(window: Window) -> Window:
            return cut(window) if window.since < since - _SLACK else window

        if (whole := self._windows.get(unit, key, start, trim)) is None:
            with self._database.reading() as connection:
                if not (head := read_head(connection, unit)):
                    return {}
                is_recent = (head.newest or 0) - end <= max(end - start, _SLACK)
                until = LATEST if is_recent else end
                whole = self._read(connection, head, names, since, until, held, None, thin_before)
            if is_recent:
                self._windows.put(unit, key, whole := _copied(cut(whole)))
        return steady_between(whole.samples, start, end, held, whole.steady)

    @contextmanager
    def snapshot(self, unit: str, start: int, end: int) -> Iterator[UnitSnapshot]:
        with self._database.reading() as connection:
            yield UnitSnapshot(connection, unit, start, end)

    def arrivals(
        self,
        unit: str,
        names: Collection[str],
        within: tuple[int, int],
        held: Collection[str],
        by: int,
    ) -> dict[str, TagArrivals]:
        """As `read`, with every version that tells what stood at any moment from `by` on.

        Marks of steady values are given as they are stored.
        """
        with self._database.reading() as connection:
            if not (head := read_head(connection, unit)):
                return {}
            steady = marked(names, names_of(connection, head).tags)
            names, held = [*names, *map(mark_tag, steady)], [*held, *steady]
            return read_arrivals(connection, head, names, within, held, by)

    def span(self, unit: str, names: Collection[str]) -> tuple[int, int] | None:
        """The first and last time of those tags' samples, and of the unit's events."""
        with self._database.reading() as connection:
            times = event_span(connection, unit)
            if head := read_head(connection, unit):
                known = names_of(connection, head).tags
                ids = {n: id_ for n, id_ in known.items() if measured_tag(n) in names}
                logged = log.read_all(connection, head).entries.readings_of(ids)
                times += [*blocks.span(connection, ids.values()), *(span(logged) if logged else ())]
        return (min(times), max(times)) if times else None

    def digests(self, unit: str, names: Collection[str], start: int, end: int) -> list[int]:
        """Of the blocks that `read` would use. While they stay, only the log can change it."""
        with self._database.reading() as connection:
            head = read_head(connection, unit)
            known = names_of(connection, head).tags if head else {}
            ids = [id_ for name, id_ in known.items() if measured_tag(name) in names]
            return [block.digest for block in blocks.around(connection, ids, start, end)]

    def connected(self, unit: str, start: int, end: int) -> int:
        """When the unit's first post arrived, of samples or events, limited to that span."""
        with self._database.reading(unlimited=True) as connection:
            first = min(first_posted(connection, unit), end)
            if head := read_head(connection, unit):
                first = first_post(connection, head, start, first)
        return max(first, start)

    def tags(self, unit: str) -> set[str]:
        with self._database.reading() as connection:
            head = read_head(connection, unit)
            return set(names_of(connection, head).tags if head else ())

    def head(self, unit: str) -> Head | None:
        with self._database.reading() as connection:
            return read_head(connection, unit)

    def newest(self) -> dict[str, int]:
        """The time of the newest sample of each unit that has any."""
        query = select(units.c.name, units.c.newest).where(units.c.newest.is_not(None))
        return {row.name: row.newest for row in self._database.rows(query)}

    def clocks(self, unit: str) -> list[SenderClock]:
        """Of the senders whose clocks are, or once were, wrong."""
        with self._database.reading() as connection:
            return read_clocks(connection, unit)

    def last_times(
        self, unit: str, names: frozenset[str], limit: int, end: int = LATEST
    ) -> dict[str, Sequence[int]]:
        """Each tag that has samples by `end`, and up to `limit` of its last times, ascending.

        Those at which its value was marked as steady count too.
        """

        def trim(window: Window) -> Window:
            kept = between(window.samples, EARLIEST, end)
            return window._replace(samples={tag: each[-limit:] for tag, each in kept.items()})

        window = self._windows.get(unit, (names, limit), end, trim) if end == LATEST else None
        if window is None:
            with self._database.reading() as connection:
                if not (head := read_head(connection, unit)):
                    return {}
                window = _copied(trim(self._read(connection, head, names, end, end, None)))
            if end == LATEST:
                self._windows.put(unit, (names, limit), window)
        found = {name: own.time.tolist() for name, own in window.samples.items() if len(own)}
        for tag in window.steady:
            if (marks := found.pop(mark_tag(tag), None)) and tag in found:
                found[tag] = sorted({*found[tag], *marks})[-limit:]
        return {**found}

    def _read(
        self,
        connection: Connection,
        head: Head,
        names: Collection[str],
        start: int,
        end: int,
        held: Collection[str] | None,
        limit: int | None = None,
        thin_before: int = EARLIEST,
    ) -> Window:
        """Whole blocks and the whole log, so it holds more than the span. None holds every tag."""
        known = names_of(connection, head).tags
        steady = marked(names, known)
        names = [*names, *map(mark_tag, steady)]
        held = {*names} if held is None else {*held, *steady}
        name_of = dict(sorted((known[name], name) for name in names if name in known))
        wanted = [
            block
            for block in blocks.around(connection, name_of, start, end)
            if block.standing
            and block.first <= end
            and (block.last >= start or name_of[block.tag] in held)
        ]
        check_count(sum(b.standing for b in wanted if start <= b.first and b.last <= end), limit)
        parts: dict[str, list[Readings]] = defaultdict(list)
        stored = self._readings(connection, wanted, thin_before)
        for block, readings in zip(wanted, stored, strict=True):
            parts[name_of[block.tag]].append(readings)
        ids, logged = {name: id_ for id_, name in name_of.items()}, log.read_all(connection, head)
        for name, readings in logged.entries.readings_of(ids).items():
            parts[name].append(readings)
        return Window(standing_each(parts), start, logged.mark, ids, steady)

    def _readings(
        self, connection: Connection, wanted: Sequence[blocks.Block], thin_before: int
    ) -> Iterator[Readings]:
        """Blocks that end before that time are thinned, and kept so for the next time."""
        with self._thinned_lock:
            known = {b: self._thinned.get(b.digest) for b in wanted if b.last < thin_before}
        unread = [block for block in wanted if known.get(block) is None]
        read = blocks.read_readings(connection, unread, self._cache)
        for block in wanted:
            if (readings := known.get(block)) is None:
                readings = next(read)
                if block in known:
                    [readings] = thinned({"": standing(readings)}, LATEST).values()
                    with self._thinned_lock, suppress(ValueError):  # if larger than the cache
                        self._thinned[block.digest] = readings
            yield readings


def _copied(window: Window) -> Window:
    """So that it no longer keeps alive the longer arrays that it was cut from."""
    parts = {name: [readings] for name, readings in window.samples.items()}
    return window._replace(samples=standing_each(parts))


def _size(readings: Readings) -> int:
    return 3 * readings.time.nbytes + BYTES_A_TAG


def check_count(values: int, limit: int | None) -> None:
    if limit is not None and values > limit:
        raise TooLargeError(f"that span holds more than {limit:,} values: ask for it in parts")
