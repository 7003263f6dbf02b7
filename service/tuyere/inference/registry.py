"""The models that this worker has loaded, kept in step with the versions that SQL wants."""

import threading
import weakref

import structlog

from tuyere.storage.models import LIVE, SHADOW, ModelStore, Refusal, Slot
from tuyere_models.core.errors import InputError
from tuyere_models.plant.file import Plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.model import Model
from tuyere_models.tasks.loading import load_model

log = structlog.get_logger()


class Registry:
    def __init__(self, store: ModelStore, plant: Plant) -> None:
        self._store, self._plant = store, plant
        # These are replaced whole and never changed, so any thread may read them without a lock. A
        # request takes its model once, and keeps it alive until it has answered.
        self.loaded: dict[Slot, Model] = {}
        self.refusals: dict[tuple[Slot, str], str] = {}  # by slot and version
        self.withdrawn: set[Slot] = set()  # those that had a live model, and are to have none
        self._alive = weakref.WeakValueDictionary[str, Model]()  # by version
        # One for each role, so that a shadow that is slow to load holds up no promotion.
        self._reconciling = {LIVE: threading.Lock(), SHADOW: threading.Lock()}
        self._reconciled: dict[str, int] = {}  # by role: the number of changes at the last look
        self._replacing = threading.Lock()

    def reconcile(self, role: str = LIVE) -> None:
        """Load each wanted version of that role, and only then let it take over."""
        with self._reconciling[role]:
            if (changes := self._store.changes_so_far()) == self._reconciled.get(role):
                return
            wanted = self._store.wanted(role)
            if role == LIVE:
                self.withdrawn = self._store.ever_withdrawn() - wanted.keys()
            for slot, version in wanted.items():
                serving = self.loaded.get(slot)
                known = (serving and serving.version == version) or (slot, version) in self.refusals
                if slot.unit in self._plant.units and not known:
                    self._take(slot, version)
            with self._replacing:
                self.loaded = {
                    s: m for s, m in self.loaded.items() if s.role != role or s in wanted
                }
                self.refusals = {
                    (slot, version): why
                    for (slot, version), why in self.refusals.items()
                    if slot.role != role or wanted.get(slot) == version
                }
            self._reconciled[role] = changes

    def steps(self) -> dict[str, dict[str, int | None]]:
        """By unit and task, the step of each live model."""
        steps: dict[str, dict[str, int | None]] = {}
        for slot, model in self.loaded.items():
            if slot.role == LIVE:
                steps.setdefault(slot.unit, {})[slot.task] = model.manifest.step
        return steps

    def load(self, slot: Slot, version: str) -> Model:
        """Each version is loaded only once, however many units and roles use it."""
        self._store.require(slot, version)
        return self._suited(slot, version)

    def _suited(self, slot: Slot, version: str) -> Model:
        model = self._alive.get(version)
        if model is None:
            model = load_model(unpack(self._store.content(slot, version)))
            if model.version != version:
                raise InputError(f"the stored bundle is not version {version}")
            self._alive[version] = model
        model.check_suits(self._plant.units[slot.unit])
        return model

    def refusal(self, slot: Slot) -> str | None:
        """Why the wanted version is not the one that is loaded."""
        return next((why for (own, _), why in self.refusals.items() if own == slot), None)

    def refused(self) -> list[Refusal]:
        loaded = self.loaded
        return [
            Refusal(slot, version, why, loaded[slot].version if slot in loaded else None)
            for (slot, version), why in self.refusals.items()
        ]

    def _take(self, slot: Slot, version: str) -> None:
        try:
            model = self._suited(slot, version)
        except InputError as error:
            with self._replacing:
                self.refusals = self.refusals | {(slot, version): error.message}
            log.error("model refused", **slot._asdict(), version=version, why=str(error))
        else:
            with self._replacing:
                self.loaded = self.loaded | {slot: model}
            log.info("model loaded", **slot._asdict(), version=version)
