"""Routes about the plant as a whole."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from tuyere.api.access import authenticated
from tuyere.api.replies import UnitOut
from tuyere.service import Service
from tuyere_models.tasks import tasks_of

router = APIRouter(tags=["Service"])


@router.get("/", include_in_schema=False)
async def front_page() -> Response:
    return RedirectResponse("docs")


@router.get("/v1/units", dependencies=[Depends(authenticated)])
async def list_units(request: Request) -> list[UnitOut]:
    """The units in the plant file."""
    service: Service = request.app.state.service
    shown = {"kind", "timezone", "simulated"}
    return [
        UnitOut(name=name, tasks=tasks_of(unit.kind), **unit.model_dump(include=shown))
        for name, unit in service.plant.units.items()
    ]
