"""Redis and PostgreSQL in trouble, under a running server."""

import os
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest
import redis

from tests import servers
from tests.bundles import deploy
from tests.forks import Site
from tests.plants import PLANT, T0, as_body, casts
from tests.servers import eventually
from tuyere.storage.record.compaction import compact
from tuyere_models.core.times import HOUR, iso

AT = iso(T0 + 38 * HOUR)
UNIT = "/v1/units/bf1"


def prepare(client, bundle):
    client.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
    deploy(client, f"{UNIT}/models/silicon", bundle)


def answer(client):
    """Worked out afresh, as a GET that is repeated would not be."""
    said = client.post(f"{UNIT}/silicon", params={"at": AT}, json={}).raise_for_status().json()
    assert said["status"] == "ok"
    samples = client.get(f"{UNIT}/samples", params={"to": AT})  # which no worker keeps
    return said, samples.raise_for_status().json()


def correct(client, si):
    return client.post(f"{UNIT}/samples", json={"time": [AT], "values": {"Si": [si]}})


def hits(cache):
    return cache.info("stats")["keyspace_hits"]


@pytest.mark.usefixtures("redis_url")
@pytest.mark.parametrize("trouble", ["stopped", "hung", "flushed", "restored stale"])
def test_whatever_befalls_redis_the_answers_are_those_from_sql(
    tmp_path, postgres_url, other_silicon, trouble
):
    site = Site(tmp_path, PLANT, database_url=servers.new_database(postgres_url))
    port = servers.free_port()

    def from_sql():
        with site.serving() as plain:  # without Redis, and with nothing cached
            return answer(plain)

    with ExitStack() as stack:
        url, server = stack.enter_context(servers.redis_server(port, tmp_path))
        client = stack.enter_context(site.serving(redis_url=url))
        prepare(client, other_silicon.bundle)
        with site.database() as database:
            compact(database, "bf1")  # Redis holds blocks
        before, cache = answer(client), redis.Redis.from_url(url)
        assert eventually(lambda: answer(client) == before and hits(cache))
        cache.save()
        if trouble == "flushed":
            cache.flushall()
        else:
            server.send_signal(signal.SIGSTOP if trouble == "hung" else signal.SIGKILL)

        started = time.monotonic()
        assert [answer(client) for _ in range(10)] == [before] * 10
        # At redis-py's defaults, one hung call takes longer than this.
        assert time.monotonic() - started < 20
        correct(client, 0.7).raise_for_status()
        expected = from_sql()
        assert answer(client) == expected != before

        if trouble == "hung":
            server.send_signal(signal.SIGCONT)
        if trouble == "restored stale":
            server.wait()
            stack.enter_context(servers.redis_server(port, tmp_path))
            assert redis.Redis.from_url(url).dbsize()
        if trouble != "stopped":
            counted = hits(cache)
            while hits(cache) == counted:  # until Redis is in use again
                assert answer(client) == expected and time.monotonic() - started < 120
                time.sleep(0.25)


@pytest.mark.usefixtures("postgres_url")
@pytest.mark.parametrize("trouble", ["stopped", "frozen"])
def test_without_postgresql_requests_get_a_prompt_503_and_then_the_service_recovers(
    tmp_path, other_silicon, trouble
):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        postgres = servers.Postgres(folder)
        server = stack.enter_context(postgres.running())
        site = Site(tmp_path, PLANT, database_url=f"{postgres.url}/postgres")
        client = stack.enter_context(site.serving())
        prepare(client, other_silicon.bundle)
        before = answer(client)

        frozen = []
        if trouble == "stopped":
            server.send_signal(signal.SIGQUIT)
            server.wait()
        else:
            with psycopg.connect(site.settings["database_url"]) as own:
                server.send_signal(signal.SIGSTOP)
                others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
                frozen = [server.pid, *(pid for (pid,) in own.execute(others))]
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
        try:
            # Without Tuyere's own limits, a frozen server would be waited for without end.
            client.timeout = httpx.Timeout(30)
            asks = [lambda: client.get(f"{UNIT}/silicon"), lambda: correct(client, 0.7)] * 30
            asks += [lambda: client.get("/readyz"), lambda: client.get("/v2/health/ready")]
            with ThreadPoolExecutor(len(asks)) as pool:
                replies = list(pool.map(lambda ask: ask(), asks))
            assert {(each.status_code, each.headers["retry-after"]) for each in replies} == {
                (503, "5")
            }
            assert client.get("/healthz").status_code == 200
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)

        if trouble == "stopped":
            stack.enter_context(postgres.running())
        eventually(lambda: client.get("/readyz").is_success)
        assert answer(client) == before
        assert correct(client, 0.7).json()["stored"] == 1 and answer(client) != before
        client.server.terminate()
