"""The reader's entry point: turns files into batches of samples and events."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from tuyere_models.core.errors import InputError
from tuyere_models.data.events import Event, settle_events
from tuyere_models.data.samples import Samples, merge
from tuyere_models.files.archives import unpacked
from tuyere_models.files.heats import holds_heats, table_heats
from tuyere_models.files.matrices import chunk_matrices, matrix_columns
from tuyere_models.files.repeats import FileSamples
from tuyere_models.files.source import Reading, Source
from tuyere_models.files.table_finder import read_tables
from tuyere_models.files.table_samples import SampleReader
from tuyere_models.files.timing.local_times import ClockChange
from tuyere_models.plant.unit import Unit


@dataclass(frozen=True)
class Batch:
    samples: Samples = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    table: str = ""  # the name of its file and sheet, for reports
    clock_change: ClockChange | None = None  # of a post, as `LiveTimes.change`

    @classmethod
    def of_all(cls, batches: Iterable["Batch"]) -> "Batch":
        """The batches merged into one."""
        held = list(batches)
        events = settle_events(event for batch in held for event in batch.events)
        return cls(merge(batch.samples for batch in held), events)


def read_batches(sources: Iterable[Source], unit: Unit, reading: Reading) -> Iterator[Batch]:
    """Memory holds one batch of a CSV file at a time, however long the file is."""
    for source in unpacked(sources, reading):
        rows_before = reading.rows
        with closing(FileSamples(unit)) as samples:
            batches = list(_set_aside(source, unit, reading, samples))
            if reading.rows == rows_before:
                causes = [f"{where}: {cause}" for cause, where in reading.first_left_out.items()]
                raise InputError(". ".join([f"{source.name} has no row that can be used", *causes]))
            for done, (batch, own) in enumerate(zip(batches, samples.averaged(), strict=True), 1):
                yield replace(batch, samples=own)
                reading.progress(f"Taking in {source.name}", done, len(batches))


def _set_aside(source: Source, unit: Unit, reading: Reading, held: FileSamples) -> Iterator[Batch]:
    """The file's batches without their samples, which are added to `held`."""
    for table in read_tables(source, unit, reading):
        if holds_heats(table):
            for heats in table_heats(table):
                held.add({}, table)
                yield Batch({}, heats, table.name)
            continue
        reader, columns = SampleReader(table), matrix_columns(table)
        for chunk in table.chunks():
            held.add(reader.read(chunk), table)
            matrices = chunk_matrices(table, columns, chunk, reader.numbers) if columns else ()
            yield Batch({}, list(matrices), table.name)
        reader.finish()
