"""The demo's simulated units, which post through the public API as a control system would."""

import time
from importlib import resources
from typing import Any

import httpx
import uvicorn

from tuyere.cli.demo.blast_furnace import DemoFurnace
from tuyere.cli.demo.converter import DemoConverter
from tuyere.cli.demo.eaf import DemoEaf
from tuyere.cli.demo.unit import DemoUnit
from tuyere.service import Service
from tuyere_models.tasks import tasks_of
from tuyere_models.times import DAY, MINUTE, now
from tuyere_training.simulated import blast_furnace, converter, eaf

PLANT = "\n".join(each.PLANT for each in (blast_furnace, eaf, converter))


class DemoPlant:
    def __init__(self, service: Service, server: uvicorn.Server, url: str, key: str) -> None:
        self._service, self._server, self._url, self._key = service, server, url, key
        headers = {"Authorization": f"Bearer {key}"}
        self._client = httpx.Client(
            base_url=f"{url}/v1/units", headers=headers, trust_env=False, timeout=60
        )
        self._units: list[DemoUnit] = [
            each(self._send, now()) for each in (DemoFurnace, DemoEaf, DemoConverter)
        ]

    def run(self) -> None:
        try:
            while not self._server.started:
                time.sleep(0.05)
            # The ledger would begin with a withheld answer if the furnace had no history yet.
            self._units[0].catch_up(now())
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
        for unit in self._units:
            unit.catch_up(now())

    def _backfill_ledger(self) -> None:
        for slot, model in self._service.registry.loaded.items():
            if step := model.manifest.step:
                every = max(step, 10 * MINUTE)
                for at in range((now() - DAY) // every * every, now() - every, every):
                    self._service.recorder.record(slot, at, backfill=True)

    def _greet(self) -> None:
        print(
            "Simulated: blast furnace bf1, arc furnace eaf1, converter cv1. Ctrl-C stops them.",
            f"Open {self._url}/docs, press Authorize, and paste this key:",
            f"TUYERE_API_KEY={self._key}",
            "Or ask from a terminal, for health, forecast, recommendation or silicon:",
            f'curl -H "Authorization: Bearer {self._key}" {self._url}/v1/units/bf1/health',
            sep="\n\n",
            flush=True,
        )

    def _send(self, method: str, path: str, **body: Any) -> Any:
        reply = self._client.request(method, path, **body)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.text}")
        return reply.json()
