"""The demo's simulated units, which post through the public API as a control system would."""

import time
from importlib import resources
from typing import Any

import httpx
import uvicorn

from tuyere.app import Service
from tuyere.core.roles import Role
from tuyere.demo.blast_furnace import FURNACE_PLANT, DemoFurnace
from tuyere.demo.controls import Controls
from tuyere.demo.converter import DemoConverter
from tuyere.demo.eaf import DemoEaf
from tuyere.storage.ledger import GRACE, TOO_LATE
from tuyere.storage.models import LIVE, SHADOW
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.tasks import tasks_of
from tuyere_training.simulators.histories import converter, eaf

PLANT = "\n".join([FURNACE_PLANT, eaf.PLANT, converter.PLANT])
# Paper 001's own network, so that a visitor has a version to compare, promote and roll back.
SHADOWS = {"silicon": "silicon-narx"}
_TURN_SECONDS = 0.25
_BACKFILLED_EVERY = {"health": TOO_LATE, "heat-level": HOUR}  # an entry counts for no longer


class DemoPlant:
    def __init__(
        self, service: Service, server: uvicorn.Server, controls: Controls, url: str
    ) -> None:
        self._service, self._server, self._controls, self._url = service, server, controls, url
        self._key = service.keys.create("demo", Role.ENGINEER)
        headers = {"Authorization": f"Bearer {self._key}"}
        self._client = httpx.Client(
            base_url=f"{url}/v1/units", headers=headers, trust_env=False, timeout=60
        )
        self._furnace = DemoFurnace(self._send, controls.now)
        self._others = DemoEaf(self._send, controls.now), DemoConverter(self._send, controls.now)

    def run(self) -> None:
        try:
            while not self._server.started:
                time.sleep(0.05)
            # The ledger would begin with a withheld answer if the furnace had no history yet.
            self._furnace.catch_up(self._controls.now)
            self._deploy_reference_models()
            self._backfill_ledger()
            self._turn()
            self._print_links()
            while not self._server.should_exit:
                if self._turn() < MINUTE:
                    time.sleep(_TURN_SECONDS)
        except httpx.TransportError:
            if not self._server.should_exit:
                raise
        finally:
            self._server.should_exit = True  # a demo whose plant has stopped would only mislead

    def _deploy_reference_models(self) -> None:
        for name, unit in self._service.plant.units.items():
            for task in tasks_of(unit.kind):
                self._deploy(f"/{name}/models/{task}", task, LIVE)
                if task in SHADOWS:
                    self._deploy(f"/{name}/models/{task}", SHADOWS[task], SHADOW)

    def _deploy(self, path: str, bundle: str, role: str) -> None:
        content = (resources.files("tuyere_models") / "reference" / f"{bundle}.zip").read_bytes()
        self._send("PUT", f"{path}/{role}", json=self._send("POST", path, content=content))

    def _turn(self) -> int:
        """Returns the time that has passed.

        The clock moves only when the units have posted, so no speed makes their data look stale.
        The timers of the recorder and the alarms would miss what goes by in less than a second.
        """
        controls = self._controls
        while controls.asked:
            trouble = controls.asked[0]
            controls.ends[trouble] = controls.now + self._furnace.bring_on(trouble)
            controls.asked.popleft()
        before, after = controls.now, controls.next_time()
        for unit in (self._furnace, *self._others):
            unit.catch_up(after)
        controls.now = after
        if controls.speed > 1:
            for role in (LIVE, SHADOW):
                self._service.recorder.record_due(role=role)
            self._service.alarm_watcher.look()
        return after - before

    def _backfill_ledger(self) -> None:
        now = self._controls.now
        for slot, model in self._service.registry.loaded.items():
            if slot.role == LIVE and (step := model.manifest.step):
                every = max(step, _BACKFILLED_EVERY.get(slot.task, 2 * HOUR))
                for at in range((now - DAY) // every * every, now - GRACE, every):
                    self._service.recorder.record(slot, at, backfill=True)

    def _print_links(self) -> None:
        operator = self._service.keys.create("visitor", Role.OPERATOR)
        print(
            "Simulated: blast furnace bf1, arc furnace eaf1, converter cv1. Ctrl-C stops them.",
            f"Open the console:\n{self._url}/#key={self._key}",
            "To see an alarm, press Hang there. Acknowledge it in the banner; it clears by itself.",
            f"The same as an operator, who may change no model:\n{self._url}/#key={operator}",
            f"For the API, which {self._url}/docs describes:\nTUYERE_API_KEY={self._key}",
            f'curl -H "Authorization: Bearer {self._key}" {self._url}/v1/units/bf1/health',
            sep="\n\n",
            flush=True,
        )

    def _send(self, method: str, path: str, **body: Any) -> Any:
        reply = self._client.request(method, path, **body)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.text}")
        return reply.json()
