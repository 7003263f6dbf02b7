"""Tuyere with its defaults and one worker, driven by its commands and over HTTP."""

import http.client
import logging
import mmap
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import machine
from tests.bundles import deploy, reference
from tests.servers import Installation, Postgres, eventually, new_database, process, redis_server
from tuyere.app import Service
from tuyere.core.logs import configure_logs
from tuyere.core.settings import Settings
from tuyere_models.core.times import time_of

# A blast furnace's tasks, with their routes.
ROUTES = {
    "health": "health",
    "forecast": "forecast",
    "charging": "recommendation",
    "silicon": "silicon",
    "heat-level": "heat-level",
}
BY_NETWORK = b'"method":"tcn"', b'"status":"ok"'
JSON = {"Content-Type": "application/json"}
# For a clock that is set. Only health is due into the ledger then, and all five are at 08:00.
MORNING = time_of("2026-03-01T07:50:30Z")
_CLOCK = struct.Struct("qqd")  # as clock/sitecustomize.py reads it


class Connection:
    """Kept alive. httpx would add half a millisecond of its own to each request."""

    def __init__(self, port, headers):
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self._headers = headers

    def send(self, method, path, body=None):
        """The seconds that it took, the status, and the reply."""
        started = time.perf_counter()
        self._http.request(method, path, body, self._headers)
        reply = self._http.getresponse()
        content = reply.read()
        return time.perf_counter() - started, reply.status, content

    def ask(self, path, body=None):
        """The seconds and the reply of a GET, or of a POST of the body. It must succeed."""
        spent, status, content = self.send("GET" if body is None else "POST", path, body)
        assert status == 200, f"{path}: {status} {content[:300]}"
        return spent, content


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # at its peak
    status: int | None  # None if it was stopped at the limit
    said: str


class Site(Installation):
    """`client` (an engineer's), `port`, `headers` and `pids` are there while it is serving."""

    def __init__(self, folder, plant, storage_pids=(), **settings):
        super().__init__(folder, plant, **settings)
        self.data, self._storage_pids = self.folder / "tuyere-data", storage_pids

    @contextmanager
    def serving(self, cores=machine.SERVER):
        with ExitStack() as stack:
            with machine.on(cores):
                self.client = stack.enter_context(super().serving(len(cores)))
            self.port, self.pids = self.client.base_url.port, [self.server.pid, *self._storage_pids]
            self.headers = {"Authorization": self.client.headers["Authorization"]}
            yield self

    def connect(self):
        return Connection(self.port, self.headers)

    def load(self, unit, posts, tasks=()):
        """Post each route's body, and promote the tasks' reference models."""
        connection = self.connect()
        for route, body in posts:
            connection.ask(f"/v1/units/{unit}/{route}", body)
        for task in tasks:
            deploy(self.client, f"/v1/units/{unit}/models/{task}", reference(task))

    def command(self, *arguments, limit=3600):
        """It may use either core."""
        with tempfile.TemporaryFile("w+") as said, ExitStack() as stack:
            options = {"cwd": self.folder, "env": self.environment, "stdout": said, "stderr": said}
            command, started, peak = [self.program, *map(str, arguments)], time.perf_counter(), 0
            with machine.on(machine.BOTH):
                child = stack.enter_context(process(command, **options))
            while child.returncode is None and time.perf_counter() - started < limit:
                with suppress(subprocess.TimeoutExpired):
                    peak = max(peak, machine.megabytes(child.pid, "VmHWM"))
                    child.wait(0.01)
            said.seek(0)
            return Finished(time.perf_counter() - started, peak, child.returncode, said.read())

    def import_from(self, *folders):
        """Its processes look for Python's modules there first."""
        path = [*map(str, folders), self.environment.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, path))

    def set_clock(self, at, pace=0):
        """It runs on from `at`, `pace` times as fast as a real one. Set it before serving."""
        self._clock[:] = _CLOCK.pack(at * 1_000_000, time.monotonic_ns(), pace)

    @cached_property
    def _clock(self):
        self.import_from(Path(__file__).with_name("clock"))
        with (self.folder / "clock").open("w+b") as file:
            file.truncate(_CLOCK.size)
            return mmap.mmap(file.fileno(), 0)

    @contextmanager
    def opened(self, clock):
        """Its parts in this process, to store models and ledger entries by the thousand."""
        configure_logs(logging.WARNING)
        places = {"plant": self.folder / "plant.toml", "data_dir": self.data}
        url = self.environment.get("TUYERE_DATABASE_URL")
        service = Service(Settings(**places, database_url=url, redis_url=None), clock)
        with closing(service.database):
            yield service

    def built(self, keep, name, build, *arguments):
        """Its SQLite database is copied from the folder `keep`, or else `build` makes it."""
        if keep and (keep / name).exists():
            shutil.copytree(keep / name, self.data)
            return
        started = time.monotonic()
        build(self, *arguments)
        print(f"(building {name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)
        if keep:
            shutil.copytree(self.data, copy := keep / f"{name}.part", dirs_exist_ok=True)
            copy.rename(keep / name)

    def wait_until_idle(self, at_least=0):
        """For the ledger's entries that are due, and for compaction."""
        time.sleep(at_least)
        eventually(lambda: self.busy_share(1.2) < 0.15, 900)

    def busy_share(self, seconds):
        before = machine.cpu_seconds(*self.pids)
        time.sleep(seconds)
        return (machine.cpu_seconds(*self.pids) - before) / seconds


@contextmanager
def installed(plant, postgresql=False):
    """A new site. PostgreSQL and Redis share the worker's core."""
    with ExitStack() as stack:
        enter, settings, pids = stack.enter_context, {}, []
        if postgresql:
            with machine.on(machine.SERVER):
                postgres = Postgres(enter(tempfile.TemporaryDirectory()))
                url, redis = enter(redis_server())
                pids = [enter(postgres.running()).pid, redis.pid]
            settings = {"database_url": new_database(postgres.url), "redis_url": url}
        yield Site(enter(tempfile.TemporaryDirectory()), plant, pids, **settings)


@contextmanager
def serving(plant, postgresql=False):
    with installed(plant, postgresql) as site, site.serving():
        yield site


def storages(options):
    """Those that `--only` names, or both: the title, and whether it is PostgreSQL."""
    both = {"sqlite": ("SQLite", False), "postgresql": ("PostgreSQL", True)}
    return [both[name] for name in options.chosen(both)]
