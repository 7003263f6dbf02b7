"""The one way by which plant data is written."""

from tuyere.storage.database import Database, revise
from tuyere.storage.events import put_events
from tuyere.storage.sample_writing import put_samples
from tuyere_models.data.samples import count
from tuyere_models.files.batches import Batch


def store(database: Database, unit: str, batch: Batch, arrival: int, who: str | None = None) -> int:
    """Store all of the batch or none. Returns how many values and events were new or corrected.

    `who` is kept as the author of its events.
    """
    if not (count(batch.samples) or batch.events):
        return 0
    with database.writing() as connection:
        revision = revise(connection, unit)
        changed = put_samples(connection, unit, batch.samples, arrival, revision)
        changed += put_events(connection, unit, batch.events, arrival, who)
        if not changed:
            connection.rollback()  # spares the disk a flush
    return changed
