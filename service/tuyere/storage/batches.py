"""Writes a batch of samples and events in one transaction. Only the intake calls this."""

from tuyere.storage.database import Database, lock_unit
from tuyere.storage.events import put_events
from tuyere.storage.sample_writing import put_samples
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch


def write_batch(
    database: Database, unit: str, batch: Batch, arrival: int, who: str | None = None
) -> int:
    """Returns how many values and events were new or corrected. `who` is the events' author."""
    if not (count(batch.samples) or batch.events):
        return 0
    with database.writing() as connection:
        revision = lock_unit(connection, unit)
        changed = put_samples(connection, unit, batch.samples, arrival, revision)
        changed += put_events(connection, unit, batch.events, arrival, who)
        if not changed:
            connection.rollback()  # spares the disk a flush
    return changed
