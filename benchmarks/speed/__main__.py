"""Runs the usual sections, or those that are named. It needs Linux, two cores, wrk and influxd."""

import argparse
import os
import signal
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.speed import machine

SECTIONS = ("size", "posts", "throughput", "released", "interference", "training", "tasks", "graph")
# These take long.
ON_REQUEST = ("alarms", "fleet", "opcua", "replay", "everything", "week", "peer_settings")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS + ON_REQUEST))
    add("--runs", type=int, default=5, help="of each measure; the long ones take half as many")
    add("--seconds", type=int, default=4, help="of each run")
    add("--connections", type=int, default=16, help="that are kept busy")
    add("--only", nargs="+", metavar="ROW", help="a table's rows, such as: post get mlserver")
    add("--no-peers", action="store_true", help="measure Tuyere alone")
    add("--data", type=Path, metavar="FOLDER", help="with bf-upsets.csv, for size")
    add("--furnaces", type=int, default=1500, help="of the fleet")
    add("--minutes", type=int, default=60, help="of the fleet's clock; 15 hold the busiest moment")
    add("--pace", type=float, default=1, help="the fleet's clock runs so many times as fast")
    add("--keep", type=Path, metavar="FOLDER", help="for the databases of the long sections")
    add("--step", type=int, default=60, help="seconds between the rows of everything's three years")
    add("--limit", type=int, default=120, help="seconds after which everything stops a command")
    options = parser.parse_args()
    if unknown := set(options.sections) - {*SECTIONS, *ON_REQUEST}:
        parser.error(f"there is no section {unknown.pop()}")
    options.long_runs = (options.runs + 1) // 2
    options.wants = lambda row: not options.only or row in options.only
    options.chosen = lambda rows: list(filter(options.wants, rows)) or list(rows)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    sys.stdout.reconfigure(line_buffering=True)
    os.sched_setaffinity(0, machine.CLIENT)
    print(f"{machine.description()}\n")
    for name in options.sections or SECTIONS:
        section, started = import_module(f"benchmarks.speed.{name}"), time.monotonic()
        print(f"## {section.__doc__.splitlines()[0].rstrip('.')}\n")
        section.measure(options)
        print(f"({name} took {time.monotonic() - started:.0f} s)\n", file=sys.stderr)


if __name__ == "__main__":
    main()
