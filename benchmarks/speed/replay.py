"""Replay.

`tuyere replay` with its report, on an imported year of a simulated furnace's 15 tags at 10 s. Four
simulated days repeat. The requests are every 20th step of the month, on one connection, and their
cost is the worker's alone. Memory is the whole process's peak. The rows are month and year.
"""

import resource

import numpy as np

from benchmarks.figures import print_table
from benchmarks.speed import furnace, machine, sites
from tests.bundles import reference
from tests.plants import readings
from tuyere_models.core.times import DAY, MINUTE, iso
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.files.batches import Batch

END, YEAR, MONTH = sites.MORNING // DAY * DAY, 365 * DAY, 30 * DAY
_EVERY = 20


def batches(log):
    for times in np.array_split(log.times(YEAR, furnace.STEP), 52):
        yield Batch({tag: readings(times, own) for tag, own in log.values(times).items()})
    times, assays = log.assays(YEAR)
    yield Batch({tag: readings(times, own) for tag, own in assays.items()})
    yield Batch(events=[Event(MATRIX, "", at, body) for at, body in log.matrices(YEAR)])


def build(site):
    with site.opened(lambda unit: END) as service:
        service.intake.store_import("bf1", batches(furnace.Log(END)), "benchmark", "simulated")


def replayed(site, span, *tasks):
    """The command's processor seconds, and its peak of memory."""
    bundles = [word for task in tasks for word in ("--bundle", f"{task}.zip")]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    times = "--from", iso(END - span + 1), "--to", iso(END)
    done = site.command("replay", "--unit", "bf1", "--out", "out", *times, *bundles)
    assert done.status == 0, done.said
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.megabytes


def requested(site):
    """The worker's processor seconds for a month of health."""
    with site.serving():
        site.load("bf1", (), ["health"])
        connection, before = site.connect(), machine.cpu_seconds(*site.pids)
        for at in range(END, END - MONTH, -_EVERY * MINUTE):
            connection.ask(f"/v1/units/bf1/health?at={iso(at)}")
        return _EVERY * (machine.cpu_seconds(*site.pids) - before)


def measure(options):
    rows = []
    with sites.installed(furnace.plant(1)) as site:
        site.built(options.keep, "replay", build)
        for task in sites.ROUTES:
            (site.folder / f"{task}.zip").write_bytes(reference(task))
        if options.wants("month"):
            rows.append(["A month of health, by requests", f"{requested(site):.0f}", ""])
            seconds, megabytes = replayed(site, MONTH, "health")
            rows.append(["A month of health, replayed", f"{seconds:.1f}", f"{megabytes:,.0f}"])
        if options.wants("year"):
            seconds, megabytes = replayed(site, YEAR, *sites.ROUTES)
            rows.append(["A year of all five tasks", f"{seconds:.0f}", f"{megabytes:,.0f}"])
    print_table(["", "Processor seconds", "Peak memory, MB"], rows)
