"""A service whose jobs run only when a test runs them, and a simulated furnace's history."""

from functools import cache
from unittest.mock import patch

import numpy as np
import orjson
from fastapi.testclient import TestClient

from tests.bundles import deploy, reference
from tests.plants import T0, readings
from tuyere.api.app import create_app
from tuyere.app import Service
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere.inference.replay import replay, steps
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.files.batches import Batch
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import DEMO_SEED

HOURS = 44  # of the furnace's history


@cache
def furnace_history():
    furnace = Furnace(DEMO_SEED).on_other_days(1001)
    matrix = Event(MATRIX, "", T0, orjson.loads(orjson.dumps(furnace.matrix.body())))
    history = furnace.advance(HOURS * 60)
    time, cast = T0 + (history.minutes + 1) * MINUTE, T0 + history.casts["sampled"] * MINUTE
    samples = {name: readings(time, values) for name, values in history.signals.items()}
    samples |= {n: readings(cast, history.casts[n]) for n in ("si", "s", "hot_metal_temperature")}
    return Batch(samples, [matrix])


def as_json(content):
    return orjson.loads(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY))


def compared(entry):
    return as_json([entry.at, entry.subject, entry.recorded, entry.answer, entry.basis])


class Site:
    def __init__(self, folder, plant, **settings):
        (folder / "plant.toml").write_text(plant, encoding="utf-8")
        chosen = Settings(plant=folder / "plant.toml", data_dir=folder / "data", **settings)
        self.now = T0 + 40 * DAY
        self.service = Service(chosen, lambda unit: self.now)
        self.unit, self.past = next(iter(self.service.stored.items()))
        key = self.service.keys.create("engineer", Role.ENGINEER)
        self.api = TestClient(
            create_app(self.service),
            f"http://test/v1/units/{self.unit}",
            headers={"Authorization": f"Bearer {key}"},
        )

    def promote(self, task, content=None):
        deploy(self.api, f"/models/{task}", content or reference(task))
        self.service.registry.reconcile()
        return self.service.registry.loaded[Slot(self.unit, task)]

    def imported(self, batch):
        """The import's number."""
        return self.service.intake.store_import(self.unit, [batch], "ann", "export.csv")[0]

    def post(self, now, samples=None, events=()):
        self.now = int(now)
        self.service.intake.store(self.unit, Batch(samples or {}, list(events)), "dcs")

    def record(self, now):
        self.now = int(now)
        self.service.recorder.record_due()

    def replay(self, model, start, end, failed_batches=0, **options):
        """A batch that fails is answered step by step, which would hide its fault."""
        with patch.object(steps, "log") as log:
            entries = list(replay(self.service.stored[self.unit], model, start, end, **options))
        assert log.warning.call_count == failed_batches, log.warning.call_args
        return entries

    def ledger(self, task, start, end):
        return list(self.past.answers(task, start, end))


def without(samples, tags, start, end):
    """The samples, with a gap in those tags."""
    kept = {
        tag: samples[tag][np.abs(samples[tag].time - (start + end) / 2) > (end - start) / 2]
        for tag in tags
    }
    return samples | kept
