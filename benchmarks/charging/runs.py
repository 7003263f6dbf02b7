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
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_models.plant.matrix import Matrix
from tuyere_models.tasks.charging.objective import COLD_TOP
from tuyere_training.simulators.blast_furnace import Furnace, Upset
from tuyere_training.simulators.histories import START

LEAD_IN, DAYS = 2, 10
RUNS = {"sensible": 6, "poor": 2, "overworked": 2}
PERIOD = 240  # minutes between decisions


class Advisor:
    """A service with one live bundle, whose clock follows the simulated furnace."""

    def __init__(self, folder, method, data_dir):
        settings = Settings(plant=folder / "plant.toml", data_dir=data_dir)
        self._start = self._now = START + 400 * DAY
        service = Service(settings, lambda unit: self._now)
        key = service.keys.create("benchmark", Role.ENGINEER)
        headers = {"Authorization": f"Bearer {key}"}
        self._client = TestClient(create_app(service), "http://test/v1/units/bf1", headers=headers)
        version = self._call("POST", "/models/charging", (folder / f"{method}.zip").read_bytes())
        self._call("PUT", "/models/charging/live", version)

    def _call(self, method, path, body=None):
        if isinstance(body, dict):
            body = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
        return self._client.request(method, path, content=body).raise_for_status().json()

    def begin(self):
        """Each run takes days of its own, too late to remember the one before."""
        self._start = (self._now // DAY + 5) * DAY

    def __call__(self, furnace, history):
        self._now = self._start + furnace.minute * MINUTE
        for minute, matrix in history.matrices:
            charged = {"time": iso(self._start + minute * MINUTE), "matrix": matrix.body()}
            self._call("POST", "/matrices", charged)
        time = [iso(at) for at in (self._start + (history.minutes + 1) * MINUTE).tolist()]
        self._call("POST", "/samples", {"time": time, "values": history.signals})
        advice = self._call("GET", "/recommendation")["result"]
        return Matrix(**advice["matrix"]) if advice else furnace.matrix


class Oracle:
    def __init__(self):
        self._free = 0

    def __call__(self, furnace, history):
        if furnace.minute < self._free or history.truth["grade"][-1] <= 5:
            return furnace.matrix
        self._free = furnace.minute + rivals.LIMITS.interval // MINUTE
        return rivals.oracle_step(furnace)


def operator(furnace, history):
    furnace.trials = True
    return furnace.matrix


def run(furnace, lead_in, policy):
    """What a copy of the furnace went through under the policy."""
    furnace, parts = copy.deepcopy(furnace), [lead_in]
    for _ in range(DAYS * DAY // MINUTE // PERIOD):
        if (matrix := policy(furnace, parts[-1])) != furnace.matrix:
            furnace.set_matrix(matrix)
        parts.append(furnace.advance(PERIOD))
    truth = {name: np.concatenate([p.truth[name] for p in parts[1:]]) for name in lead_in.truth}
    top, blast = (
        truth[name].reshape(-1, HOUR // MINUTE).mean(axis=1)
        for name in ("top_temperature", "blast")
    )
    real = truth["upset"] > Upset.BUILD_UP
    return {
        "eta_co": np.nanmean(truth["eta_co"]),
        "pressure_drop": 100 * truth["pressure_drop_excess"][truth["blast"] > 0.5].mean(),
        "upset_hours": (truth["grade"] <= 4).sum() / 60,
        "choked_hours": (truth["centre_flow"] < 0.7).sum() / 60,
        "wall_hours": (np.abs(truth["wall_flow"] - 1) > 0.15).sum() / 60,
        "cold_hours": ((top < COLD_TOP) & (blast > 0.9)).sum(),
        "upsets": len(np.unique(truth["upset_onset"][real])),
        "moves": sum(len(part.matrices) for part in parts[1:]),
        **{f"grade_{grade}": (truth["grade"] == grade).sum() / 60 for grade in range(1, 10)},
    }


def beginnings(seed):
    """Each run's kind of start, number, furnace after the lead-in, and that lead-in."""
    trained_on = Furnace(seed)
    for number, kind in enumerate(kind for kind, count in RUNS.items() for _ in range(count)):
        days, random = 1000 * seed + number, np.random.default_rng((seed, number))
        matrix = rivals.start_matrix(trained_on.on_other_days(days), kind, random)
        furnace = trained_on.on_other_days(days, matrix)
        yield kind, number, furnace, furnace.advance(LEAD_IN * DAY // MINUTE)


def closed_loop(seed, advisors):
    for kind, number, furnace, lead_in in beginnings(seed):
        for advisor in advisors.values():
            advisor.begin()
        policies = {
            "hold": lambda furnace, history: furnace.matrix,
            "operator": operator,
            "fixed": lambda furnace, history: rivals.fixed_matrix(),
            **advisors,
            "oracle": Oracle(),
        }
        for name, policy in policies.items():
            named = {"seed": seed, "start": kind, "run": number, "policy": name}
            yield named | run(furnace, lead_in, policy)
