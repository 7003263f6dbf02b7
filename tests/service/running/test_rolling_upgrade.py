"""Through the shipped nginx, a replica that stops costs no request, and none counts twice."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from tests.bundles import altered
from tests.forks import Site, client_of
from tests.plants import PLANT, T0, as_body, casts
from tests.proxy import proxy
from tests.servers import eventually, free_port
from tuyere_models.core.times import iso

UNIT = "/v1/units/bf1"
MODELS = f"{UNIT}/models/silicon"
SENT_ONCE = [
    ("POST", f"{MODELS}/rollback"),
    ("PUT", f"{MODELS}/live"),
    ("DELETE", f"{MODELS}/live"),
    ("PUT", f"{MODELS}/shadow"),
    ("DELETE", f"{MODELS}/shadow"),
    ("POST", f"{UNIT}/recommendations/a1/decision"),
]


class Replica(BaseHTTPRequestHandler):
    """A stand-in, which can drop a request at just the moment that a real one seldom does."""

    def answer(self):
        own, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = 200
        if self.path.startswith("/healthz"):
            own.probes += 1
            status = 200 if own.stays else 503
        else:
            own.taken.append((self.command, self.path, body))
            if own.drops:
                own.drops -= 1
                return
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Replica) as server:
        server.stays, server.drops, server.probes, server.taken = True, 0, 0, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def proxied(tmp_path, nginx):
    with (
        stand_in() as first,
        stand_in() as second,
        proxy(nginx, tmp_path, [first.server_port, second.server_port]) as (port, _),
        client_of(port, "key") as client,
    ):
        yield client, first, second


@pytest.mark.parametrize("body", [b"{}", b"x" * 1_000_000], ids=["in memory", "in a file"])
def test_a_post_that_both_replicas_drop_in_turn_is_still_answered(proxied, body):
    client, first, second = proxied
    first.drops = second.drops = 1
    assert client.post(f"{UNIT}/samples?a=1", content=body).status_code == 200
    assert first.taken + second.taken == [("POST", f"{UNIT}/samples?a=1", body)] * 3


def test_what_counts_each_time_never_goes_to_a_replica_that_is_stopping(proxied):
    client, first, second = proxied
    first.stays, first.drops = False, 100
    sent = [(method, f"{path}?a=%20", b"{}") for method, path in SENT_ONCE for _ in range(2)]
    for method, path, body in sent:
        assert client.request(method, path, content=body).status_code == 200
    assert (first.taken, second.taken) == ([], sent)
    second.stays = False
    assert client.post(f"{MODELS}/rollback").json()["status"] == 503 and second.taken == sent


def test_what_counts_each_time_is_not_sent_again_after_a_crash(proxied):
    client, first, second = proxied
    first.drops = second.drops = 100
    for method, path in SENT_ONCE:
        assert "look whether it took effect" in client.request(method, path).json()["detail"]
    assert len(first.taken + second.taken) == len(SENT_ONCE)


def test_a_decision_whose_body_comes_after_its_replica_has_gone_reaches_the_other(proxied):
    client, *replicas = proxied
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as slow:
        slow.sendall(b"POST /decision HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n")
        gone = eventually(lambda: next((each for each in replicas if each.probes), None), 10)
        gone.shutdown()
        gone.server_close()
        slow.sendall(b"{}")
        assert slow.recv(100).startswith(b"HTTP/1.1 200")
    assert [one for each in replicas for one in each.taken] == [("POST", "/decision", b"{}")]


def test_rollbacks_and_posts_go_on_through_restarts_and_each_counts_once(
    tmp_path, nginx, other_silicon
):
    site, ports = Site(tmp_path, PLANT), [free_port(), free_port()]
    finished, numbers = threading.Event(), count()
    with ExitStack() as stack:
        lives = [stack.enter_context(ExitStack()) for _ in ports]
        replicas = [own.enter_context(site.serving(p)) for own, p in zip(lives, ports, strict=True)]
        port, _ = stack.enter_context(proxy(nginx, tmp_path, ports))
        client = stack.enter_context(client_of(port, site.key))
        client.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
        bundles = [altered(other_silicon.bundle, report=str(n)) for n in range(2)]
        old, new = (client.post(MODELS, content=each).json() for each in bundles)
        client.put(f"{MODELS}/live", json=old).raise_for_status()

        def swapping():
            swaps = 0
            while not finished.wait(0.02):
                client.put(f"{MODELS}/live", json=new).raise_for_status()
                assert client.post(f"{MODELS}/rollback").raise_for_status().json() == old
                swaps += 1
            return swaps

        def posting():
            while not finished.wait(0.02):
                body = {"time": [iso(T0 + next(numbers))], "values": {"other": [1]}}
                assert client.post(f"{UNIT}/samples", json=body).raise_for_status().json()["stored"]

        with ThreadPoolExecutor() as pool:
            swaps, posts = pool.submit(swapping), pool.submit(posting)
            try:
                for own, replica, own_port in zip(lives, replicas, ports, strict=True):
                    replica.get("/healthz?stay=true").raise_for_status()
                    replica.server.terminate()
                    eventually(lambda r=replica: r.get("/healthz?stay=true").status_code == 503, 10)
                    own.close()
                    own.enter_context(site.serving(own_port))
            finally:
                finished.set()
        posts.result()
        actions = [each["action"] for each in client.get(MODELS).json()["history"]]
        assert actions == ["upload", "upload", "promote", *["promote", "rollback"] * swaps.result()]
