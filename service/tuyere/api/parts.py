"""The parts of the service that a route can ask for, as in `intake: parts.Intake`."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request

from tuyere.alarms import outbox
from tuyere.app import Service
from tuyere.core import clock
from tuyere.inference import answering, frames, registry
from tuyere.ingest import intake
from tuyere.ingest.line_protocol import names
from tuyere.jobs import leases
from tuyere.lifecycle import deployment
from tuyere.reports import gauges
from tuyere.storage import alarms, data_changes, events, models, sources, unit_history
from tuyere_models.plant import file


def _part(pick: Callable[[Service], object]) -> Any:
    async def get(request: Request) -> object:
        return pick(request.app.state.service)

    return Depends(get)


async def _history(request: Request) -> unit_history.UnitHistory:
    service: Service = request.app.state.service
    return service.stored[request.scope["unit_name"]]


Plant = Annotated[file.Plant, _part(lambda service: service.plant)]
Clock = Annotated[clock.Clock, _part(lambda service: service.clock)]
Alarms = Annotated[alarms.AlarmStore, _part(lambda service: service.alarms)]
Outbox = Annotated[outbox.Outbox, _part(lambda service: service.outbox)]
Intake = Annotated[intake.Intake, _part(lambda service: service.intake)]
FieldNames = Annotated[names.FieldNames, _part(lambda service: service.field_names)]
DataChanges = Annotated[data_changes.DataChanges, _part(lambda service: service.data_changes)]
Events = Annotated[events.EventStore, _part(lambda service: service.events)]
Models = Annotated[models.ModelStore, _part(lambda service: service.models)]
Registry = Annotated[registry.Registry, _part(lambda service: service.registry)]
Answering = Annotated[answering.Answering, _part(lambda service: service.answering)]
Frames = Annotated[frames.Frames, _part(lambda service: service.frames)]
Deployment = Annotated[deployment.Deployment, _part(lambda service: service.deployment)]
Leases = Annotated[leases.Leases, _part(lambda service: service.leases)]
Gauges = Annotated[gauges.Gauges, _part(lambda service: service.gauges)]
SourceStates = Annotated[sources.SourceStates, _part(lambda service: service.source_states)]
ReadyCheck = Annotated[Callable[[], None], _part(lambda service: service.check_ready)]
# The stored data of the request's unit. Take it after the `Call`, which finds that unit.
History = Annotated[unit_history.UnitHistory, Depends(_history)]
