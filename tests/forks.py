"""The command line in real processes, forked from one that has imported the service already.

A server then starts in a fraction of a second, so that a test can start dozens.
"""

import multiprocessing
import os
import re
import signal
import sys
import time
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import httpx
import uvicorn  # noqa: F401
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

import tuyere.app
import tuyere.cli.worker
import tuyere.inference.registry
import tuyere.jobs.leases
import tuyere.storage.postgresql
from tests.servers import eventually, free_port
from tuyere.cli import main
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere.ingest import intake
from tuyere.storage import migration
from tuyere.storage.database import Database
from tuyere.storage.keys import KeyStore
from tuyere.storage.record import blocks, compaction, editing
from tuyere_models.core.times import time_of
from tuyere_models.plant.file import parse_plant

# Advice expires and shifts end by the clock, so the tests' demos all open at one time.
DEMO_OPENS = time_of("2027-01-04T04:10Z")
DEMO_CLOCK = (
    f"import time; real = time.time_ns; ahead = {DEMO_OPENS} * 10**6 - real(); "
    "time.time_ns = lambda: real() + ahead"
)

parse_plant('[units.u]\nkind="eaf"\ntimezone="UTC"\nsignals.tap_temperature.unit="K"')  # warms up
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "pytest"])


def _command(folder, settings, arguments, log):
    """Files steer it: `clock` gives the time, `hold` keeps models loading, and `lease_seconds`
    gives the lifetime of a lease. See also `_work_in_small_pieces`."""
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith("TUYERE_")]:
        del os.environ[name]
    os.environ.update({f"TUYERE_{name.upper()}": str(value) for name, value in settings.items()})
    with Path(log).open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if Path("clock").exists():
        tuyere.app.now = lambda: int(Path("clock").read_text())
    if arguments[0] == "demo":
        exec(DEMO_CLOCK, {})
    if Path("lease_seconds").exists():
        tuyere.jobs.leases.LIFETIME_SECONDS = float(Path("lease_seconds").read_text())
    if Path("small_pieces").exists():
        _work_in_small_pieces()
    load_model = tuyere.inference.registry.load_model

    def held_load(bundle):
        if Path("hold").exists():
            print("holding", flush=True)
        while Path("hold").exists():
            time.sleep(0.02)
        return load_model(bundle)

    tuyere.inference.registry.load_model = held_load
    sys.stdin = None  # a fork's is a file that uvicorn cannot hand on to its workers
    sys.argv = ["tuyere", *map(str, arguments)]
    main()


def _work_in_small_pieces():
    """Tiny blocks and ceaseless compaction, so that a little data takes many transactions.

    With a file `die_in_compaction`, the process is killed after that many of its statements.
    """
    blocks.MAX_ENTRIES, editing._BLOCKS_A_TRANSACTION, intake._VALUES_A_TRANSACTION = 64, 3, 500
    compaction._FULL, tuyere.app._COMPACT_SECONDS = 1, 0.01
    statements, put_in_place, pending = count(), compaction._put_in_place, migration.pending

    def die_in_time(*_):
        if next(statements) == int(Path("die_in_compaction").read_text()):
            os.kill(os.getpid(), signal.SIGKILL)

    def put_or_die(connection, *others):
        if Path("die_in_compaction").exists():
            event.listen(connection, "after_execute", die_in_time)
        return put_in_place(connection, *others)

    compaction._put_in_place = put_or_die
    migration.pending = lambda *given: print("opening", flush=True) or pending(*given)


class Site:
    """A folder with a plant file, and settings for the commands that are run in it."""

    def __init__(self, folder, plant, **settings):
        self.folder, self.settings = Path(folder), dict(settings)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "plant.toml").write_text(plant, encoding="utf-8")

    def set_clock(self, now):
        (self.folder / "next").write_text(str(now))
        (self.folder / "next").rename(self.folder / "clock")

    @contextmanager
    def database(self):
        opened = Database.of(Settings(data_dir=self.folder / "tuyere-data", **self.settings))
        try:
            yield opened
        finally:
            opened.close()

    @cached_property
    def key(self):
        """An engineer's."""
        with self.database() as database:
            return KeyStore(database).create("engineer", Role.ENGINEER)

    @contextmanager
    def started(self, *arguments, **settings):
        log = self.folder / f"{time.time_ns()}.log"
        log.touch()
        given = (self.folder, self.settings | settings, arguments, log)
        child = _FORKS.Process(target=_command, args=given)
        child.start()
        child.output = log.read_text
        try:
            yield child
        finally:
            child.terminate()
            child.join(40)
            child.kill()

    def run(self, *arguments, status=0, **settings):
        """What the command printed."""
        with self.started(*arguments, **settings) as child:
            child.join(300)
        assert child.exitcode == status, child.output()
        return child.output()

    @contextmanager
    def serving(self, port=None, workers=1, **settings):
        """An engineer's client of one server, whose process is its `server`.

        Two or more workers start afresh, which takes seconds, and heed no `clock` or `hold`.
        """
        port = port or free_port()
        with (
            client_of(port, self.key) as client,
            self.started("serve", "--port", port, "--workers", workers, **settings) as server,
        ):
            started = "Application startup complete"
            eventually(lambda: not server.is_alive() or server.output().count(started) == workers)
            assert server.is_alive(), server.output()
            eventually(lambda: client.get("/readyz").is_success)
            client.server = server
            yield client


def client_of(port, key):
    return httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {key}"},
        trust_env=False,
        timeout=120,
        verify=False,  # there is no TLS, and loading the authorities takes longer than a fork
        limits=httpx.Limits(max_connections=None, keepalive_expiry=None),
    )


@contextmanager
def demo_client(folder):
    """An engineer's client of the demo, whose process is its `server`."""
    port = free_port()
    with Site(folder, "").started("demo", "--port", port) as server:
        key = eventually(lambda: re.search("TUYERE_API_KEY=(.+)", server.output()), 300)[1]
        with client_of(port, key) as client:
            client.server = server
            yield client


def status_of(process, name):
    """A figure of Linux's about a process: a count, or a size in kB."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def metric(text, name, **labels):
    """The sum of a scrape's series that have that name and those labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == f"tuyere_{name}" and labels.items() <= sample.labels.items()
    )
