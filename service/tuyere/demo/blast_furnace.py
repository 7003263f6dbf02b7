"""The demo's blast furnace, on which a visitor's decisions take effect."""

import time
from collections.abc import Iterator
from typing import Any

from tuyere.demo.controls import Trouble
from tuyere.demo.unit import OTHER_DAYS_SEED, Send, post_samples
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso, time_of
from tuyere_models.plant.matrix import Matrix
from tuyere_training.simulators.blast_furnace import Upset
from tuyere_training.simulators.histories.blast_furnace import PLANT, demo_furnace, furnace_tables

FURNACE_PLANT = (
    PLANT.replace("simulated = true", "simulated = true\nproduction = 10150")
    + """
[units.bf1.targets]
si = [0.47, 0.67]
hot_metal_temperature = [1480, 1510]

[units.bf1.coal]
limits = [40, 66]
"""
)
_TROUBLE_MINUTES = 60
_WET_COKE, _WET_MINUTES = 23, 36 * 60  # kg of coke per tonne whose heat the water takes
_VISITORS_TURN = 12 * HOUR  # after a decision on coal, the simulated operator leaves fuel alone
_PAST = 2 * DAY
# Minutes before and after the demo opens. A change of coal would end the hour's advice on it.
_COAL_LEFT_ALONE = 70


class DemoFurnace:
    def __init__(self, send: Send, now: int) -> None:
        self._furnace = demo_furnace(OTHER_DAYS_SEED)
        self._send, self._start = send, (now - _PAST) // MINUTE * MINUTE
        self._last_decisions: dict[str, int] = {}  # by route
        self._coal = 0.0  # t/h, when the furnace was last on full blast
        self._coal_held_until = 0  # a minute of the furnace's
        self._next_look = 0.0  # for new decisions

    def catch_up(self, now: int) -> None:
        if not self._furnace.minute and now >= self._start + _PAST:
            self._run_until(self._start + _PAST - _COAL_LEFT_ALONE * MINUTE)
            self._hold_coal(self._coal, 2 * _COAL_LEFT_ALONE)
        self._run_until(now)
        if time.monotonic() >= self._next_look:
            self._follow_decisions()
            self._next_look = time.monotonic() + 0.5

    def bring_on(self, trouble: Trouble) -> int:
        """Returns about how long it will last."""
        match trouble:
            case "hang":
                self._furnace.bring_on(Upset.HANGING, build_up=10)
            case "dead_sensor":
                self._furnace.fail_sensor("top_pressure", minutes=_TROUBLE_MINUTES)
            case "stop":
                self._furnace.stop(_TROUBLE_MINUTES)
                return (45 + _TROUBLE_MINUTES) * MINUTE
            case "wet_coke":
                self._furnace.cool(_WET_COKE, _WET_MINUTES)
                self._hold_coal(self._coal, _WET_MINUTES)
                return _WET_MINUTES * MINUTE
        return _TROUBLE_MINUTES * MINUTE

    def _follow_decisions(self) -> None:
        """What an operator chooses is applied at once."""
        for entry in self._new_choices("/bf1/decisions"):
            try:
                self._furnace.set_matrix(Matrix(**entry["matrix"]))
            except ValueError:  # the simulated chute cannot run it
                continue
            self._send("POST", "/bf1/matrices", json={"matrix": entry["matrix"]})
        for entry in self._new_choices("/bf1/heat-level/decisions"):
            self._hold_coal(entry["coal_rate"], _VISITORS_TURN // MINUTE)

    def _new_choices(self, route: str) -> Iterator[dict[str, Any]]:
        since = {"from": iso(self._last_decisions.get(route, self._start) + 1)}
        for entry in self._send("GET", route, params=since)["decisions"]:
            self._last_decisions[route] = time_of(entry["time"])
            if entry["decision"] != "rejected":
                yield entry

    def _hold_coal(self, rate: float, minutes: int) -> None:
        self._furnace.set_coal(rate)
        self._coal = rate
        self._coal_held_until = max(self._coal_held_until, self._furnace.minute + minutes)

    def _run_until(self, now: int) -> None:
        if (minutes := (now - self._start) // MINUTE + 1 - self._furnace.minute) > 0:
            if self._furnace.minute >= self._coal_held_until:
                self._furnace.set_coal(None)
            history = self._furnace.advance(minutes)
            blowing = history.signals["coal_rate"][history.truth["blast"] > 0.95]
            self._coal = next((rate for rate in blowing[::-1].tolist() if rate > 0), self._coal)
            for minute, matrix in history.matrices:
                charged = {"time": iso(self._start + minute * MINUTE), "matrix": matrix.body()}
                self._send("POST", "/bf1/matrices", json=charged)
            tables = furnace_tables(history, self._start)
            for table in (tables["signals"], tables["casts"]):
                post_samples(self._send, "bf1", table)
