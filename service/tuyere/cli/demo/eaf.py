"""The demo's arc furnace."""

import numpy as np

from tuyere.cli.demo.unit import OTHER_DAYS_SEED, Send
from tuyere_models.plant import parse_plant
from tuyere_models.times import DAY, MINUTE
from tuyere_training.simulated.eaf import HEAT_PERIOD, PLANT, heat_table


class DemoEaf:
    def __init__(self, send: Send, now: int) -> None:
        self._send, self._next_heat = send, (now - DAY) // MINUTE * MINUTE
        self._random = np.random.default_rng(OTHER_DAYS_SEED)
        self._inputs = parse_plant(PLANT).unit("eaf1").inputs or ()

    def catch_up(self, now: int) -> None:
        due = np.arange(self._next_heat, now, HEAT_PERIOD)
        self._next_heat += len(due) * HEAT_PERIOD
        for heat in heat_table(self._random, due).to_dict("records"):
            inputs = {name: heat[name] for name in self._inputs}
            asked = {"heat": heat["heat"], "time": heat["time"], "inputs": inputs}
            self._send("POST", "/eaf1/tap-temperature", json=asked)
            self._send("POST", "/eaf1/heats", json=[heat])
