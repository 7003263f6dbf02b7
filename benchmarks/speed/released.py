"""Answers from stored samples at 10 s, against the first release.

That release comes from git, and is served with its own bundles. The two are asked in turns, one
request at a time, and must both grade by their networks. A cold answer is the first about its
furnace since the server started, though not the server's first.
"""

import io
import subprocess
import tarfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import orjson

from benchmarks.figures import ms, print_table, times
from benchmarks.speed import furnace, machine, sites
from tests.bundles import deploy
from tuyere_training.simulators.histories.blast_furnace import PLANT

RELEASE = "0625f39"
_ROOT = Path(__file__).parents[2]
_PACKAGES = ("service", "models", "training", "migrations")
COLD = {"silicon": "Silicon, with a cold cache", "charging": "Advice, with a cold cache"}
GRADE, BOTH = "The grade after a write", "The write and the grade together"


def checked_out(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE, *_PACKAGES], cwd=_ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def prepare(site, source, tasks, posts):
    site.import_from(*(source / each for each in _PACKAGES))
    site.set_clock(sites.MORNING, pace=1)
    with site.serving():
        for unit, task in tasks.items():
            site.load(unit, posts)
            bundle = source / "models" / "tuyere_models" / "reference" / f"{task}.zip"
            deploy(site.client, f"/v1/units/{unit}/models/{task}", bundle.read_bytes())
        site.wait_until_idle()
    site.set_clock(sites.MORNING)


def timed(site, connection, path, body=None):
    """The seconds and the CPU seconds, and the reply."""
    before = machine.cpu_seconds(*site.pids)
    spent, reply = connection.ask(f"/v1/units/{path}", body)
    assert body or b'"status":"ok"' in reply, reply
    return np.array([spent, machine.cpu_seconds(*site.pids) - before]), orjson.loads(reply)


def measure(options):
    order = ["health", *list(COLD) * (1 + options.runs)]
    tasks, log = (
        dict(zip(furnace.names(len(order)), order, strict=True)),
        furnace.Log(sites.MORNING),
    )
    posts, spent = list(log.posts(furnace.PAST, furnace.STEP)), defaultdict(list)
    with ExitStack() as stack:
        plant = furnace.plant(len(tasks), PLANT)  # the first release knows no targets
        both = old, new = [stack.enter_context(sites.installed(plant)) for _ in range(2)]
        prepare(old, checked_out(old.folder / "source"), tasks, posts)
        prepare(new, _ROOT, tasks, posts)
        connections = {site: stack.enter_context(site.serving()).connect() for site in both}
        for unit, task in list(tasks.items())[1:]:
            for site, connection in connections.items():
                took, _ = timed(site, connection, f"{unit}/{sites.ROUTES[task]}")
                spent[COLD[task], site].append(took)
        for row in range(min(15 * options.runs * options.seconds, 300)):
            at = sites.MORNING + (row + 1) * furnace.STEP
            for site, connection in connections.items():
                site.set_clock(at)
                written, _ = timed(site, connection, "bf1/samples", log.row(at))
                took, answer = timed(site, connection, "bf1/health")
                spent[GRADE, site].append(took)
                spent[BOTH, site].append(written + took)
                assert answer["result"]["method"] == "tcn", answer
    rows = []
    for title in (GRADE, BOTH, *COLD.values()):
        before, after = (np.median(spent[title, site][1:], axis=0) for site in both)
        rows.append([title, ms(before[0]), ms(after[0]), *map(times, before / after)])
    print_table(["Medians", f"{RELEASE}, ms", "Now, ms", "Speed", "By CPU time"], rows)
