"""Routes for supervisors and for Prometheus."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from tuyere.api.access import authenticated
from tuyere.app import Service
from tuyere.core import metrics
from tuyere_models.core.times import SECOND

router = APIRouter(tags=["Service"])

_SLOT = ["unit", "task", "role", "version"]


@router.get("/healthz")
async def alive(request: Request, stay: bool = False) -> dict[str, str]:
    """The process answers. Needs no key.

    With `stay` it also promises to take requests for two more seconds, unless it is stopping.
    """
    if stay:
        request.app.state.stopping.stay()
    return {"status": "ok"}


@router.get("/readyz")
def ready(request: Request) -> dict[str, str]:
    """The database takes writes, and models and ledger are kept up to date. Needs no key."""
    request.app.state.service.check_ready()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, dependencies=[Depends(authenticated)])
def get_metrics(request: Request) -> Response:
    """For Prometheus: the totals of all of this server's workers."""
    text = generate_latest(_Scrape(request.app.state.service))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _Scrape:
    """Gauges are read when they are asked for, so no dead worker leaves one standing."""

    service: Service

    def collect(self) -> Iterator[Metric]:
        yield from metrics.counted()
        yield self._ages()
        yield self._writable()
        yield from self._versions()

    def _ages(self) -> Metric:
        service, meaning = self.service, "Since the time of the newest sample or event"
        ages = GaugeMetricFamily("tuyere_data_age_seconds", meaning, labels=["unit", "data"])
        for name in service.plant.units:
            newest = {"samples": service.samples.newest(name)} | service.events.newest(name)
            for data, time in newest.items():
                if time is not None:
                    ages.add_metric([name, data], (service.clock(name) - time) / SECOND)
        return ages

    def _writable(self) -> Metric:
        writable = self.service.database.write_health.fault() is None
        meaning = "0 while its disk is full, or it is read-only"
        return GaugeMetricFamily("tuyere_database_writable", meaning, writable)

    def _versions(self) -> Iterator[Metric]:
        registry, described = self.service.registry, [*_SLOT, "method", "trained_on"]
        loaded = GaugeMetricFamily("tuyere_model_info", "A loaded version", labels=described)
        for slot, model in registry.loaded.items():
            manifest = model.manifest
            loaded.add_metric([*slot, model.version, manifest.method, manifest.trained_on], 1)
        refused = GaugeMetricFamily("tuyere_model_refused", "Wanted, but unfit", labels=_SLOT)
        for slot, version in registry.refusals:
            refused.add_metric([*slot, version], 1)
        yield from (loaded, refused)
