"""How many blast furnaces one core sustains, at a row of 15 tags every 10 s, on SQLite.

A fleet with all four models really posts for a minute, in which the ledger gets each furnace's
health. The worker's CPU time in that minute gives the cost of the watch on the wanted models, of a
post and of a health entry. The three slower models, which need days of history, are timed on one
furnace in this process. Nobody asks for an answer, which would cost extra.
"""

import logging
import re
import secrets
import tempfile
import time
from collections import Counter
from itertools import cycle

import numpy as np
from sqlalchemy import update

from benchmarks.figures import ms, p99, print_table
from benchmarks.speed import furnace, live, sites
from tests.servers import Installation
from tuyere.app import Service
from tuyere.core.logs import configure_logs
from tuyere.storage import schema
from tuyere.storage.database import lock_unit
from tuyere.storage.ledger import TOO_LATE
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, MINUTE, SECOND, now

STEP = 10 * SECOND


def entries(site):
    """How many answers and how many withheld ones the timer has entered, by task."""
    counted, scraped = Counter(), site.client.get("/metrics").raise_for_status().text
    for name, labels, value in re.findall(r"tuyere_(answers|withheld)_total\{(.*)\} (.*)", scraped):
        if 'source="ledger"' in labels:
            counted[name, re.search('task="(.*?)"', labels)[1]] += int(float(value))
    return counted


def real_minute(log, furnaces):
    """Shares of the core: idle, while only posts come, and in all. And the posts' waits."""
    names = [f"bf{n + 1}" for n in range(furnaces)]
    stored = dict.fromkeys(names, log.batch(furnace.HEALTH_PAST, STEP))
    with sites.serving(furnace.plant(furnaces), stored, sites.ROUTES) as site:
        post = live.poster(site, log, cycle(names))
        for _ in names:
            post()
        idle = []
        for _ in range(3):  # the timer's round may begin in one of them
            site.wait_until_idle()
            idle.append(site.busy_share(2))
        # Again, if a slower model fell due, or if the minute's ends cut the timer's round in two.
        for _ in range(3):
            site.wait_until_idle()
            before = entries(site)
            with live.steadily(post, furnaces * SECOND / STEP) as waits:
                shares = [site.busy_share(2) for _ in range(30)]
            entered = entries(site) - before
            if entered.keys() == {("answers", "health")} and entered.total() == furnaces:
                assert np.mean(shares) < 0.5, "posts and timer cannot be told apart: try fewer"
                return np.median(idle), np.median(shares), np.mean(shares), waits
    raise AssertionError(f"{furnaces} furnaces did not get one entry of health each: {entered}")


def entry_costs(log, repeats):
    """By task, its step and an entry's CPU seconds from the cache and from SQL; a day's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        installation, costs = Installation(folder, furnace.plant(1)), {}
        sites.fill(installation, {"bf1": log.batch(furnace.PAST, STEP)}, ())
        size = (installation.folder / "tuyere-data" / "tuyere.db").stat().st_size
        sites.fill(installation, {"bf1": log.batch(MINUTE, STEP)}, sites.ROUTES)
        service, end = Service(sites.settings_of(installation)), now() // MINUTE * MINUTE
        service.registry.reconcile()
        for task in sites.ROUTES:
            slot, spent = Slot("bf1", task), []
            assert service.answering.answer(slot, end)["status"] == "ok", task
            for number in range(2 * repeats):
                if number % 2:
                    _outdate_cache(service)
                started = time.process_time()
                service.recorder.record(slot, end - number * MINUTE)
                spent.append(time.process_time() - started)
            step = service.registry.loaded[slot].manifest.step
            costs[task] = step, *np.median(np.reshape(spent, (-1, 2)), axis=0)
        service.database.close()
    return costs, size * DAY / furnace.PAST


def _outdate_cache(service):
    with service.database.writing() as connection:
        lock_unit(connection, "bf1")
        connection.execute(update(schema.hours).values(revision=secrets.randbits(63)))


def measure(options):
    configure_logs(logging.WARNING)
    log, furnaces = furnace.Log(), options.furnaces
    costs, bytes_a_day = entry_costs(log, options.long_runs)
    idle, posting, whole, waits = real_minute(log, furnaces)
    rows = [[task, ms(cached), ms(read)] for task, (_, cached, read) in costs.items()]
    print_table(["A ledger entry's CPU, ms", "From the cache", "From SQL"], rows)

    # Seconds of CPU for each, and the seconds from one to the next. No cache holds a fleet's days.
    parts = {
        "Watching its four models": (idle / furnaces, 1),
        "A post": ((posting - idle) / furnaces * STEP / SECOND, STEP / SECOND),
        "An entry of health": ((whole - posting) / furnaces * 60, 60),
    }
    for task, (step, _, read) in list(costs.items())[1:]:
        parts[f"An entry of {task}, from SQL"] = read, step / SECOND
    share = sum(cpu / every for cpu, every in parts.values())
    rows = [
        [title, ms(cpu), f"{every:,.0f}", f"{1000 * cpu / every:.2f}"]
        for title, (cpu, every) in parts.items()
    ]
    rows.append(["In all", "", "", f"{1000 * share:.2f}"])
    print_table(["For each furnace", "CPU, ms", "Every, s", "Cores for 1,000 furnaces"], rows)

    # Every two hours all four fall due at once, and must be entered before it is too late.
    busiest = sum(cpu * max(TOO_LATE / SECOND / every, 1) for cpu, every in parts.values())
    uncached = share + (costs["health"][2] - costs["health"][1]) / 60
    print(
        f"{furnaces} furnaces took {whole:.0%} of the core, and their posts' p99 was "
        f"{ms(p99(waits))} ms. By these costs a core is full at {1 / share:,.0f} furnaces, or at "
        f"{1 / uncached:,.0f} if the cache holds no health window. When all four models fall due, "
        f"it enters every answer in time for {TOO_LATE / SECOND / busiest:,.0f}. "
        f"A furnace's samples take {bytes_a_day / 1e6:.1f} MB a day.\n"
    )
