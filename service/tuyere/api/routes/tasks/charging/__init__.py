"""Charging advice, the decisions on it, and the matrices that were charged."""

from typing import Any

from fastapi import APIRouter, Response

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply
from tuyere.api.routes.advice import AdviceRoutes
from tuyere.api.routes.tasks.charging import effects, report
from tuyere.api.routes.tasks.charging.rules import ChargingRules
from tuyere.api.routes.tasks.charging.schemas import (
    ChargingResult,
    DecisionIn,
    DecisionOut,
    DecisionsOut,
    MatricesOut,
)
from tuyere.api.schemas.requests import At, From
from tuyere_models.data.events import Version
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.matrix import Matrix
from tuyere_models.tasks.charging.steps import with_idle_angles

router = APIRouter()
SHIFT_SECTIONS = [report.ADVICE, report.MATRICES]
TASK, RULES = ChargingRules.task, ChargingRules

MAX_MATRIX_DAYS = 92

AdviceRoutes(RULES, ChargingResult, DecisionIn, DecisionOut, DecisionsOut).add_to(
    router,
    "recommendation",
    "The next step of the charging matrix, or `hold`.\n\n"
    "It stays the same until it `expires`, unless an upset or a stop makes it void.",
)


@router.get("/matrices", response_model=MatricesOut, tags=["Data"])
def get_matrices(
    call: Anyone, stored: parts.History, start: From = None, to: At = None
) -> Response:
    """The matrix that was in force before `from`, and those posted since. The last is in force."""
    call.require(call.unit.has_matrices, "charging matrix")
    first, last = call.span(start, to, max_days=MAX_MATRIX_DAYS)
    bounds = BlastFurnace.of(call.unit).matrix_bounds
    since = min([first, *(e.time for e in stored.events_between(MATRIX, first, first, earlier=1))])

    def shown(version: Version) -> dict[str, Any]:
        matrix = Matrix(**version.event.body)
        if bounds and bounds.chute.is_default and bounds.chute.fits(matrix):
            matrix = with_idle_angles(matrix, bounds)
        return version.heading() | {"matrix": matrix.body()}

    rows = [
        shown(present) | {"replaced": list(map(shown, replaced))}
        for *replaced, present in stored.event_versions(MATRIX, since, last)
    ]
    return JsonReply({"matrices": rows})


router.include_router(effects.router)
