"""Several processes of one service, and a process's start, rest and end."""

import json
import os
import re
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.bundles import REASON, altered, deploy
from tests.forks import Site, client_of, metric
from tests.plants import PLANT, T0, as_body, casts
from tests.servers import eventually, free_port, new_database
from tuyere.storage.models import ModelStore, Slot
from tuyere_models.core.times import HOUR, MINUTE, iso, now

UNIT, SLOT = "/v1/units/bf1", Slot("bf1", "silicon")
MODELS, SILICON = f"{UNIT}/models/silicon", f"{UNIT}/silicon?at={iso(T0 + 38 * HOUR)}"


def version(client):
    model = client.get(SILICON).raise_for_status().json()["model"]
    return model and model["version"]


def test_metrics_are_the_exact_totals_of_two_workers(tmp_path, other_silicon):
    site = Site(tmp_path, PLANT)
    with site.serving(workers=2) as first, client_of(first.base_url.port, site.key) as second:
        first.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
        live, log = deploy(first, MODELS, other_silicon.bundle), first.server.output
        eventually(lambda: log().count("model loaded") == 2)

        def worker_of(client):
            """A kept connection stays with its worker, which the log names."""
            client.get(mark := f"/unknown/{time.time_ns()}")
            [line] = eventually(lambda: [each for each in log().splitlines() if mark in each])
            return json.loads(line)["pid"]

        os.kill(taken := worker_of(first), signal.SIGSTOP)  # or it might take both connections
        try:
            assert worker_of(second) != taken
        finally:
            os.kill(taken, signal.SIGCONT)
        for client in (first, second):
            for _ in range(10):
                assert version(client) == live
            assert client.get(f"{UNIT}/silicon").json()["status"] == "withheld"
            client.get("/healthz")  # by its reply, the request before it has been counted

        for text in (client.get("/metrics").text for client in (first, second)):
            assert metric(text, "requests_total", route="get_silicon", status="200") == 22
            assert metric(text, "request_seconds_count", route="get_silicon") == 22
            assert metric(text, "answers_total", task="silicon", source="request") == 22
            assert metric(text, "withheld_total", source="request", code="stale") == 2
            assert metric(text, "cache_misses_total") > 0
            assert metric(text, "model_info", unit="bf1", role="live", version=live) == 1
            age = metric(text, "data_age_seconds", unit="bf1", data="samples")
            assert age == pytest.approx((now() - T0 - 38 * HOUR) / 1000, abs=300)
            assert metric(text, "requests_total", route="other") == 2 and "unknown" not in text


def test_a_revoked_key_stops_working_on_every_worker_within_two_seconds(tmp_path, backend):
    site = Site(tmp_path, PLANT, **backend)
    with site.serving() as first, site.serving() as second, ThreadPoolExecutor() as pool:
        made = site.run("keys", "create", "k", "--role", "operator")
        key = {"Authorization": f"Bearer {re.search('tuy_[^ ]{43}', made)[0]}"}

        def last_admitted(client):
            """When the last request that got in was sent, which no load can make later."""
            last = None
            while True:
                sent = time.monotonic()
                if client.get("/v1/units", headers=key).status_code == 401:
                    return last
                last = sent
                assert sent < deadline
                time.sleep(0.02)

        deadline = time.monotonic() + 60
        assert all(each.get("/v1/units", headers=key).is_success for each in (first, second))
        asking = [pool.submit(last_admitted, each) for each in (first, second)]
        site.run("keys", "revoke", "k")
        revoked = time.monotonic()
        assert all((each.result() or revoked) < revoked + 2 for each in asking)


def test_a_slow_or_corrupt_version_takes_over_only_if_it_loads(tmp_path, silicon, other_silicon):
    """With Redis stopped throughout, since a swap must not depend on it."""
    site = Site(tmp_path, PLANT, redis_url=f"redis://127.0.0.1:{free_port()}")
    finished, answers = threading.Event(), {}
    with site.serving() as first, site.serving() as second, ThreadPoolExecutor() as pool:
        first.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
        for result in (other_silicon, silicon):
            old = deploy(first, MODELS, result.bundle)
            eventually(lambda old=old: version(second) == old)
            answers[old] = second.get(SILICON).json()["result"]
        # One that no worker has served, and so might still have in hand.
        new = first.post(MODELS, content=altered(other_silicon.bundle)).json()["version"]
        answers[new] = answers[other_silicon.model.version]
        assert answers[old] != answers[new]

        def traffic(client):
            while not finished.wait(0.05):
                said = client.get(SILICON).raise_for_status().json()
                assert said["result"] == answers[said["model"]["version"]]

        askers = [pool.submit(traffic, each) for each in (first, second)]
        try:
            with site.database() as database:
                (tmp_path / "hold").touch()
                ModelStore(database).promote(SLOT, new, "a third", REASON)
                for each in (first, second):
                    eventually(lambda each=each: "holding" in each.server.output())
                    assert [version(each) for _ in range(5)] == [old] * 5
                (tmp_path / "hold").unlink()
                eventually(lambda: version(first) == version(second) == new)

                bad = first.post(MODELS, content=altered(silicon.bundle)).json()
                with database.writing() as connection:
                    damage = "UPDATE bundles SET content = x'00' WHERE version = ?"
                    connection.exec_driver_sql(damage, (bad["version"],))
                assert first.put(f"{MODELS}/live", json=bad).status_code == 422
                ModelStore(database).promote(SLOT, bad["version"], "a third", REASON)
            for each in (first, second):
                eventually(lambda each=each: metric(each.get("/metrics").text, "model_refused"))
                assert version(each) == new and each.get("/readyz").is_success
        finally:
            finished.set()
            (tmp_path / "hold").unlink(missing_ok=True)
        assert [each.result() for each in askers] == [None, None]


