"""Reads all of a unit's stored data in a span, from one snapshot and a little at a time."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import Connection, select

from tuyere.storage.clocks import SenderClock, read_clocks
from tuyere.storage.events import read_versions
from tuyere.storage.record import blocks, log
from tuyere.storage.record.entries import QUALITY, TAG, WITHDRAWN, Entries, standing, standing_each
from tuyere.storage.record.heads import Names, names_of, read_head
from tuyere.storage.schema import data_changes
from tuyere_models.data.events import Event, Version
from tuyere_models.data.samples import Samples

_ENTRIES_A_STRETCH = 100_000


@dataclass(frozen=True)
class UnitSnapshot:
    connection: Connection
    unit: str
    start: int
    end: int

    @cached_property
    def tag_names(self) -> dict[int, str]:
        return {id_: name for name, id_ in self._names.tags.items()}

    @cached_property
    def author_names(self) -> dict[int, str]:
        query = select(-data_changes.c.id, data_changes.c.who).where(
            data_changes.c.unit == self.unit
        )
        imports = dict(self.connection.execute(query).all())
        return imports | {id_: name for name, id_ in self._names.authors.items()}

    def entries(
        self, tags: Collection[str] = (), only_corrected: bool = False
    ) -> Iterator[Entries]:
        """Stretch after stretch of time, each ordered by tag and time. Of those tags, or of all.

        With `only_corrected`, blocks in which no value can have a second version are left out.
        """
        ids = [id_ for id_, name in self.tag_names.items() if name in tags or not tags]
        logged = self._logged[np.isin(self._logged.column(TAG), ids)]
        logged_times = np.unique(logged.time)
        waiting: dict[int, deque[blocks.Block]] = defaultdict(deque)
        for block in blocks.around(self.connection, ids, self.start, self.end):
            is_wanted = (
                not only_corrected
                or block.versions > block.standing
                or block.holds_any(logged_times)
            )
            if is_wanted and block.last >= self.start and block.first <= self.end:
                waiting[block.tag].append(block)
        # One block of each tag is open at a time, so a stretch ends where the first of them does.
        opened: dict[int, Entries] = {}
        start, rows = self.start, _ENTRIES_A_STRETCH // max(len(waiting), 1) + 1
        while start <= self.end:
            due = [own.popleft() for tag, own in waiting.items() if own and tag not in opened]
            found = blocks.read_entries(self.connection, due, start, self.end)
            opened |= {block.tag: own for block, own in zip(due, found, strict=True) if len(own)}
            longer = (own for tag, own in opened.items() if waiting[tag] or len(own) > rows)
            end = min([self.end, *(own.time[:rows].item(-1) for own in longer)])
            cuts = {tag: own.time.searchsorted(end, "right") for tag, own in opened.items()}
            parts = [opened[tag][:cut] for tag, cut in cuts.items()]
            both = Entries.of_all([*parts, logged[(logged.time >= start) & (logged.time <= end)]])
            if len(both):
                yield both[both.order()]
            opened = {tag: opened[tag][cut:] for tag, cut in cuts.items() if cut < len(opened[tag])}
            start = end + 1

    def samples(self) -> Iterator[Entries]:
        """The samples that stand, in stretches and in time order. Their origins are not kept."""
        for entries in self.entries():
            if not entries.is_first().all() or WITHDRAWN in entries.column(QUALITY):
                each = entries.by_tag()
                entries = Entries.of_all(
                    [Entries.of(t, standing(e.readings()), 0, 0) for t, e in each]
                )
            if len(entries):
                yield entries[entries.time.argsort(stable=True)]

    def readings(self, tags: Collection[str]) -> Samples:
        """The samples that stand, of those tags."""
        ids = {tag: id_ for tag, id_ in self._names.tags.items() if tag in tags}
        found = Entries.of_all(list(self.entries(ids)) if ids else []).readings_of(ids)
        return standing_each({tag: [own] for tag, own in found.items()})

    @cached_property
    def clocks(self) -> list[SenderClock]:
        return read_clocks(self.connection, self.unit)

    def events(self, kind: str) -> Iterator[Event]:
        """In time order."""
        return (versions[-1].event for versions in self.versions(kind))

    def versions(self, kind: str) -> Iterator[list[Version]]:
        """Each event as the list of its versions. The last is the present one."""
        return read_versions(self.connection, self.unit, kind, self.start, self.end)

    @cached_property
    def _logged(self) -> Entries:
        return log.read_overlapping(self.connection, self.unit, self.start, self.end)

    @cached_property
    def _names(self) -> Names:
        head = read_head(self.connection, self.unit)
        return names_of(self.connection, head) if head else Names(0, {}, {})
