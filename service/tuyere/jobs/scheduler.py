"""Runs a worker's periodic jobs, each in a thread of its own."""

import time
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from tuyere.core.errors import NotReadyError
from tuyere.jobs.leases import Leases
from tuyere.jobs.timer import Timer
from tuyere.storage.leases import Lease

IsMine: TypeAlias = Callable[[str], bool]  # whether this worker holds the job's lease for a unit

_LEASE_CHECK_SECONDS = 1.0
_STALLED_SECONDS = 30


class Scheduler:
    def __init__(self, leases: Leases) -> None:
        self.timers: dict[str, Timer] = {}
        self._leases = leases
        # For each leased job, a function that gives the units that it offers to serve.
        self._offers: dict[str, Callable[[], Set[str]]] = {}
        self._units: dict[str, Set[str]] = {}  # what they last gave
        self._offered: Set[Lease] = set()  # the same, as leases
        self.timers["lease keeper"] = Timer(
            "lease keeper",
            _LEASE_CHECK_SECONDS,
            self._keep_leases,
            vital=True,
            at_stop=lambda: leases.update(set()),
        )

    def on_every_worker(self, timer: Timer) -> None:
        self.timers[timer.name] = timer

    def once_for_each_unit(self, timer: Timer, units: Callable[[], Iterable[str]]) -> None:
        """`units` are those that this worker could serve. The timer's work is given an `IsMine`.

        It asks that before each piece of work. A job that is stuck gives up its leases, so that
        the other workers do its work.
        """
        active = time.monotonic()

        def is_mine(unit: str) -> bool:
            nonlocal active
            active = time.monotonic()
            return self._leases.holds(Lease(timer.name, unit))

        def run() -> None:
            nonlocal active
            active = time.monotonic()
            timer.work(is_mine)

        def offer() -> Set[str]:
            is_stuck = time.monotonic() - active > timer.seconds + _STALLED_SECONDS
            return set() if is_stuck else set(units())

        self._offers[timer.name] = offer
        self.on_every_worker(replace(timer, work=run))

    def _keep_leases(self) -> None:
        if (units := {job: offer() for job, offer in self._offers.items()}) != self._units:
            self._offered = {Lease(job, unit) for job, own in units.items() for unit in own}
            self._units = units
        self._leases.update(self._offered)

    def check_ready(self) -> None:
        for timer in self.timers.values():
            if timer.vital and not timer.has_succeeded(_STALLED_SECONDS):
                raise NotReadyError(f"the {timer.name} is not working")

    @contextmanager
    def running(self) -> Iterator[None]:
        for timer in self.timers.values():
            timer.start()
        try:
            yield
        finally:
            for timer in reversed(self.timers.values()):  # the leases are handed over last
                timer.stop()