def test_two_processes_write_to_one_sqlite_file_without_a_refusal(tmp_path):
    site = Site(tmp_path, PLANT)
    with site.serving() as first, site.serving() as second, ThreadPoolExecutor(8) as pool:

        def post(n):
            body = {"time": [iso(T0 + n * MINUTE)], "values": {"co": [25], f"new{n}": [1]}}
            return (first, second)[n % 2].post(f"{UNIT}/samples", json=body).json().get("stored")

        assert list(pool.map(post, range(80))) == [2] * 80


def test_a_hundred_calls_at_once_are_served_by_a_pool_of_two(tmp_path, postgres_url, other_silicon):
    site = Site(tmp_path, PLANT, database_url=new_database(postgres_url), database_connections=2)
    with site.serving() as client, ThreadPoolExecutor(100) as pool:
        client.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
        deploy(client, MODELS, other_silicon.bundle)
        together = threading.Barrier(100)

        def call(n):
            together.wait()
            if n % 4 == 0:
                body = {"time": [iso(T0 + n)], "values": {"co": [25]}}
                return client.post(f"{UNIT}/samples", json=body).status_code
            return client.get([SILICON, MODELS, f"{UNIT}/scorecard"][n % 3]).status_code

        assert list(pool.map(call, range(100))) == [200] * 100


def half_sent(client, body):
    """A connection on which the server is waiting for a request's body."""
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), 60)
    connection.sendall(
        f"POST {UNIT}/samples HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: "
        f"{len(body)}\r\nAuthorization: {client.headers['authorization']}\r\n\r\n".encode()
    )
    assert connection.recv(1000).startswith(b"HTTP/1.1 100")
    return connection


def test_a_stopping_server_finishes_the_request_in_hand_and_takes_no_new_one(tmp_path):
    site, body = Site(tmp_path, PLANT), json.dumps(as_body(casts(3))).encode()
    with site.serving() as client, half_sent(client, body) as connection:
        client.server.terminate()

        def refuses():
            try:
                client.get("/healthz")
            except httpx.ConnectError:
                return True

        eventually(refuses)
        connection.sendall(body)
        reply = connection.makefile("rb").read()
        assert reply.startswith(b"HTTP/1.1 200") and b'"stored":12' in reply
        client.server.join(60)
        assert "Application shutdown complete" in client.server.output()


def test_a_worker_with_too_much_in_hand_says_so_at_once_and_recovers(tmp_path):
    site, body = Site(tmp_path, PLANT, max_requests=3), json.dumps(as_body(casts(3))).encode()
    with site.serving() as client:
        waiting = [half_sent(client, body) for _ in range(3)]
        refused, protocol = client.get(SILICON), client.get("/v2")
        assert (refused.json()["status"], refused.headers["retry-after"]) == (429, "1")
        assert (protocol.status_code, list(protocol.json())) == (429, ["error"])
        assert client.get("/readyz").is_success
        assert metric(client.get("/metrics").text, "requests_total", status="429") == 2
        for connection in waiting:
            connection.close()
        assert eventually(lambda: client.get(SILICON).is_success)


def test_large_bodies_take_turns_and_small_ones_pass_them(tmp_path):
    with Site(tmp_path, PLANT).serving() as client:
        with half_sent(client, range(32 << 20)), half_sent(client, range(32 << 20)):
            refused = client.post(f"{UNIT}/samples", content=bytes(20 << 20))
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
            assert client.post(f"{UNIT}/samples", json=as_body(casts(3))).is_success
        assert eventually(lambda: client.post(MODELS, content=bytes(60 << 20)).status_code == 422)
