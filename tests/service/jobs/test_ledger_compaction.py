from tests.plants import T0
from tuyere.core.settings import Settings
from tuyere.jobs.ledger_compaction import MAX_AGE, compact_ledger
from tuyere.storage.database import Database
from tuyere.storage.ledger import Ledger
from tuyere.storage.ledger_blocks import MAX_ENTRIES
from tuyere.storage.ledger_compaction import backlogs
from tuyere.storage.models import Slot
from tuyere_models.scoring.entry import Entry


def test_only_a_worker_s_own_entries_are_packed_once_they_are_old_or_many(tmp_path):
    database = Database.of(Settings(data_dir=tmp_path))
    old = T0 - MAX_AGE
    times = {"old": [old, T0], "many": range(T0 - MAX_ENTRIES - 5, T0), "new": [T0], "other": [old]}
    with database.writing() as transaction:
        for unit, own in times.items():
            for at in own:
                Ledger(database).record(
                    Slot(unit, "health"), Entry(at, "v", {}, at), 0, transaction
                )
    compact_ledger(database, lambda unit: T0, lambda unit: unit != "other")
    assert {each.slot.unit for each in backlogs(database)} == {"new", "other"}
