"""Bulk import on SQLite.

`tuyere import` reads a CSV file into the database of a running service, which goes on taking live
posts. The bare `executemany` is at its best: the same table and pragmas in a new file, values that
are Python's already and in the order of the key, and one transaction.
"""

import io
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import chain, repeat

import numpy as np
import pandas as pd

from benchmarks.figures import ms, print_table, spread, times
from benchmarks.speed import furnace, live, machine, sites
from tuyere_models.core.times import now, time_of
from tuyere_models.plant.quality import UNSTATED

ROWS = 200_000  # 139 days by the minute, and 3 million values
LIVE_POSTS = 10  # a second


def import_command(site, file, unit):
    """Its seconds, and what it printed. It may use either core."""
    installation, started = site.installation, time.perf_counter()
    command = [installation.program, "import", file, "--unit", unit]
    options = {"cwd": installation.folder, "env": installation.environment, "text": True}
    with machine.on(machine.BOTH):
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    said, complaint = child.communicate()
    assert child.returncode == 0, complaint
    return time.perf_counter() - started, said


def bare(folder, stamps, columns):
    with closing(sqlite3.connect(folder / "tuyere-data" / "tuyere.db")) as own:
        (table,) = own.execute("SELECT sql FROM sqlite_master WHERE name = 'samples'").fetchone()
    rows = chain.from_iterable(
        zip(repeat(tag), stamps, values, repeat(UNSTATED), repeat(now()))
        for tag, values in enumerate(columns)
    )
    with closing(sqlite3.connect(folder / "bare.db")) as connection:
        connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; {table}")
        started = time.perf_counter()
        with connection:
            connection.executemany("INSERT INTO samples VALUES (?, ?, ?, ?, ?)", rows)
    spent = time.perf_counter() - started
    (folder / "bare.db").unlink()
    return spent


def measure(options):
    log = furnace.Log()
    content = log.csv(ROWS)
    table = pd.read_csv(io.BytesIO(content))
    stamps = [time_of(each) for each in table.pop("time")]
    columns, values = [table[tag].tolist() for tag in table], table.count().sum()
    bares, wholes, starts, waits = [], [], [], []
    with sites.serving(furnace.plant(options.long_runs), {}) as site:
        folder = site.installation.folder
        (folder / "history.csv").write_bytes(content)
        (folder / "two-rows.csv").write_bytes(log.csv(2))
        for unit in (f"bf{n + 1}" for n in range(options.long_runs)):
            with machine.on(machine.BOTH):
                bares.append(bare(folder, stamps, columns))
            with live.steadily(live.poster(site, log, repeat(unit)), LIVE_POSTS) as waited:
                spent, said = import_command(site, "history.csv", unit)
            assert f"{values:,} new" in said, said
            wholes.append(spent)
            starts.append(import_command(site, "two-rows.csv", unit)[0])
            waits += waited
    measured = {
        "Bare `executemany`": bares,
        "`tuyere import`": wholes,
        "The same, less its start-up": np.subtract(wholes, starts),
    }
    rows = [
        [title, spread(spent, 1), times(np.median(np.divide(spent, bares)))]
        for title, spent in measured.items()
    ]
    print_table([f"{values:,} values", "Seconds", "Against bare"], rows)
    print(f"No live post failed. The slowest of {len(waits)} took {ms(max(waits))} ms.\n")
