"""The demo's arc furnace."""

from collections import deque
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from tuyere.demo.unit import OTHER_DAYS_SEED, Send, post_samples
from tuyere_models.core.times import DAY, MINUTE, iso, time_of
from tuyere_models.plant.file import parse_plant
from tuyere_training.simulators.eaf import ArcFurnace
from tuyere_training.simulators.histories import DEMO_SEED
from tuyere_training.simulators.histories.eaf import (
    HEAT_PERIOD,
    PLANT,
    furnace_tables,
    with_stage_totals,
)

_MEASURED_AFTER = 4 * MINUTE


class DemoEaf:
    """Logs each minute. It asks at the probe and at tapping, and later posts the heat.

    Its melter keeps to his own plan, so each heat shows the advice beside what he did.
    """

    def __init__(self, send: Send, now: int) -> None:
        self._furnace = ArcFurnace(OTHER_DAYS_SEED, ArcFurnace(DEMO_SEED).constants)
        self._send, self._simulated_until = send, (now - 2 * DAY) // MINUTE * MINUTE
        self._asks_from = iso(self._simulated_until + DAY)  # the model needs a day of heats first
        unit = parse_plant(PLANT).unit("eaf1")
        self._inputs = unit.inputs or ()
        # Before tapping, the series cannot yet show the last stage.
        self._planned = [*self._inputs, *(totals[-1] for totals in unit.staged.values())]
        self._plans: deque[dict[Hashable, Any]] = deque()  # heats before their probe
        self._unsent, self._minute = self._next_day(), 0
        self._tapped: list[dict[Hashable, Any]] = []  # but not yet measured

    def catch_up(self, now: int) -> None:
        if self._minute == now // MINUTE:
            return
        self._minute = now // MINUTE
        while self._simulated_until <= now:
            later = self._next_day()
            self._unsent = {n: pd.concat([each, later[n]]) for n, each in self._unsent.items()}
        if len(series := self._due("series", now)):
            post_samples(self._send, "eaf1", series)
        heats = self._due("heats", now).to_dict("records")
        if earlier := [heat for heat in heats if heat["time"] < self._asks_from]:
            self._send("POST", "/eaf1/heats", json=earlier)
        for heat in heats[len(earlier) :]:
            self._ask(heat, self._inputs)
            self._tapped.append(heat)
            self._post_measured(now)
        self._post_measured(now)
        while self._plans and _probed(self._plans[0]) <= now:
            if time_of((plan := self._plans.popleft())["time"]) > now:
                self._ask(plan, self._planned)

    def _ask(self, heat: dict[Hashable, Any], inputs: Iterable[str]) -> None:
        asked: dict[str, Any] = {name: heat[name] for name in ("heat", "time", "start")}
        asked["inputs"] = {name: heat[name] for name in inputs}
        asked["target"] = heat["target_temperature"]
        self._send("POST", "/eaf1/tap-temperature", json=asked)

    def _post_measured(self, now: int) -> None:
        while self._tapped and time_of(self._tapped[0]["time"]) + _MEASURED_AFTER <= now:
            self._send("POST", "/eaf1/heats", json=[self._tapped.pop(0)])

    def _next_day(self) -> dict[str, pd.DataFrame]:
        run = self._furnace.run(DAY // HEAT_PERIOD)
        tables = furnace_tables(run, self._simulated_until)
        self._plans += with_stage_totals(tables["heats"], run).to_dict("records")
        self._simulated_until += DAY
        return tables

    def _due(self, name: str, now: int) -> pd.DataFrame:
        table = self._unsent[name]
        due = table["time"] <= iso(now // MINUTE * MINUTE)
        self._unsent[name] = table[~due]
        return table[due]


def _probed(heat: dict[Hashable, Any]) -> int:
    return time_of(heat["time"]) - int(heat["minutes_since_probe"]) * MINUTE
