"""The record, held to a plain dictionary that keeps everything that was ever sent."""

from collections import defaultdict
from itertools import count, groupby

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.plants import T0, readings
from tests.record import rows_of
from tuyere.core.settings import Settings
from tuyere.reports.sample_versions import QUALITY_WORDS, sample_versions
from tuyere.storage import unit_snapshot
from tuyere.storage.batches import Write, write_to_blocks, write_to_log
from tuyere.storage.data_changes import Action, DataChanges
from tuyere.storage.database import Database
from tuyere.storage.record import blocks, editing
from tuyere.storage.record.appending import unseen
from tuyere.storage.record.compaction import compact
from tuyere.storage.samples import SampleStore
from tuyere_models.core.times import EARLIEST, HOUR, LATEST, iso
from tuyere_models.files.batches import Batch
from tuyere_models.plant.quality import UNSTATED

UNITS = (f"u{number}" for number in count())
TAGS, STEP = frozenset("abc"), 5 * HOUR  # so that the times lie on several days

TIME = st.integers(0, 11).map(lambda number: T0 + number * STEP)
READING = st.tuples(st.sampled_from([1.5, 2.5, None]), st.sampled_from([UNSTATED, UNSTATED, 192]))
BATCH = st.dictionaries(
    st.sampled_from("abc"), st.dictionaries(TIME, READING, min_size=1, max_size=8), min_size=1
)
SPAN = st.tuples(TIME, TIME).map(sorted).map(tuple)
STEPS = st.one_of(
    st.tuples(st.just("post"), st.lists(BATCH, min_size=1, max_size=3)),
    st.tuples(st.just("post_large"), BATCH),
    st.tuples(st.just("post_window"), BATCH),
    st.tuples(st.just("load"), BATCH),
    st.tuples(st.just("load_again"), st.none()),
    st.tuples(st.just("undo"), st.integers(0, 5)),
    st.tuples(st.just("withdraw"), st.tuples(st.sets(st.sampled_from("ab")), SPAN)),
    st.tuples(st.just("compact"), st.none()),
)


def stands(versions):
    """The value and quality after those versions, or None."""
    present = None
    for value, quality, *_ in versions:
        if quality == "withdrawn":
            present = None
        elif present is None or value is not None:
            present = value, quality
        elif quality != UNSTATED:
            present = present[0], quality
    return present


