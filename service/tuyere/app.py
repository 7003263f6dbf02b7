"""One worker's parts, put together."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tuyere.core.errors import NotReadyError
from tuyere.core.settings import Settings
from tuyere.inference.answering import Answering, Clock
from tuyere.inference.registry import Registry
from tuyere.jobs.recorder import Recorder
from tuyere.jobs.retention import Retention
from tuyere.jobs.timer import Timer
from tuyere.lifecycle.deployment import Deployment
from tuyere.lifecycle.scorecard.scorers import basis
from tuyere.storage.cache import open_cache
from tuyere.storage.database import Database
from tuyere.storage.events import EventStore
from tuyere.storage.keys import KeyStore
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import SHADOW, ModelStore
from tuyere.storage.samples import SampleStore
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import now
from tuyere_models.plant.file import load_plant
from tuyere_models.runtime.graphs import limit_working_memory

# A promotion reaches every worker within this and the time that the model takes to load.
_RECONCILE_SECONDS = 0.4
_RECORD_SECONDS = 1.0
_THIN_SECONDS = 10.0
_STALLED_SECONDS = 30


class Service:
    def __init__(self, settings: Settings, clock: Clock = lambda unit: now()) -> None:
        self.plant, self.clock = load_plant(settings.plant), clock
        self.settings = settings
        limit_working_memory()
        cache = open_cache(settings)
        self.database = Database.of(settings)
        self.keys = KeyStore(self.database)
        self.samples = SampleStore(self.database, cache)
        self.events = EventStore(self.database)
        self.models = ModelStore(self.database)
        self.ledger = Ledger(self.database)
        self.registry = Registry(self.models, self.plant)
        self.deployment = Deployment(
            self.plant, self.models, self.samples, self.events, self.registry
        )
        self.answering = Answering(
            self.plant,
            clock,
            self.registry,
            self.database,
            self.samples,
            self.events,
            self.ledger,
            basis,
        )
        self.recorder = Recorder(clock, self.registry, self.answering, self.ledger)
        self.timers = [
            Timer("reconciler", self.registry.reconcile, _RECONCILE_SECONDS),
            Timer("recorder", self.recorder.record_due, _RECORD_SECONDS),
        ]
        # Live answers do not depend on these, and so neither does readiness.
        self._side_timers = [
            Timer("shadow recorder", self.recorder.record_shadows, _RECORD_SECONDS, finishes=True),
            Timer("shadow reconciler", partial(self.registry.reconcile, SHADOW), _RECORD_SECONDS),
        ]
        self.retention = None
        if settings.thin_after:
            self.retention = Retention(
                self.database, self.plant, clock, settings.thin_after, settings.thin_to
            )
            self._side_timers.append(Timer("retention", self.retention.thin, _THIN_SECONDS))

    def past(self, unit: str) -> UnitHistory:
        return UnitHistory(unit, self.plant.units[unit], self.samples, self.events)

    def check_ready(self) -> None:
        self.database.check_ready()
        for timer in self.timers:
            if not timer.is_working(_STALLED_SECONDS):
                raise NotReadyError(f"the {timer.name} is not working")

    @contextmanager
    def running(self) -> Iterator[None]:
        """The wanted models are loaded before the first request."""
        self.registry.reconcile()
        self.registry.reconcile(SHADOW)
        timers = [*self.timers, *self._side_timers]
        for timer in timers:
            timer.start()
        try:
            yield
        finally:
            for timer in timers:
                timer.stop()
            self.database.close()
