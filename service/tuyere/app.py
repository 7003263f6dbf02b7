"""Puts one worker's parts together, and hands each only what it uses."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from tuyere.alarms.channels import channels_of
from tuyere.alarms.outbox import Outbox
from tuyere.alarms.plant_rules import rules_of
from tuyere.core.clock import Clock
from tuyere.core.settings import Settings
from tuyere.inference.answering import Answering
from tuyere.inference.camera_blows import Cameras
from tuyere.inference.frames import Frames
from tuyere.inference.registry import Registry
from tuyere.ingest.intake import Intake
from tuyere.ingest.line_protocol.names import FieldNames
from tuyere.ingest.sources import Context, sources_of
from tuyere.jobs.alarm_watcher import AlarmWatcher
from tuyere.jobs.collector import Collector
from tuyere.jobs.collector_thread import Destination, Receiver
from tuyere.jobs.compactor import Compactor
from tuyere.jobs.courier import Courier
from tuyere.jobs.heartbeat import Heartbeat
from tuyere.jobs.leases import Leases
from tuyere.jobs.ledger_compaction import compact_ledger
from tuyere.jobs.open_heats import OpenHeats
from tuyere.jobs.recorder import Recorder
from tuyere.jobs.retention import Retention
from tuyere.jobs.scheduler import Scheduler
from tuyere.jobs.timer import Timer
from tuyere.lifecycle.deployment import Deployment
from tuyere.reports.answer_gauges import AnswerGauges
from tuyere.reports.gauges import Gauges
from tuyere.storage.alarms import AlarmStore
from tuyere.storage.data_changes import DataChanges
from tuyere.storage.database import Database
from tuyere.storage.events import EventStore
from tuyere.storage.keys import KeyStore
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import SHADOW, ModelStore
from tuyere.storage.outbox import OutboxStore
from tuyere.storage.samples import SampleStore
from tuyere.storage.sources import SourceStates
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import now
from tuyere_models.plant.file import load_plant
from tuyere_models.runtime.graphs import limit_working_memory

# A promotion reaches every worker within this and the time that the model takes to load.
_RECONCILE_SECONDS = 0.4
_RECORD_SECONDS = 1.0
_COLLECT_SECONDS = 0.5
_ALARM_SECONDS = 1.0
_THIN_SECONDS = 10.0
_DELIVER_SECONDS = 0.3
_COMPACT_SECONDS = 1.0
_COMPACT_LEDGER_SECONDS = 60.0


class Service:
    def __init__(
        self, settings: Settings, clock: Clock = lambda unit: now(), progress: Progress = quietly
    ) -> None:
        """`progress` is told of a migration."""
        self.plant, self.clock = load_plant(settings.plant), clock
        self.settings, self.sources = settings, sources_of(self.plant)
        rules = rules_of(self.plant)
        channels = channels_of(self.plant)
        limit_working_memory()
        self.database = Database.of(settings, progress)
        self.keys = KeyStore(self.database)
        self.samples = SampleStore(self.database, settings)
        self.events = EventStore(self.database)
        self.intake = Intake(self.database, clock)
        self.field_names = FieldNames(self.plant.units, self.events, clock)
        self.data_changes = DataChanges(self.database)
        self.models = ModelStore(self.database)
        self.ledger = Ledger(self.database)
        self.outbox = Outbox(OutboxStore(self.database), channels, self.plant)
        self.alarms = AlarmStore(self.database, self.outbox.enter)
        self.registry = Registry(self.models, self.plant)
        self.stored = {
            name: UnitHistory(
                name, unit, self.samples, self.events, self.ledger, self.models, self.alarms
            )
            for name, unit in self.plant.units.items()
        }
        self.deployment = Deployment(self.stored, self.models, self.registry)
        self.answering = Answering(self.stored, clock, self.registry, self.database)
        self.frames = Frames(self.events, clock, self.registry, self.answering)
        self.gauges = Gauges(
            self.stored,
            self.samples,
            self.events,
            clock,
            self.database.write_health,
            self.registry,
            AnswerGauges(rules, clock, self.registry, self.ledger, self.alarms),
            self.outbox,
        )
        self.recorder = Recorder(clock, self.registry, self.answering, self.ledger)
        declared = {name: (source.kind, source.unit) for name, source in self.sources.items()}
        self.source_states = SourceStates(self.database, clock, declared)
        cameras = Cameras(self.sources, self.stored, self.frames, clock)
        # Of what sources yield besides batches.
        self.receivers: dict[type, Receiver] = {cameras.item_type: cameras.take}
        self.alarm_watcher = AlarmWatcher(
            self.stored, rules, clock, self.registry, self.database, self.alarms, self.source_states
        )
        self.retention = None
        if settings.thin_after:
            self.retention = Retention(
                self.database, self.plant, clock, settings.thin_after, settings.thin_to
            )
        self.leases = Leases(self.database, self.registry.refused)
        self.scheduler = self._schedule()

    def _schedule(self) -> Scheduler:
        jobs, recorder = Scheduler(self.leases), self.recorder
        load, record = self.registry.reconcile, recorder.record_due
        jobs.on_every_worker(Timer("reconciler", _RECONCILE_SECONDS, load, vital=True))
        jobs.once_for_each_unit(
            Timer("recorder", _RECORD_SECONDS, record, vital=True), recorder.units
        )
        # Live answers do not depend on the other jobs, and so neither does readiness.
        jobs.on_every_worker(Timer("shadow reconciler", _RECORD_SECONDS, partial(load, SHADOW)))
        waiting = self.answering.answer_for_shadows
        jobs.once_for_each_unit(
            Timer("shadow recorder", _RECORD_SECONDS, recorder.record_shadows, at_stop=waiting),
            partial(recorder.units, SHADOW),
        )
        jobs.on_every_worker(
            Timer("compactor", _COMPACT_SECONDS, Compactor(self.database).compact_due)
        )
        compact = partial(compact_ledger, self.database, self.clock)
        jobs.once_for_each_unit(
            Timer("ledger compaction", _COMPACT_LEDGER_SECONDS, compact), self.plant.units.keys
        )
        if self.retention:
            thin = Timer("retention", _THIN_SECONDS, self.retention.thin)
            jobs.once_for_each_unit(thin, self.plant.units.keys)
        self._schedule_alarms(jobs)
        if self.sources:
            self._schedule_sources(jobs, self.leases.worker)
        return jobs

    def _schedule_alarms(self, jobs: Scheduler) -> None:
        channels, heartbeat = self.outbox.channels, Heartbeat(self.outbox.store, self.plant)
        look = self.alarm_watcher.look
        has_heartbeat = any(channel.heartbeat for channel in channels.values())
        watch = Timer("alarms", _ALARM_SECONDS, heartbeat.watching(look) if has_heartbeat else look)
        jobs.once_for_each_unit(watch, self.plant.units.keys)
        if channels:
            courier = Courier(self.outbox, heartbeat)
            deliver = Timer("courier", _DELIVER_SECONDS, courier.start_due, at_stop=courier.stop)
            jobs.once_for_each_unit(deliver, channels.keys)

    def _schedule_sources(self, jobs: Scheduler, worker: str) -> None:
        contexts = {
            name: Context(name, self.plant.units[source.unit], self.settings.data_dir)
            for name, source in self.sources.items()
        }
        to = Destination(
            self.database, self.intake, self.receivers, self.source_states, self.clock, worker
        )
        collector = Collector(self.sources, contexts, to)
        jobs.once_for_each_unit(
            Timer("collector", _COLLECT_SECONDS, collector.follow_leases, at_stop=collector.stop),
            self.sources.keys,
        )
        fed = (self.stored[source.unit] for source in self.sources.values())
        if furnaces := {each.name: each for each in fed if each.unit.has_heats}:
            heats = OpenHeats(furnaces, self.clock, self.database, self.registry, self.answering)
            jobs.once_for_each_unit(
                Timer("open heats", _COLLECT_SECONDS, heats.predict), furnaces.keys
            )

    def check_ready(self) -> None:
        self.database.check_ready()
        self.scheduler.check_ready()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Loads the models, so that the first request finds them, and runs the periodic jobs."""
        self.registry.reconcile()
        self.registry.reconcile(SHADOW)
        with closing(self.database), self.scheduler.running():
            yield
