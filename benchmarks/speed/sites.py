"""`tuyere serve` with its defaults and one worker, on data and models that are stored already."""

import http.client
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from benchmarks.speed import machine
from tests.bundles import reference
from tests.servers import Installation, Postgres, eventually, new_database, redis_server
from tuyere.core.settings import Settings
from tuyere.storage.batches import write_batch
from tuyere.storage.database import Database
from tuyere.storage.models import ModelStore, Slot
from tuyere_models.core.times import now
from tuyere_models.runtime.bundle import unpack

# A blast furnace's tasks, with their routes.
ROUTES = {
    "health": "health",
    "forecast": "forecast",
    "charging": "recommendation",
    "silicon": "silicon",
}
BY_NETWORK = b'"method":"tcn"', b'"status":"ok"'


class Connection:
    """Kept alive. httpx would add half a millisecond of its own to each request."""

    def __init__(self, port, headers):
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._headers = headers

    def ask(self, path, body=None, headers=None):
        """The seconds that it took, and the reply."""
        method, started = "GET" if body is None else "POST", time.perf_counter()
        self._http.request(method, path, body, self._headers | (headers or {}))
        reply = self._http.getresponse()
        content = reply.read()
        spent = time.perf_counter() - started
        assert reply.status == 200, f"{method} {path}: {reply.status} {content[:300]}"
        return spent, content


@dataclass
class Site:
    installation: Installation
    client: Any  # an engineer's httpx client
    pids: list[int]  # the worker's first, and then those of PostgreSQL and Redis

    def __post_init__(self):
        self.port = self.client.base_url.port
        self.headers = {"Authorization": self.client.headers["Authorization"]}

    def connect(self):
        return Connection(self.port, self.headers)

    def wait_until_idle(self):
        """A worker begins by entering whatever answers are due into the ledger."""
        eventually(lambda: self.busy_share(1.2) < 0.15, 600)

    def busy_share(self, seconds):
        before = machine.cpu_seconds(*self.pids)
        time.sleep(seconds)
        return (machine.cpu_seconds(*self.pids) - before) / seconds


def settings_of(installation):
    folder, url = installation.folder, installation.environment.get("TUYERE_DATABASE_URL")
    places = {"plant": folder / "plant.toml", "data_dir": folder / "tuyere-data"}
    return Settings(**places, database_url=url, redis_url=None, thin_after=None)


def fill(installation, batches, tasks):
    """Store each unit's batch, and promote the tasks' reference models for it.

    Not through the API, which would replay a bundle's cases for every unit.
    """
    database = Database.of(settings_of(installation))
    models = ModelStore(database)
    bundles = {task: (unpack(reference(task)), reference(task)) for task in tasks}
    for unit, batch in batches.items():
        write_batch(database, unit, batch, now())
        for task, (bundle, content) in bundles.items():
            models.add(Slot(unit, task), bundle, content, "benchmark")
            models.promote(Slot(unit, task), bundle.version, "benchmark", None, None)
    database.close()


@contextmanager
def serving(plant, batches, tasks=("health",), postgresql=False, cores=machine.SERVER):
    """PostgreSQL and Redis share the worker's core."""
    with ExitStack() as stack:
        enter, settings, pids = stack.enter_context, {}, []
        with machine.on(cores):
            if postgresql:
                postgres = Postgres(enter(tempfile.TemporaryDirectory()))
                url, redis = enter(redis_server())
                pids = [enter(postgres.running()).pid, redis.pid]
                settings = {"database_url": new_database(postgres.url), "redis_url": url}
            installation = Installation(enter(tempfile.TemporaryDirectory()), plant, **settings)
            fill(installation, batches, tasks)
            client = enter(installation.serving())
        yield Site(installation, client, [installation.server.pid, *pids])
