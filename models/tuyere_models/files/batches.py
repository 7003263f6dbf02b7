"""The reader's entry point: turns files into batches of samples and events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tuyere_models.core.errors import InputError
from tuyere_models.data.events import Event, settle_events
from tuyere_models.data.samples import Samples, merge
from tuyere_models.files.heats import holds_heats, table_heats
from tuyere_models.files.matrices import chunk_matrices, holds_matrices
from tuyere_models.files.samples import chunk_samples
from tuyere_models.files.source import Reading, Source
from tuyere_models.files.tables import read_tables
from tuyere_models.plant.unit import Unit


@dataclass(frozen=True)
class Batch:
    samples: Samples = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    table: str = ""  # the name of its file and sheet, for reports

    @classmethod
    def of_all(cls, batches: Iterable["Batch"]) -> "Batch":
        """The batches merged into one."""
        held = list(batches)
        events = settle_events(event for batch in held for event in batch.events)
        return cls(merge(batch.samples for batch in held), events)


def read_batches(sources: Iterable[Source], unit: Unit, reading: Reading) -> Iterator[Batch]:
    """Memory holds one batch of a CSV file at a time, however long the file is."""
    for source in sources:
        rows_before = reading.rows
        for table in read_tables(source, unit, reading):
            if holds_heats(table):
                yield from (Batch({}, heats, table.name) for heats in table_heats(table))
                continue
            for chunk in table.chunks():
                matrices = chunk_matrices(table, chunk) if holds_matrices(table) else ()
                yield Batch(chunk_samples(table, chunk), list(matrices), table.name)
        if reading.rows == rows_before:
            causes = [f"{where}: {cause}" for cause, where in reading.first_left_out.items()]
            raise InputError(". ".join([f"{source.name} has no row that can be used", *causes]))
