"""Data that is sent in one piece, as in a request. It is read and checked whole."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tuyere.storage.record.entries import Stored
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE
from tuyere_models.data.heats import HEAT
from tuyere_models.data.matrices import charged
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.heats import row_heats
from tuyere_models.files.samples import Columns, column_samples
from tuyere_models.files.source import Limits, Reading, Source
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.chute import Matrix
from tuyere_models.plant.unit import Unit

DATA_LIMITS = Limits(rows=200_000, cells=2_000_000, sheet_cells=2_000_000, unpacked_bytes=256 << 20)


class Delivered(NamedTuple):
    """A batch for the intake, and what looks wrong in it."""

    batch: Batch
    unmapped: list[str]
    bad: Mapping[str, Mapping[str, int]]
    notes: list[str]

    def receipt(self, stored: Stored) -> dict[str, Any]:
        """What the sender is told."""
        return {
            "received": count(self.batch.samples) + len(self.batch.events),
            "stored": stored.changed,
            "replaced": stored.replaced,
            "unmapped": self.unmapped,
            "bad": self.bad,
            "notes": self.notes,
        }


class Delivery:
    """Call one method, once. If any row cannot be used, it raises."""

    def __init__(self, unit: Unit, now: int) -> None:
        self._unit = unit
        self._reading = Reading(limits=DATA_LIMITS, latest=now + CLOCK_TOLERANCE, whole=True)

    def samples(self, time: Sequence[str], values: Columns, quality: Columns) -> Delivered:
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

    def matrix(self, time: int, matrix: Matrix) -> Delivered:
        if time > self._reading.latest:
            raise InputError("time: it is more than five minutes ahead of the clock", "time")
        return self._checked(Batch(events=[charged(time, matrix)]))

    def _read(self, content: bytes) -> Batch:
        source = Source.of_bytes("the file", content)
        return Batch.of_all(read_batches([source], self._unit, self._reading))

    def _checked(self, batch: Batch) -> Delivered:
        summary = DataSummary(self._unit)
        summary.add(batch)
        notes = summary.suspect_units() + self._reading.notes
        return Delivered(batch, summary.unmapped(self._reading), summary.bad, notes)
