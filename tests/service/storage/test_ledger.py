from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.plants import T0
from tuyere.core.settings import Settings
from tuyere.storage.database import Database
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, SECOND
from tuyere_models.scoring.entry import Entry

FRAMES, HEATS = Slot("cv1", "slag-endpoint"), Slot("eaf1", "tap-temperature")


@pytest.fixture
def ledger(tmp_path, backend):
    database = Database.of(Settings(data_dir=tmp_path, **backend))
    yield Ledger(database)
    database.close()


def record(ledger, slot, said, at=T0, subject="7"):
    return ledger.record(slot, Entry(at, "v", {"said": said}, T0, subject))


def test_each_change_of_an_answer_is_kept_in_its_order(ledger):
    for slot in (FRAMES, FRAMES.shadow, HEATS, HEATS.shadow):
        assert "".join(said for said in "AABBAABA" if record(ledger, slot, said)) == "ABABA"
        assert "".join(entry.answer["said"] for entry in ledger.each(slot, T0, T0)) == "ABABA"


def test_a_resend_adds_nothing_whatever_else_was_answered_since(ledger):
    for slot, other_time in ((FRAMES, T0 + SECOND), (HEATS, T0 + DAY)):
        assert record(ledger, slot, "A") and record(ledger, slot, "B", other_time)
        assert record(ledger, slot, "C", subject="8") and not record(ledger, slot, "A")


def test_an_answer_that_workers_enter_together_is_kept_once(ledger):
    with ThreadPoolExecutor(8) as pool:
        for said in "ABA":
            assert sum(pool.map(lambda each: record(ledger, HEATS, each), said * 8)) == 1
