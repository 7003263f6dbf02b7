"""Cheap requests beside heavy ones.

Single rows are posted at a steady rate to a new furnace in each spell, which also gets the spell's
import. Health is asked of another furnace, which gets a row a second: so many posts would make a
long spell's window larger than a short one's. No process is pinned.
The rows are command, body, upload and frames, and the tables sqlite and postgresql.
"""

import time
from collections import defaultdict
from itertools import count, repeat

import numpy as np

from benchmarks.figures import ms, p99, print_table, times
from benchmarks.slag_speed import CAMERAS, enlarged
from benchmarks.speed import furnace, live, machine, sites
from benchmarks.speed.importing import import_command
from tests.bundles import altered, deploy, reference
from tuyere_models.core.times import DAY, SECOND, iso, now
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import converter

A_SECOND = 25  # of each of the two cheap requests
ROWS = 100_000  # 1.5 million values, near the most that a body may hold
TITLES = {
    "quiet": "Quiet",
    "command": "`tuyere import` of 1.5 million values",
    "body": "The same file as a request's body",
    "upload": "Uploads of the largest bundle, back to back",
    "frames": "1080p frames, back to back",
}
STORAGES = {"sqlite": "SQLite", "postgresql": "PostgreSQL and Redis"}


class Heavy:
    """Each method is one spell."""

    def __init__(self, site, log, seconds):
        self._site, self._connection, self._seconds = site, site.connect(), seconds
        self._file = site.installation.folder / "history.csv"
        self._file.write_bytes(log.csv(ROWS))
        camera = Camera(Blow(3000, 0))
        self._frames = [enlarged(camera, 600 + 10 * n, *CAMERAS[1]) for n in range(5)]
        self._frame_times = count(now() - DAY, SECOND)
        self._bundles = [altered(reference("charging"), report=str(n)) for n in range(3)]
        deploy(site.client, "/v1/units/cv1/models/slag-endpoint", reference("slag-endpoint"))

    def quiet(self, unit):
        time.sleep(self._seconds)

    def command(self, unit):
        import_command(self._site, self._file, unit)

    def body(self, unit):
        self._connection.ask(f"/v1/units/{unit}/samples", self._file.read_bytes())

    def upload(self, unit):
        for bundle in self._in_turn(self._bundles):
            self._connection.ask(f"/v1/units/{unit}/models/charging", bundle)

    def frames(self, unit):
        for frame in self._in_turn(self._frames):
            asked = f"blow={unit}&at={iso(next(self._frame_times))}"
            self._connection.ask(f"/v1/units/cv1/slag-endpoint?{asked}", frame)

    def _in_turn(self, bodies):
        end, number = time.monotonic() + self._seconds, 0
        while time.monotonic() < end:
            yield bodies[(number := number + 1) % len(bodies)]


def waits_by_kind(kinds, options, postgresql):
    log, spells = furnace.Log(), kinds * options.long_runs
    asked, *posted = units = [f"bf{n + 1}" for n in range(1 + len(spells))]
    plant = f"{furnace.plant(len(units))}\n{converter.PLANT}"
    stored = dict.fromkeys(units, log.batch(furnace.HEALTH_PAST))
    waits = defaultdict(lambda: ([], []))
    with (
        sites.serving(plant, stored, postgresql=postgresql, cores=machine.BOTH) as site,
        live.steadily(live.poster(site, log, repeat(asked)), 1),
    ):
        heavy, get = Heavy(site, log, options.seconds), live.health_getter(site, asked)
        for unit, kind in zip(posted, spells, strict=True):
            post = live.poster(site, log, repeat(unit))
            for ask in (post, get) * 3:
                ask()
            with live.steadily(post, A_SECOND) as posts:
                time.sleep(0.5 / A_SECOND)  # or the two would always meet, even when it is quiet
                with live.steadily(get, A_SECOND) as gets:
                    getattr(heavy, kind)(unit)
            for kept, waited in zip(waits[kind], (posts, gets), strict=True):
                kept += waited
    return waits


def measure(options):
    heavy = list(TITLES)[1:]
    kinds = ["quiet", *(list(filter(options.wants, heavy)) or heavy)]
    print(f"{A_SECOND} posts and {A_SECOND} GETs a second. Waits count from when each was due.\n")
    for storage in list(filter(options.wants, STORAGES)) or STORAGES:
        with machine.on(machine.BOTH):
            waits = waits_by_kind(kinds, options, storage == "postgresql")
        rows = []
        for kind, both in waits.items():
            rows.append([TITLES[kind], len(both[0])])
            for own, quiet in zip(both, waits["quiet"], strict=True):
                rows[-1] += [ms(np.median(own)), ms(p99(own)), times(p99(own) / p99(quiet))]
        columns = ("POST /samples, median, ms", "GET /health, median, ms")
        header = [cell for each in columns for cell in (each, "p99, ms", "Against quiet")]
        print_table([STORAGES[storage], "Requests of each", *header], rows)
