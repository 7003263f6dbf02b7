"""The worst live post beside heavy work.

Single rows are posted at a steady rate to a new furnace in each spell, which also gets the spell's
1.5 million values. Health is asked of another furnace, which gets a row a second. A spell goes on
for a while after its work, to take in what the service put off. The server has one core, with
PostgreSQL and Redis. The rows are json, csv and import, and on request upload and frames. The
tables are sqlite and postgresql.
"""

import gc
import time
from collections import defaultdict
from itertools import count, repeat

import numpy as np

from benchmarks.figures import ms, print_table, spread
from benchmarks.slag_speed import CAMERAS, enlarged
from benchmarks.speed import furnace, live, sites
from tests.bundles import altered, reference
from tuyere_models.core.times import DAY, SECOND, iso, now
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import converter

A_SECOND = 25  # of each of the two cheap requests
ROWS = 100_000  # 1.5 million values, near the most that a body may hold
TITLES = {
    "quiet": "Nothing",
    "json": "A JSON body of 1.5 million values",
    "csv": "The same as a CSV body",
    "import": "`tuyere import` of that file",
    "upload": "Uploads of the largest bundle, back to back",
    "frames": "1080p frames, back to back",
}


class Heavy:
    def __init__(self, site, log, seconds):
        self._site, self._connection, self._seconds = site, site.connect(), seconds
        times = log.times(ROWS * furnace.STEP, furnace.STEP) - DAY
        table = times, log.values(times)
        self._bodies = {"json": furnace.as_json(*table), "csv": furnace.as_csv(*table)}
        self._values = sum(np.isfinite(each).sum() for each in table[1].values())
        (site.folder / "history.csv").write_bytes(self._bodies["csv"])
        camera = Camera(Blow(3000, 0))
        self._frames = [enlarged(camera, 600 + 10 * n, *CAMERAS[1]) for n in range(5)]
        self._frame_times = count(now() - DAY, SECOND)
        self._bundles = [altered(reference("charging"), report=str(n)) for n in range(3)]
        site.load("cv1", (), ["slag-endpoint"])

    def work(self, kind, unit):
        ask = self._connection.ask
        match kind:
            case "json" | "csv":
                _, reply = ask(f"/v1/units/{unit}/samples", self._bodies[kind])
                assert b'"stored":%d,' % self._values in reply, reply
            case "import":
                said = self._site.command("import", "history.csv", "--unit", unit).said
                assert f"{self._values:,} new" in said, said
            case "upload":
                for bundle in self._in_turn(self._bundles):
                    ask(f"/v1/units/{unit}/models/charging", bundle)
            case "frames":
                for frame in self._in_turn(self._frames):
                    at = iso(next(self._frame_times))
                    ask(f"/v1/units/cv1/slag-endpoint?blow={unit}&at={at}", frame)

    def _in_turn(self, bodies):
        end, number = time.monotonic() + self._seconds, 0
        while time.monotonic() < end:
            yield bodies[(number := number + 1) % len(bodies)]


def spells_by_kind(kinds, options, postgresql):
    """For each spell: the seconds of its work, the worst post and the worst GET."""
    # The quiet ones come first, so that they meet nothing that heavy work left behind.
    order = ["quiet"] * options.long_runs + kinds * options.long_runs
    asked, *posted = furnace.names(1 + len(order))
    log, spells = furnace.Log(), defaultdict(list)
    with sites.serving(f"{furnace.plant(1 + len(order))}\n{converter.PLANT}", postgresql) as site:
        for unit in (asked, *posted):
            site.load(unit, log.posts(furnace.HEALTH_PAST, furnace.STEP), ["health"])
        heavy, get = Heavy(site, log, options.seconds), live.health_getter(site, asked)
        site.wait_until_idle()
        gc.freeze()  # a collection in this process would count as a wait
        with live.steadily(live.poster(site, log, repeat(asked)), 1):
            for unit, kind in zip(posted, order, strict=True):
                post = live.poster(site, log, repeat(unit))
                for ask in (post, get) * 3:
                    ask()
                with live.steadily(post, A_SECOND) as posts:
                    time.sleep(0.5 / A_SECOND)  # or the two would always meet
                    with live.steadily(get, A_SECOND) as gets:
                        started = time.perf_counter()
                        heavy.work(kind, unit)
                        spent = time.perf_counter() - started
                        time.sleep(options.seconds)
                spells[kind].append((spent, max(posts), max(gets)))
    return spells


def measure(options):
    kinds = [each for each in options.only or () if each in TITLES] or ["json", "csv", "import"]
    print(
        f"{A_SECOND} posts and {A_SECOND} GETs a second, and none failed. Waits count from when "
        f"each was due. Medians of {options.long_runs} spells, with the least and the most.\n"
    )
    for storage, postgresql in sites.storages(options):
        spells, rows = spells_by_kind(kinds, options, postgresql), []
        _, *quiet = np.median(spells["quiet"], axis=0)
        for kind, own in spells.items():
            spent, *worsts = np.transpose(own)
            rows.append([TITLES[kind], f"{np.median(spent):.1f}"])
            for worst, usual in zip(worsts, quiet, strict=True):
                rows[-1] += [ms(np.median(worst)), spread(worst / usual, 1)]
        columns = "Worst post, ms", "Against quiet", "Worst GET /health, ms", "Against quiet"
        print_table([f"{storage}, beside", "Its seconds", *columns], rows)
