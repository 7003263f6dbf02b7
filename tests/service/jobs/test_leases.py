import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from sqlalchemy import select, update

from tests import servers
from tuyere.core.settings import Settings
from tuyere.jobs import leases as module
from tuyere.jobs.leases import Leases
from tuyere.storage import schema
from tuyere.storage.database import Database
from tuyere.storage.leases import Lease
from tuyere_models.core.times import DAY, MINUTE

OFFERS = {Lease("job", f"bf{n}") for n in range(6)}


@pytest.fixture(params=["sqlite", "postgresql", "pgbouncer"])
def database(request, tmp_path):
    with ExitStack() as stack:
        url = None
        if request.param != "sqlite":
            url = servers.new_database(request.getfixturevalue("postgres_url"))
        if request.param == "pgbouncer":
            servers.require(servers.pgbouncer_program(), "pgbouncer")
            url = stack.enter_context(servers.pgbouncer(url, sessions=3))
        settings = Settings(data_dir=tmp_path, database_url=url)
        yield stack.enter_context(closing(Database.of(settings)))


def held(worker):
    return set(filter(worker.holds, OFFERS))


def sharing(database):
    first, second = Leases(database), Leases(database)
    for worker in (first, second, first, second):
        worker.update(OFFERS)
        assert not held(first) & held(second)
    assert len(held(first)) == len(held(second)) == 3
    return first, second


def test_a_worker_that_leaves_hands_over_at_once(database):
    first, second = sharing(database)
    first.update(set())
    second.update(OFFERS)
    assert (held(first), held(second)) == (set(), OFFERS)
    second.update(set())
    with database.reading() as connection:
        assert not any(connection.execute(select(t)).all() for t in (schema.leases, schema.workers))


def test_workers_that_start_together_hold_no_lease_twice(database):
    workers = [Leases(database) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        for _ in range(5):
            list(pool.map(lambda worker: worker.update(OFFERS), workers))
            shares = [held(worker) for worker in workers]
            assert sum(map(len, shares)) == len(set().union(*shares))
    assert [len(share) for share in shares] == [2, 2, 2]


@pytest.mark.parametrize("shift", [-MINUTE, DAY], ids=["long ago", "clock was set back"])
def test_a_worker_that_has_not_renewed_loses_its_leases(database, shift):
    first, second = sharing(database)
    with database.writing() as connection:
        own = update(schema.workers).filter_by(name=first.worker)
        connection.execute(own.values(renewed=schema.workers.c.renewed + shift))
    second.update(OFFERS)
    assert held(second) == OFFERS
    first.update(OFFERS)
    assert not held(first)
    for worker in (second, first):
        worker.update(OFFERS)
    assert len(held(first)) == len(held(second)) == 3


def test_a_worker_stops_by_itself_when_it_has_not_renewed(database, monkeypatch):
    first, _ = sharing(database)
    later = time.monotonic() + module.LIFETIME_SECONDS
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: later))
    assert not held(first)
    first.update(OFFERS)
    assert len(held(first)) == 3


def test_nothing_is_written_between_renewals_or_without_offers(database, monkeypatch):
    stopped = time.monotonic()
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: stopped))
    first, second = sharing(database)
    with patch.object(database, "writing", side_effect=AssertionError):
        for worker in (first, second) * 3:
            worker.update(OFFERS)
        Leases(database).update(set())


def test_a_renewal_makes_nobody_read_the_leases_again(database, monkeypatch):
    first, second = sharing(database)
    first.update(OFFERS)
    later = time.monotonic() + module.LIFETIME_SECONDS
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: later))
    with patch.object(module, "assign", side_effect=AssertionError):
        for worker in (first, second) * 2:
            worker.update(OFFERS)
    assert len(held(first)) == len(held(second)) == 3
