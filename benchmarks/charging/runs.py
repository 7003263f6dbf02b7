"""One furnace in closed loop: each policy meets the same disturbances from the same start."""

import copy

import numpy as np
import orjson
from fastapi.testclient import TestClient

from benchmarks.charging import rivals
from tuyere.api.app import create_app
from tuyere.app import Service
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere_models.core.times import MINUTE, iso, iso_each
from tuyere_models.plant.matrix import Matrix
from tuyere_models.tasks.charging.objective import COLD_TOP
from tuyere_training.simulators.blast_furnace.constants import DAY
from tuyere_training.simulators.histories import START

PERIOD = 240  # minutes between decisions
LEAD_IN = 2 * DAY  # after the history, in which the service gets its first samples


class Advisor:
    """A service with one live bundle, whose clock follows the simulated furnace."""

    def __init__(self, plant, bundle, data_dir, furnace, changed):
        """`changed` is the minute since which the furnace has had its matrix."""
        self._now = START + furnace.minute * MINUTE
        service = Service(Settings(plant=plant, data_dir=data_dir), lambda unit: self._now)
        self._interval = service.plant.unit("bf1").step_limits.interval // MINUTE
        key = service.keys.create("benchmark", Role.ENGINEER)
        headers = {"Authorization": f"Bearer {key}"}
        self._client = TestClient(create_app(service), "http://test/v1/units/bf1", headers=headers)
        version = self._call("POST", "/models/charging", bundle)
        self._call("PUT", "/models/charging/live", version | {"override": "A benchmark."})
        self._unsent, self._next = [], 0
        self._charged(changed, furnace.matrix)
        self.taken = []  # each advice to adjust

    def _call(self, method, path, body=None):
        if isinstance(body, dict):
            body = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
        reply = self._client.request(method, path, content=body)
        assert reply.is_success, reply.text
        return reply.json()

    def _charged(self, minute, matrix):
        self._changed = minute
        self._call(
            "POST", "/matrices", {"time": iso(START + minute * MINUTE), "matrix": matrix.body()}
        )

    def __call__(self, furnace, history):
        """Every four hours in the day after a change, and once a step is allowed; then every 12."""
        self._now, age = START + furnace.minute * MINUTE, furnace.minute - self._changed
        self._unsent.append(history)
        if DAY < age < self._interval or (age > DAY and furnace.minute < self._next):
            return furnace.matrix
        parts, self._unsent = self._unsent, []
        minutes = np.concatenate([each.minutes for each in parts])
        values = {n: np.concatenate([each.signals[n] for each in parts]) for n in history.signals}
        self._call(
            "POST", "/samples", {"time": iso_each(START + minutes * MINUTE), "values": values}
        )
        if not (advice := self._call("GET", "/recommendation")["result"]):
            return furnace.matrix
        if advice["action"] == "hold":
            self._next = furnace.minute + 3 * PERIOD * (age >= self._interval)
            return furnace.matrix
        self.taken.append(advice)
        self._charged(furnace.minute, matrix := Matrix(**advice["matrix"]))
        return matrix


class Oracle:
    def __init__(self, limits, changed, value):
        self._value = value
        self._limits, self._free = limits, changed + limits.interval // MINUTE

    def __call__(self, furnace, history):
        if furnace.minute < self._free or history.truth["grade"][-1] <= 5:
            return furnace.matrix
        matrix = rivals.oracle_step(furnace, self._limits, self._value)
        wait = self._limits.interval // MINUTE
        self._free = furnace.minute + (wait if matrix != furnace.matrix else min(wait, DAY))
        return matrix


def hold(furnace, history):
    return furnace.matrix


def operator(furnace, history):
    furnace.trials = True
    return furnace.matrix


def fixed_profile(furnace):
    """It is charged at once, in one jump."""
    matrix = furnace.bounds.chute.matrix_of(rivals.nearest_to(rivals.best_profile(), furnace))
    return lambda furnace, history: matrix


def run(furnace, lead_in, policy, days):
    """What a copy of the furnace went through under the policy."""
    furnace, parts = copy.deepcopy(furnace), [lead_in]
    for _ in range(days * DAY // PERIOD):
        if (matrix := policy(furnace, parts[-1])) != furnace.matrix:
            furnace.set_matrix(matrix)
        parts.append(furnace.advance(PERIOD))
    truth = {name: np.concatenate([p.truth[name] for p in parts[1:]]) for name in lead_in.truth}
    top, blast = (truth[name].reshape(-1, 60).mean(axis=1) for name in ("top_temperature", "blast"))
    steps = getattr(policy, "taken", [])
    return {
        "eta_co": np.nanmean(truth["eta_co"]),
        "late_eta_co": np.nanmean(truth["eta_co"][-len(truth["eta_co"]) // 3 :]),
        "pressure_drop": 100 * truth["pressure_drop_excess"][truth["blast"] > 0.5].mean(),
        "upset_hours": (truth["grade"] <= 4).sum() / 60,
        "choked_hours": (truth["centre_flow"] < 0.7).sum() / 60,
        "wall_hours": (np.abs(truth["wall_flow"] - 1) > 0.15).sum() / 60,
        "cold_hours": ((top < COLD_TOP) & (blast > 0.9)).sum(),
        "moves": sum(len(part.matrices) for part in parts[1:]),
        "backs": sum(each["going_back"] for each in steps),
        "trials": sum(bool(each["trial"]) for each in steps),
    }
