"""The demo's blast furnace."""

from dataclasses import asdict

import orjson

from tuyere.cli.demo.unit import OTHER_DAYS_SEED, Send
from tuyere_models.signals import GRADE
from tuyere_models.times import DAY, MINUTE, iso
from tuyere_training.simulated import DEMO_SEED
from tuyere_training.simulated.blast_furnace import furnace_tables
from tuyere_training.simulators.blast_furnace import Furnace


class DemoFurnace:
    def __init__(self, send: Send, now: int) -> None:
        trained_on = Furnace(DEMO_SEED)
        self._furnace = Furnace(
            OTHER_DAYS_SEED, constants=trained_on.constants, matrix=trained_on.matrix
        )
        self._send, self._start = send, (now - 2 * DAY) // MINUTE * MINUTE

    def catch_up(self, now: int) -> None:

        if (minutes := (now - self._start) // MINUTE + 1 - self._furnace.minute) > 0:
            history = self._furnace.advance(minutes)
            for minute, matrix in history.matrices:
                charged = {"time": iso(self._start + minute * MINUTE), "matrix": asdict(matrix)}
                self._send("POST", "/bf1/matrices", json=charged)
            tables = furnace_tables(history, self._start)
            for table in (tables["signals"].drop(columns=GRADE), tables["casts"]):
                values = table.to_dict("list")
                body = orjson.dumps({"time": values.pop("time"), "values": values})  # NaN as null
                self._send("POST", "/bf1/samples", content=body)
