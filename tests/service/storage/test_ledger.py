from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.plants import T0
from tuyere.core.settings import Settings
from tuyere.storage import ledger_compaction
from tuyere.storage.database import Database
from tuyere.storage.ledger import Ledger
from tuyere.storage.ledger_compaction import backlogs, compact_block
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, HOUR, LATEST, SECOND
from tuyere_models.scoring.entry import Entry

FRAMES, HEATS = Slot("cv1", "slag-endpoint"), Slot("eaf1", "tap-temperature")


@pytest.fixture
def database(tmp_path, backend):
    with closing(Database.of(Settings(data_dir=tmp_path, **backend))) as database:
        yield database


@pytest.fixture
def ledger(database):
    return Ledger(database)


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


CURVE = [n / 7 for n in range(200)]
TIMES = st.sampled_from([T0 + hours * HOUR for hours in (0, 1, 2, 5, 24, 25, 60)])
ENTRIES = st.builds(
    Entry,
    at=TIMES,
    version=st.just("v"),
    answer=st.sampled_from([{"said": "A"}, {"said": "B"}, {"said": CURVE}]),
    recorded=st.sampled_from([T0, T0 + SECOND]),
    subject=st.sampled_from([None, "7", "8"]),
    backfill=st.just(False),
    basis=st.none(),
    number=st.just(0),
)


def all_pages(ledger, slot, start, end, limit):
    entries, after = ledger.page(slot, start, end, limit)
    while after:
        more, after = ledger.page(slot, start, end, limit, after)
        assert more
        entries += more
    return entries


def test_compaction_at_any_moment_changes_nothing_that_can_be_seen(database, ledger):
    units = count()

    @settings(max_examples=25)
    @given(st.lists(st.tuples(ENTRIES, st.booleans()), min_size=6, max_size=16), TIMES, TIMES)
    def check(moves, start, end):
        plain, packed = (Slot(f"unit{next(units)}", "task") for _ in range(2))
        for entry, compacts in moves:
            assert ledger.record(packed, entry, HOUR) == ledger.record(plain, entry, HOUR)
            if compacts:
                compact_block(database, packed)
        for span in ((0, LATEST), sorted((start, end))):
            expected = list(ledger.each(plain, *span))
            assert list(ledger.each(packed, *span)) == expected
            assert all_pages(ledger, packed, *span, limit=2) == expected
        assert ledger.newest(packed) == max(entry.at for entry, _ in moves)
        steps = {entry.at for entry, _ in moves if entry.subject is None}
        assert ledger.has_step(packed, start) == (start in steps)

    check()


def test_steps_share_a_commit_and_each_keeps_its_first_entry(database, ledger):
    first, slots = Entry(T0, "v", {"said": "A"}, T0), [Slot(unit, "health") for unit in "abc"]
    assert ledger.record_steps(dict.fromkeys(slots[:2], first)) == set(slots[:2])
    compact_block(database, slots[0])
    later = first._replace(answer={"said": "B"})
    assert ledger.record_steps(dict.fromkeys(slots, later)) == {slots[2]}
    assert [list(ledger.each(slot, T0, T0)) for slot in slots] == [[first], [first], [later]]


def test_a_cursor_holds_while_its_entries_move_into_a_block(database, ledger):
    for subject in "abcde":
        record(ledger, HEATS, "A", subject=subject)
    first, after = ledger.page(HEATS, T0, T0, 2)
    assert compact_block(database, HEATS) == 5 and not backlogs(database)
    rest, after = ledger.page(HEATS, T0, T0, 3, after)
    assert sorted(each.subject for each in first + rest) == list("abcde") and after is None


def test_rows_that_two_workers_compact_together_are_kept_once(database, ledger, monkeypatch):
    def pack_slowly(records):
        monkeypatch.undo()
        record(ledger, HEATS, "B")
        assert compact_block(database, HEATS) == 2
        record(ledger, HEATS, "C")
        return ledger_compaction.pack(records)

    record(ledger, HEATS, "A")
    monkeypatch.setattr(ledger_compaction, "pack", pack_slowly)
    assert compact_block(database, HEATS) == 0
    assert [entry.answer["said"] for entry in ledger.each(HEATS, T0, T0)] == list("ABC")


def test_a_field_s_numbers_are_the_same_from_rows_and_blocks_and_include_late_entries(
    database, ledger
):
    slot = Slot("bf1", "health")

    def graded(hour, grade):
        ledger.record(
            slot, Entry(T0 + hour * HOUR, "v", {"result": grade and {"grade": grade}}, T0)
        )

    def numbers():
        found = ledger.numbers(slot, "grade", T0 + HOUR, T0 + 4 * HOUR)
        return ((found.time - T0) // HOUR).tolist(), np.nan_to_num(found.value).tolist()

    for hour, grade in (0, 9), (1, 8), (3, None), (4, 3), (5, 2):
        graded(hour, grade)
    assert numbers() == ([1, 3, 4], [8, 0, 3])
    assert compact_block(database, slot)
    assert numbers() == ([1, 3, 4], [8, 0, 3])
    graded(2, 7)
    assert numbers() == ([1, 2, 3, 4], [8, 7, 0, 3])
