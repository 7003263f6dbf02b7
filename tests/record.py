"""Writes to a database, and reads all of it, without a service."""

from tuyere.ingest.intake import Intake
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.times import EARLIEST, LATEST
from tuyere_models.files.batches import Batch


def write(database, unit, samples, who="dcs", now=LATEST):
    """How many values were new or corrected."""
    return Intake(database, lambda _: now).store(unit, Batch(samples), who).changed


def stored(database, unit):
    """{(tag, time): value} of the samples that stand."""
    with database.reading() as connection:
        rows = rows_of(UnitSnapshot(connection, unit, EARLIEST, LATEST))
        return {(tag, time): value for time, tag, value, _ in rows}


def rows_of(snapshot):
    """Time, tag, value and quality."""
    for entries in snapshot.samples():
        tags, times, _, qualities, *_ = entries.table.tolist()
        values = entries.readings().value.tolist()
        yield from zip(times, map(snapshot.tag_names.get, tags), values, qualities, strict=True)
