from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import column, insert, table

from tests.plants import T0
from tuyere.core.settings import Settings
from tuyere.storage import ledger_blocks
from tuyere.storage.database import Database, database_url
from tuyere.storage.ledger import Ledger
from tuyere.storage.ledger_compaction import backlogs
from tuyere.storage.models import Slot
from tuyere_models.core.times import HOUR, LATEST

LIVE = Slot("eaf1", "tap-temperature")
# Each instant has more entries than a block takes in this test.
ROWS = [
    slot._asdict()
    | {"at": T0 + hours * HOUR, "digest": f"{n:024x}", "subject": str(n), "version": "v"}
    | {"recorded": T0, "backfill": False, "answer": f'{{"said":{hours + n}}}'}
    for slot in (LIVE, LIVE.shadow)
    for hours in (0, 10, 100)
    for n in range(5)
]


@pytest.mark.parametrize("failing", [1, 2, 5], ids="block {}".format)
def test_packing_goes_on_after_a_failure_and_keeps_each_entry_once(
    tmp_path, backend, monkeypatch, failing
):
    config, shown, pack = Config(), [], ledger_blocks.pack
    config.set_main_option("script_location", "tuyere_migrations:")

    def pack_or_fail(records):
        if len(shown) + 1 == failing:
            raise OSError("killed")
        return pack(records)

    with closing(Database(database_url(Settings(data_dir=tmp_path, **backend)), 1)) as database:
        with database.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0002")
            connection.execute(insert(table("ledger", *map(column, ROWS[0]))), ROWS)
        monkeypatch.setattr(ledger_blocks, "MAX_ENTRIES", 3)
        monkeypatch.setattr(ledger_blocks, "pack", pack_or_fail)
        with pytest.raises(OSError, match="killed"):
            database.migrate(lambda *step: shown.append(step))
        left = len(ROWS) - (shown[-1][1] if shown else 0)
        monkeypatch.setattr(ledger_blocks, "pack", pack)
        database.migrate(lambda *step: shown.append(step))

        assert shown[-1] == ("Packing the ledger", left, left) and not backlogs(database)
        for slot in (LIVE, LIVE.shadow):
            said = [entry.answer["said"] for entry in Ledger(database).each(slot, 0, LATEST)]
            assert said == [hours + n for hours in (0, 10, 100) for n in range(5)]