class Both:
    """Does each step to the database and to the dictionary."""

    def __init__(self, database):
        self.database, self.changes, self.unit = database, DataChanges(database), next(UNITS)
        self.sent, self.imports, self.arrivals = defaultdict(list), [], count(T0)
        self.last = {"a": {T0: (1.5, UNSTATED)}}

    def note(self, batch, who):
        """The write, and the counts that it should give."""
        arrival, changed, replaced, self.last = next(self.arrivals), 0, 0, batch
        for tag, own in batch.items():
            for time, reading in own.items():
                before = stands(self.sent[tag, time])
                self.sent[tag, time].append((*reading, who, arrival))
                changed += (differs := stands(self.sent[tag, time]) != before)
                replaced += differs and before is not None
        samples = {}
        for tag, own in batch.items():
            value, quality = zip(*(own[time] for time in sorted(own)), strict=True)
            samples[tag] = readings(sorted(own), np.array(value, float), np.array(quality))
        return Write(self.unit, Batch(samples), arrival, who), (changed, replaced)

    def post(self, batches):
        writes, counts = zip(*(self.note(b, f"key{n}") for n, b in enumerate(batches)), strict=True)
        assert write_to_log(self.database, writes) == list(counts)

    def post_large(self, batch):
        write, counts = self.note(batch, "key0")
        assert write_to_blocks(self.database, write) == counts

    def post_window(self, batch):
        write, counts = self.note(batch, "key1")
        with self.database.reading() as connection:
            left = Batch(unseen(connection, self.unit, write.batch.samples))
        assert write_to_log(self.database, [write._replace(batch=left)]) == [counts]

    def load(self, batch):
        write, counts = self.note(batch, f"import at {next(self.arrivals)}")
        number = self.changes.begin(self.unit, Action.IMPORT, "file", write.who, write.arrival)
        assert write_to_blocks(self.database, write, number) == counts
        self.imports.append(self.changes.finish(number))

    def load_again(self, _):
        self.load(self.last)

    def undo(self, which):
        if self.imports:
            imported = self.imports.pop(which % len(self.imports))
            self.changes.undo(imported, "ana", T0)
            for versions in self.sent.values():
                versions[:] = [each for each in versions if each[2] != imported.who]

    def withdraw(self, asked):
        (tags, (start, end)), now = asked, next(self.arrivals)
        taken = [
            versions
            for (tag, time), versions in self.sent.items()
            if tag in (tags or TAGS) and start <= time <= end and stands(versions)
        ]
        for versions in taken:
            versions.append((None, "withdrawn", "ana", now))
        assert self.changes.withdraw(self.unit, tags, (start, end), "ana", now).count == len(taken)

    def compact(self, _):
        compact(self.database, self.unit)

    def standing(self, start=EARLIEST, end=LATEST, held=""):
        found = {key: stands(own) for key, own in self.sent.items() if stands(own)}
        before = [sorted(k for k in found if k[0] == tag and k[1] < start)[-1:] for tag in held]
        return {k: v for k, v in found.items() if start <= k[1] <= end or [k] in before}

    def versions(self):
        def shown(value, quality, who, arrival):
            quality = QUALITY_WORDS.get(quality, quality)
            return {"value": value, "quality": quality, "who": who, "recorded": iso(arrival)}

        return {
            (tag, iso(time)): [shown(*next(run)) for _, run in groupby(own, lambda each: each[:2])]
            for (tag, time), own in self.sent.items()
            if own
        }


def number(value):
    return None if np.isnan(value) else value


def as_dictionary(samples):
    assert all((np.diff(own.time) > 0).all() for own in samples.values())
    return {
        (tag, time): (number(value), quality)
        for tag, own in samples.items()
        for time, value, quality in zip(own.time, own.value, own.quality, strict=True)
    }


@pytest.fixture
def database(tmp_path, backend, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_ENTRIES", 4)
    monkeypatch.setattr(editing, "_BLOCKS_A_TRANSACTION", 3)
    monkeypatch.setattr(unit_snapshot, "_ENTRIES_A_STRETCH", 6)
    opened = Database.of(Settings(data_dir=tmp_path, **backend))
    yield opened
    opened.close()


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=4, max_size=12), SPAN)
def test_late_repeated_corrected_and_withdrawn_values_with_compaction_at_any_moment(
    database, backend, steps, span
):
    both, store = Both(database), SampleStore(database, Settings(**backend))
    for name, argument in steps:
        getattr(both, name)(argument)
        expected = both.standing(*span, held="b")
        assert as_dictionary(store.read(both.unit, TAGS, *span, held="b")) == expected
        assert as_dictionary(store.window(both.unit, TAGS, *span, held=("b",))) == expected
        everything = both.standing()
        assert store.newest().get(both.unit) == max((time for _, time in everything), default=None)
        last = {tag: times[-1] for tag, times in store.last_times(both.unit, TAGS, 3).items()}
        assert last == dict(sorted(everything))
    with store.snapshot(both.unit, EARLIEST, LATEST) as snapshot:
        rows = list(rows_of(snapshot))
        shown = list(sample_versions(snapshot))
        corrected = [(e["tag"], e["time"]) for e in sample_versions(snapshot, only_corrected=True)]
    assert corrected == [(e["tag"], e["time"]) for e in shown if len(e["versions"]) > 1]
    assert {(tag, time): (number(v), quality) for time, tag, v, quality in rows} == everything
    assert [row[0] for row in rows] == sorted(time for _, time in everything)
    for version in (version for each in shown for version in each["versions"]):
        version["value"] = number(version["value"])
    assert {(each["tag"], each["time"]): each["versions"] for each in shown} == both.versions()
