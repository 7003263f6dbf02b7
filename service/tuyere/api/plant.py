"""Routes about the service as a whole: its probes, and its units."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import select

from tuyere.api.access import authenticated
from tuyere.api.bodies import reply
from tuyere.api.problems import problem
from tuyere.api.replies import UnitOut
from tuyere.service import Service
from tuyere_models.tasks import tasks_of

router = APIRouter(tags=["Service"])

_STALLED_SECONDS = 30


@router.get("/", include_in_schema=False)
async def front_page() -> Response:
    return RedirectResponse("docs")


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process answers. Needs no key."""
    return {"status": "ok"}


@router.get("/readyz", response_model=dict[str, str])
def ready(request: Request) -> Response:
    """The database answers, and models and ledger are being kept up to date. Needs no key."""
    service: Service = request.app.state.service
    with service.database.reading() as connection:
        connection.execute(select(1))
    for timer in service.timers:
        if not timer.is_working(_STALLED_SECONDS):
            return problem(503, f"the {timer.name} is not working")
    return reply({"status": "ok"})


@router.get("/v1/units", dependencies=[Depends(authenticated)])
async def list_units(request: Request) -> list[UnitOut]:
    """The units in the plant file."""
    service: Service = request.app.state.service
    shown = {"kind", "timezone", "simulated"}
    return [
        UnitOut(name=name, tasks=tasks_of(unit.kind), **unit.model_dump(include=shown))
        for name, unit in service.plant.units.items()
    ]
