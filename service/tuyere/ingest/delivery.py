"""Data that is sent in one piece, as in a request. It is read, checked, and stored whole."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from tuyere.ingest.intake import Intake
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE
from tuyere_models.data.heats import HEAT
from tuyere_models.data.matrices import charged
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.heats import row_heats
from tuyere_models.files.samples import column_samples
from tuyere_models.files.source import Limits, Reading, Source
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.chute import Matrix
from tuyere_models.plant.unit import Unit

DATA_LIMITS = Limits(rows=200_000, cells=2_000_000, sheet_cells=2_000_000, unpacked_bytes=256 << 20)

Columns: TypeAlias = Mapping[str, Sequence[Any]]  # by tag
Receipt: TypeAlias = dict[str, Any]  # tells the sender what was stored, and what looks wrong


class Delivery:
    """Call one method, once. If any row cannot be used, it raises and stores nothing."""

    def __init__(self, intake: Intake, name: str, unit: Unit, sender: str, now: int) -> None:
        self._intake, self._name, self._unit, self._sender = intake, name, unit, sender
        self._reading = Reading(limits=DATA_LIMITS, latest=now + CLOCK_TOLERANCE, whole=True)

    def samples(self, time: Sequence[str], values: Columns, quality: Columns) -> Receipt:
        return self._store(Batch(column_samples(time, values, quality, self._unit, self._reading)))

    def file_of_samples(self, content: bytes) -> Receipt:
        batch = self._read(content)
        if any(event.kind == HEAT for event in batch.events):
            raise InputError("the file is a table of heats: post it to /heats")
        return self._store(batch)

    def heats(self, rows: Sequence[Mapping[str, Any]]) -> Receipt:
        return self._store(Batch(events=row_heats(rows, ArcFurnace.of(self._unit), self._reading)))

    def file_of_heats(self, content: bytes) -> Receipt:
        batch = self._read(content)
        if batch.samples:
            raise InputError(
                "a table in the file has no column for the heat or its tap_temperature"
            )
        return self._store(batch)

    def matrix(self, time: int, matrix: Matrix) -> Receipt:
        if time > self._reading.latest:
            raise InputError("time: it is more than five minutes ahead of the clock", "time")
        return self._store(Batch(events=[charged(time, matrix)]))

    def _read(self, content: bytes) -> Batch:
        source = Source.of_bytes("the file", content)
        return Batch.of_all(read_batches([source], self._unit, self._reading))

    def _store(self, batch: Batch) -> Receipt:
        summary = DataSummary(self._unit)
        summary.add(batch)
        return {
            "received": count(batch.samples) + len(batch.events),
            "stored": self._intake.store(self._name, batch, self._sender),
            "unmapped": summary.unmapped(self._reading),
            "bad": summary.bad,
            "notes": summary.suspect_units() + self._reading.notes,
        }
