"""Data that is sent in one piece, as in a request. What can be used of it is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tuyere.ingest.dating import LeftOut, Taken
from tuyere.storage.record.heads import MAX_TAGS
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE
from tuyere_models.data.heats import HEAT
from tuyere_models.data.matrices import BACKWARDS, charged
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.heats import row_heats
from tuyere_models.files.samples import Columns, column_samples
from tuyere_models.files.source import Limits, Reading, Source
from tuyere_models.files.timing.local_times import LiveTimes
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit

DATA_LIMITS = Limits(
    rows=200_000, cells=2_000_000, tags=MAX_TAGS, sheet_cells=2_000_000, unpacked_bytes=256 << 20
)


class Delivered(NamedTuple):
    """A batch for the intake, and what looks wrong in it."""

    batch: Batch
    unmapped: list[str]
    bad: Mapping[str, Mapping[str, int]]
    left_out: list[LeftOut]
    notes: list[str]

    def receipt(self, taken: Taken) -> dict[str, Any]:
        """What the sender is told."""
        return {
            "received": count(self.batch.samples) + len(self.batch.events),
            "stored": taken.changed,
            "replaced": taken.replaced,
            "unmapped": self.unmapped,
            "bad": self.bad,
            "left_out": [vars(each) for each in (*self.left_out, *taken.left_out)],
            "notes": [
                *self.notes,
                *(n for n in taken.notes if not any(n in own for own in self.notes)),
            ],
        }


class Delivery:
    """Call one method, once. It raises if nothing can be used. The intake judges the clock."""

    def __init__(self, unit: Unit, now: int) -> None:
        self._unit, self._now, self._times = unit, now, LiveTimes(now)
        self._reading = Reading(limits=DATA_LIMITS, is_post=True, to_utc=self._times.to_utc)

    def samples(self, time: Sequence[Any], values: Columns, quality: Columns) -> Delivered:
        samples = column_samples(time, values, quality, self._unit, self._reading)
        return self._checked(Batch(samples))

    def file_of_samples(self, content: bytes) -> Delivered:
        batch = self._read(content)
        if any(event.kind == HEAT for event in batch.events):
            raise InputError("the file is a table of heats: post it to /heats")
        return self._checked(batch)

    def heats(self, rows: Sequence[Mapping[str, Any]]) -> Delivered:
        heats = row_heats(rows, ArcFurnace.of(self._unit), self._reading)
        return self._checked(Batch(events=heats))

    def file_of_heats(self, content: bytes) -> Delivered:
        batch = self._read(content)
        if batch.samples:
            raise InputError(
                "a table in the file has no column for the heat or its tap_temperature"
            )
        return self._checked(batch)

    def matrix(self, time: int, rows: Mapping[str, Sequence[float]]) -> Delivered:
        chute = BlastFurnace.of(self._unit).chute
        if chute.runs_backwards(matrix := chute.checked(rows)):
            self._reading.note(BACKWARDS)
        if time > self._now + CLOCK_TOLERANCE:
            raise InputError("time: it is more than five minutes ahead of the clock", "time")
        return self._checked(Batch(events=[charged(time, matrix)]))

    def _read(self, content: bytes) -> Batch:
        source = Source.of_bytes("the file", content)
        return Batch.of_all(read_batches([source], self._unit, self._reading))

    def _checked(self, batch: Batch) -> Delivered:
        reading = self._reading
        left_out = [LeftOut(c, n, reading.first_left_out[c]) for c, n in reading.left_out.items()]
        if left_out and not (batch.samples or batch.events):
            raise InputError(f"{left_out[0].first}: {left_out[0].cause}", reading.first_field)
        if self._times.change:
            batch = replace(batch, clock_change=self._times.change)
        summary = DataSummary(self._unit)
        summary.add(batch)
        notes = summary.suspect_units() + reading.notes
        return Delivered(batch, summary.unmapped(reading), summary.bad, left_out, notes)
