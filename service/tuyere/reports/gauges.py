"""The service's present state as Prometheus gauges, after the counters of `core.metrics`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from tuyere.alarms.outbox import Outbox
from tuyere.core import metrics
from tuyere.core.clock import Clock
from tuyere.inference.registry import Registry
from tuyere.reports.answer_gauges import AnswerGauges
from tuyere.reports.channel_gauges import channel_gauges
from tuyere.reports.wrong_clocks import clock_errors
from tuyere.storage.events import EventStore
from tuyere.storage.samples import SampleStore
from tuyere.storage.unit_history import UnitHistory
from tuyere.storage.write_health import WriteHealth
from tuyere_models.core.times import SECOND

_SLOT = ["unit", "task", "role", "version"]


@dataclass(frozen=True)
class Gauges:
    """They are read at each scrape, so a dead worker leaves no old value behind."""

    units: Mapping[str, UnitHistory]
    samples: SampleStore
    events: EventStore
    clock: Clock
    write_health: WriteHealth
    registry: Registry
    answers: AnswerGauges
    outbox: Outbox

    def collect(self) -> Iterator[Metric]:
        yield from metrics.counted()
        yield self._ages()
        yield self._clock_errors()
        yield from channel_gauges(self.outbox.states())
        writable = self.write_health.fault() is None
        meaning = "0 while its disk is full, or it is read-only"
        yield GaugeMetricFamily("tuyere_database_writable", meaning, writable)
        yield from self._versions()
        yield from self.answers.collect()

    def _ages(self) -> Metric:
        meaning = "Since the time of the newest sample or event"
        ages = GaugeMetricFamily("tuyere_data_age_seconds", meaning, labels=["unit", "data"])
        samples = {(name, "samples"): time for name, time in self.samples.newest().items()}
        for (name, data), time in (samples | self.events.newest()).items():
            if name in self.units:
                ages.add_metric([name, data], (self.clock(name) - time) / SECOND)
        return ages

    def _clock_errors(self) -> Metric:
        meaning = "How far ahead the worst clock of the unit's senders is"
        errors = GaugeMetricFamily("tuyere_clock_error_seconds", meaning, labels=["unit"])
        for name, stored in self.units.items():
            own = clock_errors(stored, self.clock(name))
            errors.add_metric([name], max(own.values(), key=abs, default=0))
        return errors

    def _versions(self) -> Iterator[Metric]:
        labels = [*_SLOT, "method", "trained_on"]
        loaded = GaugeMetricFamily("tuyere_model_info", "A loaded version", labels=labels)
        for slot, model in self.registry.loaded.items():
            manifest = model.manifest
            loaded.add_metric([*slot, model.version, manifest.method, manifest.trained_on], 1)
        refused = GaugeMetricFamily("tuyere_model_refused", "Wanted, but unfit", labels=_SLOT)
        for slot, version in self.registry.refusals:
            refused.add_metric([*slot, version], 1)
        yield from (loaded, refused)
