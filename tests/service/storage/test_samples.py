import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
import redis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from tests import servers
from tests.plants import T0, plain, readings
from tuyere.core.settings import Settings
from tuyere.storage import sample_writing, schema
from tuyere.storage import samples as module
from tuyere.storage.batches import write_batch
from tuyere.storage.cache import LocalCache, open_cache
from tuyere.storage.database import Database
from tuyere.storage.redis_cache import RedisCache
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.samples import between, merge, settle
from tuyere_models.files.batches import Batch
from tuyere_models.plant.quality import UNSTATED

NAMES = count()


class SampleStore(module.SampleStore):
    def write(self, unit, samples, arrival):
        return write_batch(self._database, unit, Batch(samples), arrival)


@pytest.fixture
def database(tmp_path, backend):
    opened = Database.of(Settings(data_dir=tmp_path, **backend))
    yield opened
    opened.close()


def minutes(first, last, value=1.0):
    return readings(T0 + MINUTE * np.arange(first, last), np.full(last - first, value))


def values(store, tag="a"):
    return store.read("u", [tag], T0, T0 + DAY)[tag].value.tolist()


ROW = st.tuples(
    st.integers(0, 8), st.sampled_from([1.0, 2.0, np.nan]), st.sampled_from([UNSTATED, 0, 192])
)
WRITE = st.dictionaries(st.sampled_from("ab"), st.lists(ROW, min_size=1, max_size=6))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(WRITE, max_size=5), st.integers(0, 8))
def test_each_worker_reads_what_training_would_after_any_writes(
    database, backend, monkeypatch, writes, first
):
    monkeypatch.setattr(module, "_WORTH_COMPARING", 0)
    workers = [SampleStore(database, open_cache(Settings(**backend))) for _ in range(2)]
    unit, sent, start = f"u{next(NAMES)}", [], T0 + first * 25 * MINUTE
    for number, write in enumerate(writes):
        rows = {tag: np.array(each).T for tag, each in write.items()}
        sent.append(
            {
                tag: settle(readings(T0 + 25 * MINUTE * t, v, q.astype(int)))
                for tag, (t, v, q) in rows.items()
            }
        )
        writer = workers[number % 2]
        writer.write(unit, writer.unseen(unit, sent[-1]), T0)
        expected = between(merge(sent), start, T0 + DAY, held="b")
        for worker, end in zip(workers * 2, [T0 + DAY] * 3 + [T0 + 99 * DAY], strict=True):
            got = worker.read(unit, "ab", start, end, held="b")
            assert plain(got) == plain(expected)
            assert all((got[tag].quality == expected[tag].quality).all() for tag in got)


def test_a_sliding_window_writes_only_its_new_and_corrected_rows(database):
    store = SampleStore(database, LocalCache(1 << 20))
    assert store.write("u", {"a": minutes(0, 240)}, arrival=1) == 240
    window = minutes(1, 241)
    window.value[9] = 2
    fresh = store.unseen("u", {"a": window})
    assert fresh["a"].time.tolist() == [T0 + 10 * MINUTE, T0 + 240 * MINUTE]
    assert store.write("u", {"a": window}, arrival=2) == 2
    with database.reading() as connection:
        assert connection.scalars(select(schema.samples.c.arrival)).all().count(1) == 239


@pytest.mark.parametrize("rows", [99, 100, 101, 250])
def test_a_long_write_follows_the_same_rule_in_every_row(database, rows):
    store, first, again = (
        SampleStore(database, LocalCache(1 << 20)),
        minutes(0, rows),
        minutes(0, rows),
    )
    first.value[:] = again.value[:] = np.arange(rows)
    again.value[::3], again.value[1::3] = -1, np.nan
    assert store.write("u", {"a": first}, T0) == rows
    assert store.write("u", {"a": again}, T0) == len(again.value[::3])
    assert values(store) == [n if n % 3 else -1 for n in range(rows)]


def test_a_write_costs_the_cache_only_the_hour_that_it_touched(database, backend, monkeypatch):
    monkeypatch.setattr("tuyere.storage.redis_cache._TIMEOUT_SECONDS", 60)  # on a busy machine
    store = SampleStore(database, open_cache(Settings(**backend)))
    store.write("u", {"a": minutes(0, 230)}, T0)
    values(store)
    store.write("u", {"a": minutes(230, 231)}, T0)
    asked, selected = [], module._selected
    monkeypatch.setattr(module, "_selected", lambda *a: asked.append(a[2:4]) or selected(*a))
    assert len(values(store)) == len(values(store)) == 231
    assert asked == [(T0 + 3 * HOUR, T0 + 4 * HOUR - 1)]


def test_a_write_that_fails_stores_nothing(database, monkeypatch):
    store = SampleStore(database, LocalCache(1 << 20))
    store.write("u", {"a": minutes(0, 1)}, T0)
    monkeypatch.setattr(sample_writing, "upsert", lambda *_: 1 / 0)  # after the samples are in
    with pytest.raises(ZeroDivisionError):
        store.write("u", {"a": minutes(0, 5, 2.0)}, T0)
    assert values(store) == [1.0]


def test_a_reader_never_sees_half_of_a_write(database, backend):
    store = SampleStore(database, open_cache(Settings(**backend)))
    store.write("u", {"a": minutes(0, 300, 0)}, T0)
    with ThreadPoolExecutor(4) as pool:
        writes = [
            pool.submit(store.write, "u", {"a": minutes(0, 300, n)}, T0) for n in range(1, 30)
        ]
        while not all(each.done() for each in writes):
            assert len(set(values(store))) == 1
    assert [each.result() for each in writes] == [300] * 29


def test_a_restored_backup_does_not_meet_the_caches_later_data(tmp_path, redis_url):
    def store(folder):
        return SampleStore(Database.of(Settings(data_dir=tmp_path / folder)), RedisCache(redis_url))

    original = store("original")
    original.write("u", {"a": minutes(0, 1)}, T0)
    shutil.copytree(tmp_path / "original", tmp_path / "restored")
    original.write("u", {"a": minutes(0, 1, 2.0)}, T0)
    assert values(original) == [2.0]
    restored = store("restored")
    restored.write("u", {"a": minutes(0, 1, 3.0)}, T0)
    assert values(restored) == [3.0]


@pytest.mark.usefixtures("redis_url")
@pytest.mark.parametrize("trouble", ["hung", "stopped", "scrambled"])
def test_trouble_with_redis_changes_no_value(tmp_path, trouble):
    database = Database.of(Settings(data_dir=tmp_path))
    with servers.redis_server() as (url, server):
        store = SampleStore(database, RedisCache(url))
        store.write("u", {"a": minutes(0, 1), "b": minutes(0, 1)}, T0)
        assert values(store) == [1.0]
        [key] = (client := redis.Redis.from_url(url)).keys()
        if trouble == "scrambled":
            client.setrange(key, 32, b"12345678")
        else:
            server.send_signal(signal.SIGSTOP if trouble == "hung" else signal.SIGKILL)
        assert values(store) == [1.0]
        store.write("u", {"a": minutes(0, 1, 2.0)}, T0)
        assert values(store) == [2.0]
        server.send_signal(signal.SIGCONT)
        assert values(SampleStore(database, RedisCache(url))) == [2.0]


def test_many_tags_scattered_over_many_hours_are_written_without_comparing(database):
    store = SampleStore(database, LocalCache(1 << 20))
    sent = {f"t{n}": minutes(60 * n, 60 * n + 1) for n in range(300)}
    assert store.write("u", sent, arrival=1) == 300
    assert store.unseen("u", sent) is sent and store.write("u", sent, arrival=2) == 0
