"""The demo's simulated units, which post through the public API as a control system would."""

import time
from dataclasses import asdict
from importlib import resources
from typing import Any

import httpx
import numpy as np
import orjson
import uvicorn

from tuyere.service import Service
from tuyere_models.signals import GRADE
from tuyere_models.tasks import tasks_of
from tuyere_models.times import DAY, MINUTE, iso, now
from tuyere_training import simulated
from tuyere_training.simulators.blast_furnace import Furnace

PLANT = f"{simulated.BLAST_FURNACE_PLANT}\n{simulated.EAF_PLANT}"
# The reference models' own furnace, on days that they have not seen.
_OTHER_DAYS_SEED = 1001


class DemoPlant:
    def __init__(self, service: Service, server: uvicorn.Server, url: str, key: str) -> None:
        self._service, self._server, self._url, self._key = service, server, url, key
        headers = {"Authorization": f"Bearer {key}"}
        self._client = httpx.Client(
            base_url=f"{url}/v1/units", headers=headers, trust_env=False, timeout=60
        )
        trained_on = Furnace(simulated.DEMO_SEED)
        self._furnace = Furnace(
            _OTHER_DAYS_SEED, constants=trained_on.constants, matrix=trained_on.matrix
        )
        self._random = np.random.default_rng(_OTHER_DAYS_SEED)
        self._start = (now() - 2 * DAY) // MINUTE * MINUTE
        self._next_heat = self._start + DAY

    def run(self) -> None:
        try:
            while not self._server.started:
                time.sleep(0.05)
            self._promote_reference_models()
            self._catch_up()
            self._backfill_ledger()
            self._greet()
            while not self._server.should_exit:
                self._catch_up()
                time.sleep(1)
        except httpx.TransportError:
            if not self._server.should_exit:
                raise
        finally:
            self._server.should_exit = True  # a demo whose plant has stopped would only mislead

    def _promote_reference_models(self) -> None:
        for name, unit in self._service.plant.units.items():
            for task in tasks_of(unit.kind):
                bundle = (
                    resources.files("tuyere_models") / "reference" / f"{task}.zip"
                ).read_bytes()
                uploaded = self._send("POST", f"/{name}/models/{task}", content=bundle)
                self._send("PUT", f"/{name}/models/{task}/live", json=uploaded)

    def _catch_up(self) -> None:
        if (minutes := (now() - self._start) // MINUTE + 1 - self._furnace.minute) > 0:
            history = self._furnace.advance(minutes)
            for minute, matrix in history.matrices:
                charged = {"time": iso(self._start + minute * MINUTE), "matrix": asdict(matrix)}
                self._send("POST", "/bf1/matrices", json=charged)
            tables = simulated.furnace_tables(history, self._start)
            for table in (tables["signals"].drop(columns=GRADE), tables["casts"]):
                values = table.to_dict("list")
                body = orjson.dumps({"time": values.pop("time"), "values": values})  # NaN as null
                self._send("POST", "/bf1/samples", content=body)
        due = np.arange(self._next_heat, now(), simulated.HEAT_PERIOD)
        self._next_heat += len(due) * simulated.HEAT_PERIOD
        for heat in simulated.heat_table(self._random, due).to_dict("records"):
            inputs = {name: heat[name] for name in self._service.plant.units["eaf1"].inputs or ()}
            asked = {"heat": heat["heat"], "time": heat["time"], "inputs": inputs}
            self._send("POST", "/eaf1/tap-temperature", json=asked)
            self._send("POST", "/eaf1/heats", json=[heat])

    def _backfill_ledger(self) -> None:
        for slot, model in self._service.registry.loaded.items():
            if step := model.manifest.step:
                every = max(step, 10 * MINUTE)
                for at in range((now() - DAY) // every * every, now() - every, every):
                    self._service.recorder.record(slot, at, backfill=True)

    def _greet(self) -> None:
        print(
            "Simulated units are running: blast furnace bf1, arc furnace eaf1. Ctrl-C stops them.",
            f"Open {self._url}/docs, press Authorize, and paste this key:",
            f"TUYERE_API_KEY={self._key}",
            "Or ask from a terminal, for health, forecast or silicon:",
            f'curl -H "Authorization: Bearer {self._key}" {self._url}/v1/units/bf1/health',
            sep="\n\n",
            flush=True,
        )

    def _send(self, method: str, path: str, **body: Any) -> Any:
        reply = self._client.request(method, path, **body)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.text}")
        return reply.json()
