"""What the sources share that poll tables. They are read by the same reader as files and posts."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field, field_validator

from tuyere.ingest.posts import moved, times_of
from tuyere.ingest.sources import Context, Seen, Source
from tuyere.storage.record.heads import MAX_TAGS
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE, DAY, SECOND, iso, now
from tuyere_models.data.heats import HEAT
from tuyere_models.files import source as files
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.stray_rows import SecondHeaderError
from tuyere_models.files.timing.local_times import LiveTimes
from tuyere_models.files.timing.time_columns import IN_FUTURE
from tuyere_models.plant.sections import Duration
from tuyere_models.plant.unit import Unit

# With limits, a workbook is first tried in another process, so a crash costs only that file.
_LIMITS = files.Limits(
    cells=20_000_000, tags=MAX_TAGS, sheet_cells=10_000_000, unpacked_bytes=1 << 30
)


class TableSource(Source):
    every: Annotated[Duration, Field(ge=SECOND // 10, le=DAY)] = 5 * SECOND
    timezone: str | None = None  # of its times that have no offset, if that is not the unit's

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        return Unit.known_timezone(name)

    def as_written(self, context: Context) -> Unit:
        """The unit, in the time zone of this source's rows."""
        keys: dict[str, Any] = dict(context.unit, timezone=self.timezone or context.unit.timezone)
        return type(context.unit).model_construct(**keys)  # a copy would keep the cached zone


@dataclass
class Rows:
    """What could be used of some tables, and what was wrong with the rest."""

    batches: list[Batch] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how they were read
    units: dict[str, str] = field(default_factory=dict)  # by tag, where they are stated
    newest: int = 0
    has_blocks: bool = False  # as a `Reading` has
    due: int | None = None  # when the first row that was left out as too early can be stored

    def read(self, file: files.Source, unit: Unit) -> None:
        """Adds the file's rows. If it raises an InputError, it has added none."""
        latest, times = (present := now()) + CLOCK_TOLERANCE, LiveTimes(present)
        reading = files.Reading(_LIMITS, is_post=True, to_utc=times.to_utc, units=self.units)
        try:
            batches = list(read_batches([file], unit, reading))
        except InputError as error:
            if reading.rows or not reading.left_out or isinstance(error, SecondHeaderError):
                raise
            batches = []  # each of its rows was left out, for a cause of its own
        self.has_blocks |= reading.has_blocks
        self.notes += reading.notes
        for cause, where in reading.first_left_out.items():
            self.warnings.append(f"{where}: {cause}")
        early: list[int] = []
        for batch in (each for each in batches if each.samples or each.events):
            own = times_of(batch)
            if (is_early := own > latest).any():
                early.append(own[is_early].item(0))
                batch = moved(batch, own, 0 * own, ~is_early)
            self.newest = max(self.newest, int(own[~is_early].max(initial=0)))
            self.batches.append(replace(batch, clock_change=times.change))
        if early:
            self.warnings.append(f"{file.name}, {iso(min(early))}: {IN_FUTURE}")
            self.due = min(min(early) - CLOCK_TOLERANCE, self.due or min(early))


def last_values(tables: Iterable[Rows]) -> Generator[Seen | str, None, None]:
    """For `check`: each tag's newest value, the newest heat's, and what was noticed."""
    found: dict[str, Seen] = {}
    remarks: dict[str, None] = {}
    for rows in tables:
        remarks |= dict.fromkeys([*rows.notes, *rows.warnings])
        for seen in (each for batch in rows.batches for each in _values(batch)):
            if (seen.time or 0) >= (found.get(seen.tag, seen).time or 0):
                found[seen.tag] = seen._replace(unit=rows.units.get(seen.tag, ""))
    yield from found.values()
    yield from remarks
    if remarks and not found:
        raise InputError("none of its rows can be used")


def _values(batch: Batch) -> Iterable[Seen]:
    for tag, readings in batch.samples.items():
        yield Seen(tag, readings.value.item(-1), readings.time.item(-1))
    for event in batch.events:
        yield Seen(event.kind, event.key, event.time)
        if event.kind == HEAT:
            yield from (Seen(name, cell, event.time) for name, cell in event.body.items())
