"""One worker's parts, put together."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuyere.answering import Answering, Clock
from tuyere.deployment import Deployment
from tuyere.recorder import Recorder
from tuyere.registry import Registry
from tuyere.settings import Settings
from tuyere.storage.cache import open_cache
from tuyere.storage.database import Database
from tuyere.storage.events import EventStore
from tuyere.storage.keys import KeyStore
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import ModelStore
from tuyere.storage.samples import SampleStore
from tuyere.timer import Timer
from tuyere_models.plant import load_plant
from tuyere_models.times import now

# A promotion reaches every worker within this and the time that the model takes to load.
_RECONCILE_SECONDS = 0.4
_RECORD_SECONDS = 1.0


class Service:
    def __init__(self, settings: Settings, clock: Clock = lambda unit: now()) -> None:
        self.plant, self.clock = load_plant(settings.plant), clock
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
            self.plant, clock, self.registry, self.samples, self.events, self.ledger
        )
        self.recorder = Recorder(clock, self.registry, self.answering, self.ledger)
        self.timers = [
            Timer("reconciler", self.registry.reconcile, _RECONCILE_SECONDS),
            Timer("recorder", self.recorder.record_due, _RECORD_SECONDS),
        ]

    @contextmanager
    def running(self) -> Iterator[None]:
        """The wanted models are loaded before the first request."""
        self.registry.reconcile()
        for timer in self.timers:
            timer.start()
        try:
            yield
        finally:
            for timer in self.timers:
                timer.stop()
            self.database.close()
