"""The two cores, and what processes use of the machine."""

import os
import platform
import re
import signal
import sqlite3
import time
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path

SERVER, CLIENT = ({core} for core in sorted(os.sched_getaffinity(0))[-2:])
BOTH = SERVER | CLIENT


@contextmanager
def on(cores):
    """Processes and threads that are started meanwhile stay on these cores, with their children."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def family(pid):
    """The process and its descendants."""
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has ended
            children += listing.read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def send(number, *pids):
    """A signal, to the processes and their descendants."""
    for pid in chain.from_iterable(map(family, pids)):
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def awake(*pids):
    """A server is stopped between its runs, since one that polls would slow the others."""
    send(signal.SIGCONT, *pids)
    yield
    send(signal.SIGSTOP, *pids)


def cpu_seconds(*pids):
    """Of the processes and their living descendants."""
    spent = 0.0
    for pid in chain.from_iterable(map(family, pids)):
        with suppress(OSError):
            spent += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(3) names it
    return spent


def megabytes(pid, measure="VmRSS"):
    """Nought for a process that has just ended."""
    return int((_entry(f"/proc/{pid}/status", measure) or "0").split()[0]) * 1024 / 1e6


def description():
    memory = int(_entry("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    return (
        f"{_entry('/proc/cpuinfo', 'model name') or platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GiB; Python {platform.python_version()}, ONNX Runtime "
        f"{version('onnxruntime')}, SQLite {sqlite3.sqlite_version}; "
        f"load average {os.getloadavg()[0]:.1f} at the start"
    )


def _entry(path, name):
    found = re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE)
    return found and found[1]
