"""Servers under wrk's load, in turns, so that a slow spell of the machine meets them all."""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.figures import ms, spread
from benchmarks.speed import clients, machine

COLUMNS = ["Requests a second", "p99, ms", "CPU a request, ms"]
_SCRIPT = Path(__file__).with_name("rotate.lua")


@dataclass
class Contestant:
    title: str
    port: int
    pids: list[int]
    path: str
    bodies: list[bytes | None]  # sent in turn; None is a GET
    headers: dict[str, str]
    expected: tuple[bytes, ...] = ()  # in every reply
    meanwhile: Callable = nullcontext  # gives the context of each run
    rates: list[float] = field(default_factory=list)
    p99s: list[float] = field(default_factory=list)
    cpus: list[float] = field(default_factory=list)

    def cells(self):
        return [spread(self.rates), ms(np.median(self.p99s)), ms(np.median(self.cpus))]


def race(contestants, options, connections):
    for each in contestants:
        each.rates, each.p99s, each.cpus = [], [], []
        _run(each, 1, connections)  # to warm it
    for _ in range(options.runs):
        for each in contestants:
            figures = _run(each, options.seconds, connections)
            for kept, figure in zip((each.rates, each.p99s, each.cpus), figures, strict=True):
                kept.append(figure)


def _run(contestant, seconds, connections):
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", _SCRIPT]
    with tempfile.NamedTemporaryFile() as file:
        for body in contestant.bodies:
            request = clients.request(contestant.path, contestant.headers, body)
            file.write(b"%d\n%b" % (len(request), request))
        file.flush()
        command += [f"http://127.0.0.1:{contestant.port}", "--", file.name, *contestant.expected]
        with contestant.meanwhile():
            before = machine.cpu_seconds(*contestant.pids)
            said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            cpu = machine.cpu_seconds(*contestant.pids) - before
    answered, microseconds, p99, failed = map(float, said.splitlines()[-1].split())
    assert answered and not failed, f"{contestant.title}: {failed:.0f} requests failed\n{said}"
    return answered / microseconds * 1e6, p99 / 1e6, cpu / answered
