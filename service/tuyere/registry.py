"""The models that this worker has loaded, kept in step with the versions that SQL wants."""

import threading

import structlog

from tuyere.storage.models import ModelStore, Slot
from tuyere_models.bundle import unpack
from tuyere_models.errors import InputError
from tuyere_models.model import Model, load_model
from tuyere_models.plant import Plant

log = structlog.get_logger()


class Registry:
    def __init__(self, store: ModelStore, plant: Plant) -> None:
        self._store, self._plant = store, plant
        # Replaced whole and never changed, so any thread may read it without the lock. A request
        # takes its model once, and keeps it alive until it has answered.
        self.loaded: dict[Slot, Model] = {}
        self._refusals: dict[tuple[Slot, str], str] = {}  # by slot and version
        self._lock = threading.Lock()

    def reconcile(self) -> None:
        """Load each wanted version, and only then let it take over."""
        with self._lock:
            wanted = {s: v for s, v in self._store.wanted().items() if s.unit in self._plant.units}
            self._refusals = {
                key: why for key, why in self._refusals.items() if key in wanted.items()
            }
            for slot, version in wanted.items():
                serving = self.loaded.get(slot)
                if (serving and serving.version == version) or (slot, version) in self._refusals:
                    continue
                try:
                    self.loaded = self.loaded | {slot: self.load(slot, version)}
                    log.info("model loaded", **slot._asdict(), version=version)
                except InputError as error:
                    self._refusals = self._refusals | {(slot, version): str(error)}
                    log.error("model refused", **slot._asdict(), version=version, why=str(error))
            self.loaded = {slot: model for slot, model in self.loaded.items() if slot in wanted}

    def load(self, slot: Slot, version: str) -> Model:
        """Units on one version share one model."""
        content = self._store.content(slot, version)
        shared = (model for model in self.loaded.values() if model.version == version)
        model = next(shared, None) or load_model(unpack(content))
        model.check_suits(self._plant.units[slot.unit])
        return model

    def refusal(self, slot: Slot) -> str | None:
        """Why the wanted version is not the one that is loaded."""
        return next((why for (own, _), why in self._refusals.items() if own == slot), None)
