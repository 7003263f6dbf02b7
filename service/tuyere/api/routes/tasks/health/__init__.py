"""The health grade."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply
from tuyere.api.routes.windows import add_answer_routes
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import MinutesIn, Reply
from tuyere.api.schemas.requests import At, From
from tuyere.reports.ledger_runs import Run, recorded, runs
from tuyere.reports.past_answers import MAX_REPLAYED_DAYS, PastAnswers, Source
from tuyere.reports.shift import Rows, Section, Sheet
from tuyere.reports.shift_states import minutes_in, minutes_rows
from tuyere_models.core.messages import Name
from tuyere_models.core.times import iso
from tuyere_models.tasks import tasks_of
from tuyere_models.tasks.health.grades import LABELS
from tuyere_models.tasks.health.reasons import Condition

TASK = "health"
router = APIRouter(tags=["Answers"])


class CoarseRows(Reply):
    minutes: int = Field(description="Between two rows")
    newest: str = Field(description="The time of the row that is graded")
    cannot_show: list[Literal["slip", "short_hang"]]


class HealthResult(Reply):
    grade: int = Field(ge=1, le=9, description="Not a scale: 5 is off blast")
    label: str
    probabilities: dict[str, float] = Field(description="By grade")
    reasons: list[str]
    method: str = Field(description="`rule` while the history is shorter than 240 minutes")
    conditions: list[Condition] = Field([], description="What the window shows, by name")
    blast_cut: bool = Field(False, description="Blast is coming down, or is far below normal")
    risk: float | None = Field(None, description="The chance of a blast cut within the hour")
    warning: bool | None = Field(None, description="Whether that risk calls for attention")
    unconfirmed: bool | None = Field(None, description="Grade 6 stands for a possible mild upset")
    ignored: list[str] = Field(description="Signals that were found bad, and not used")
    coarse: CoarseRows | None = Field(None, description="If rows are 5 minutes apart or more")


class SpanOut(Reply):
    start: str = Field(alias="from")
    to: str


class SpellOut(SpanOut):
    grade: int | None
    withheld: str | None = Field(description="The reason's code, where there is no grade")


class SpellsOut(Reply):
    spells: list[SpellOut]
    warnings: list[SpanOut] = Field(description="In which `warning` was true")


add_answer_routes(
    router,
    TASK,
    HealthResult,
    "The furnace's grade at `at`, from 9, excellent, to 1, a fault, from stored samples.",
    examples.MINUTES,
)


@router.get("/health/spells", response_model=SpellsOut)
def get_health_spells(
    call: Anyone,
    stored: parts.History,
    registry: parts.Registry,
    start: From = None,
    to: At = None,
    source: Source = "ledger",
) -> Response:
    """The ledger's grades, or today's model's, as spells of one grade each, oldest first."""
    past = PastAnswers(stored, TASK, registry.loaded.get(call.slot(TASK)))
    read, days = (
        (past.replayed, MAX_REPLAYED_DAYS) if source == "replay" else (recorded(stored, TASK), 31)
    )
    span = call.span(start, to, max_days=days)
    grades, warnings = runs(stored, read, ("grade", "warning"), *span)
    spells = [_span(run) | {"grade": run.value, "withheld": run.withheld} for run in grades]
    return JsonReply({"spells": spells, "warnings": [_span(run) for run in warnings if run.value]})


def _span(run: Run) -> dict[str, Any]:
    return {"from": iso(run.start), "to": iso(run.end)}


def _grade_rows(grades: dict[str, Any], sheet: Sheet) -> Rows:
    for state, minutes in minutes_rows(grades):
        grade = int(state) if state.isdigit() else None
        yield grade, sheet.say(Name(LABELS[grade] if grade else state)), minutes


_HEADINGS = ("Time in each grade", "Grade", "State", "Minutes")
SHIFT_SECTIONS = [
    Section(
        "grades",
        lambda unit: TASK in tasks_of(unit.kind),
        lambda shift: minutes_in(shift, TASK, "grade", reversed(LABELS)),
        _HEADINGS,
        _grade_rows,
        MinutesIn,
        place=0,
    )
]
