"""The demo's blast furnace, whose matrix changes only when a visitor takes advice."""

import time

from tuyere.demo.controls import Trouble
from tuyere.demo.unit import OTHER_DAYS_SEED, Send, post_samples
from tuyere_models.core.times import DAY, MINUTE, iso, time_of
from tuyere_models.plant.matrix import Matrix
from tuyere_training.simulators.blast_furnace import Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED
from tuyere_training.simulators.histories.blast_furnace import furnace_tables

_TROUBLE_MINUTES = 60


class DemoFurnace:
    def __init__(self, send: Send, now: int) -> None:
        self._furnace = Furnace(DEMO_SEED).on_other_days(OTHER_DAYS_SEED)
        self._send, self._start = send, (now - 2 * DAY) // MINUTE * MINUTE
        self._last_decision = self._start
        self._next_look = 0.0  # for new decisions

    def catch_up(self, now: int) -> None:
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
        return _TROUBLE_MINUTES * MINUTE

    def _follow_decisions(self) -> None:
        """What an operator chooses is charged at once."""
        since = {"from": iso(self._last_decision + 1)}
        for entry in self._send("GET", "/bf1/decisions", params=since)["decisions"]:
            self._last_decision = time_of(entry["time"])
            if entry["decision"] != "rejected":
                try:
                    self._furnace.set_matrix(Matrix(**entry["matrix"]))
                except ValueError:  # the simulated chute cannot run it
                    continue
                self._send("POST", "/bf1/matrices", json={"matrix": entry["matrix"]})

    def _run_until(self, now: int) -> None:
        if (minutes := (now - self._start) // MINUTE + 1 - self._furnace.minute) > 0:
            history = self._furnace.advance(minutes)
            for minute, matrix in history.matrices:
                charged = {"time": iso(self._start + minute * MINUTE), "matrix": matrix.body()}
                self._send("POST", "/bf1/matrices", json=charged)
            tables = furnace_tables(history, self._start)
            for table in (tables["signals"], tables["casts"]):
                post_samples(self._send, "bf1", table)
