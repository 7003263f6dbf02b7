"""A fleet of blast furnaces on one core.

Each has all five models and three days of 15 tags at 10 s, in one SQLite database. Each posts a row
every 10 s on a connection of its own, and a wait counts from when its post was due. The hour begins
ten minutes before all five models are due at once. Nobody asks for an answer. The service's timers
keep real time, so above a pace of about 4 they alone make it miss entries.
"""

import asyncio
import resource
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import orjson

from benchmarks.figures import ms, p99, print_table
from benchmarks.speed import clients, furnace, machine, sites
from tests.bundles import reference
from tuyere.storage.ledger import GRACE, TOO_LATE
from tuyere.storage.models import Slot
from tuyere_models.core.times import MINUTE, SECOND, iso, time_of
from tuyere_models.runtime.bundle import unpack

START = sites.MORNING
BUNDLES = {task: unpack(reference(task)) for task in sites.ROUTES}


def build(site, log, units):
    posts = list(log.posts(furnace.PAST, furnace.STEP))
    site.set_clock(START, pace=1)
    with site.serving(machine.BOTH), ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda unit: site.load(unit, posts), units))
        site.wait_until_idle()
    # Not over HTTP, where every upload would replay its bundle's cases.
    with site.opened(lambda unit: START) as service:
        for task, bundle in BUNDLES.items():
            content = reference(task)
            for slot in (Slot(unit, task) for unit in units):
                service.models.add(slot, bundle, content, "benchmark")
                service.models.promote(slot, bundle.version, "benchmark", None)


def run(site, log, units, end, pace):
    """The posts' waits, their failures by status, and the core's load in each minute."""
    rows = [log.row(at) for at in range(START + furnace.STEP, end + 1, furnace.STEP)]
    waits, failures, used = [], Counter(), []
    period, started = furnace.STEP / SECOND / pace, time.monotonic() + 2  # to connect them all

    async def client(number, send):
        path, headers = f"/v1/units/{units[number]}/samples", site.headers | sites.JSON
        for row, body in enumerate(rows, 1):
            due = started + (row + number / len(units)) * period
            await asyncio.sleep(due - time.monotonic())
            if number == 0 and row % (MINUTE // furnace.STEP) == 1:
                used.append((time.monotonic(), machine.cpu_seconds(*site.pids)))
            status, reply = await send(clients.request(path, headers, body))
            waits.append(time.monotonic() - due)
            if status != 200 or not orjson.loads(reply)["stored"]:
                failures[status] += 1

    site.set_clock(START - round(2 * SECOND * pace), pace)
    clients.run(site.port, len(units), client)
    site.set_clock(end + furnace.STEP)
    used.append((time.monotonic(), machine.cpu_seconds(*site.pids)))
    return waits, failures, np.diff(used, axis=0).T


def ledger_row(site, units, task, end):
    """A step counts as due if its chance of an entry has passed by the end."""
    step, connection = BUNDLES[task].manifest.step, site.connect()
    due = range((START // step + 1) * step, end - min(step + GRACE, TOO_LATE) + 1, step)
    delays, withheld = [], 0
    for unit in units:
        _, reply = connection.ask(f"/v1/units/{unit}/ledger/{task}?from={iso(START)}")
        for entry in orjson.loads(reply)["entries"]:
            if (at := time_of(entry["answer"]["at"])) in due:
                delays.append((time_of(entry["recorded"]) - at) / SECOND)
                withheld += entry["answer"]["status"] != "ok"
    count = len(due) * len(units)
    return task, *(f"{n:,.0f}" for n in (count, count - len(delays), withheld, max([0, *delays])))


def measure(options):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    units, log = furnace.names(options.furnaces), furnace.Log(START)
    end = START + options.minutes * MINUTE
    with sites.installed(furnace.plant(len(units))) as site:
        site.built(options.keep, f"fleet-{len(units)}", build, log, units)
        site.set_clock(START)
        with site.serving():
            site.wait_until_idle(at_least=3)
            waits, failures, (seconds, cpu) = run(site, log, units, end, options.pace)
            peak = machine.megabytes(site.pids[0], "VmHWM")
            entries = [ledger_row(site, units, task, end) for task in BUNDLES]
    rows = [
        ["The core's load", f"{cpu.sum() / seconds.sum():.0%}"],
        ["In its busiest minute", f"{max(cpu / seconds):.0%}"],
        ["Peak memory", f"{peak:,.0f} MB"],
        ["Posts", f"{len(waits):,}"],
        ["Of them, failed", f"{failures.total():,} {dict(failures) or ''}"],
        ["Median, p99 and worst, ms", "; ".join(ms(f(waits)) for f in (np.median, p99, max))],
    ]
    title = f"{len(units):,} furnaces for {options.minutes} minutes, at a pace of {options.pace:g}"
    print_table([title, ""], rows)
    print_table(["Ledger entries", "Due", "Missed", "Withheld", "The latest, s"], entries)
