"""The health grade."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tuyere.api.access import Anyone
from tuyere.api.asking import posted_answer, stored_answer
from tuyere.api.bodies import documented, reply
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At, From, WindowIn
from tuyere.reports.grades import spells
from tuyere_models.core.times import iso
from tuyere_models.tasks.health.conditions import Condition

router = APIRouter(tags=["Answers"])


class HealthResult(Reply):
    grade: int = Field(ge=1, le=9, description="Not a scale: 5 is off blast")
    label: str
    probabilities: dict[str, float] = Field(description="By grade")
    reasons: list[str]
    method: str = Field(description="`rule` while the history is shorter than 240 minutes")
    conditions: list[Condition] = Field([], description="What the window shows, by name")
    blast_cut: bool = Field(False, description="Blast is coming down, or is far below normal")
    ignored: list[str] = Field(description="Signals that were found bad, and not used")


class SpellOut(Reply):
    start: str = Field(alias="from")
    to: str
    grade: int | None
    withheld: str | None = Field(description="The reason's code, where there is no grade")


class SpellsOut(Reply):
    spells: list[SpellOut]


@router.get("/health", response_model=Answer[HealthResult])
async def get_health(call: Anyone, request: Request, at: At = None) -> Response:
    """The furnace's grade at `at`, from 9, excellent, to 1, a fault, from stored samples."""
    return await stored_answer(call, "health", request, at)


@router.post(
    "/health",
    response_model=Answer[HealthResult],
    openapi_extra=documented(WindowIn, examples.MINUTES),
)
async def post_health(call: Anyone, request: Request, at: At = None) -> Response:
    """The same from a posted window, as of its last sample. Nothing is stored."""
    return await posted_answer(call, "health", WindowIn, request, at)


@router.get("/health/spells", response_model=SpellsOut)
def get_health_spells(call: Anyone, start: From = None, to: At = None) -> Response:
    """The ledger's grades as spells of one grade each, oldest first."""
    found = spells(call.service, call.slot("health").unit, *call.span(start, to, most_days=31))
    rows = [
        {
            "from": iso(each.start),
            "to": iso(each.end),
            "grade": each.grade,
            "withheld": each.withheld,
        }
        for each in found
    ]
    return reply({"spells": rows})
