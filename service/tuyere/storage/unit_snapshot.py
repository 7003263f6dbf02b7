"""Reads all of a unit's stored data in a span, from one snapshot and a few rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from tuyere.storage.events import read_versions
from tuyere.storage.schema import hours, samples, tags
from tuyere_models.core.times import HOUR
from tuyere_models.data.events import Event, Version

_ROWS_IN_MEMORY = 5000


@dataclass(frozen=True)
class UnitSnapshot:
    connection: Connection
    unit: str
    start: int
    end: int

    def samples(self) -> Iterator[tuple[int, str, float | None, int]]:
        """Time, tag, value and quality, in time order."""
        written = select(hours.c.hour).where(
            hours.c.unit == self.unit, hours.c.hour.between(self.start // HOUR, self.end // HOUR)
        )
        within = (
            select(samples.c.time, tags.c.name, samples.c.value, samples.c.quality)
            .join_from(tags, samples, samples.c.tag == tags.c.id)
            .where(
                tags.c.unit == self.unit,
                samples.c.time.between(bindparam("first"), bindparam("last")),
            )
            .order_by(samples.c.time, tags.c.id)
            .execution_options(yield_per=_ROWS_IN_MEMORY)
        )
        for hour in self.connection.scalars(written.order_by(hours.c.hour)).all():
            first, last = max(hour * HOUR, self.start), min((hour + 1) * HOUR - 1, self.end)
            yield from self.connection.execute(within, {"first": first, "last": last})

    def events(self, kind: str) -> Iterator[Event]:
        """In time order."""
        return (versions[-1].event for versions in self.versions(kind))

    def versions(self, kind: str) -> Iterator[list[Version]]:
        """Each event as the list of its versions. The last is the present one."""
        return read_versions(self.connection, self.unit, kind, self.start, self.end)
