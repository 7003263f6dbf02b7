"""The shift report."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from tuyere.api.access import Anyone
from tuyere.api.bodies import reply
from tuyere.api.middleware.translation import wants_chinese
from tuyere.api.routes.tasks.charging import Change
from tuyere.api.routes.tasks.slag_endpoint import BlowOut
from tuyere.api.routes.tasks.tap_temperature import HeatOut
from tuyere.api.schemas.replies import Reply
from tuyere.core.language import in_chinese
from tuyere.reports.sheet import report_csv
from tuyere.reports.shift import shift_report
from tuyere.reports.shifts import shift_around
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import SECOND

router = APIRouter(tags=["Reports"])

MAX_DAYS = 7


class Level(Reply):
    signal: str
    unit: str
    count: int = Field(description="Minutes with a good value, or assays")
    mean: float
    sd: float
    min: float
    max: float


class Gap(Reply):
    start: str = Field(alias="from", description="The last good sample, or the report's start")
    to: str
    minutes: float
    signals: list[str]


class Grades(Reply):
    minutes: dict[str, float] = Field(description="By grade")
    withheld: float
    unrecorded: float = Field(description="Minutes with no model, or with the service down")


class Cast(Reply):
    time: str
    si: float | None
    s: float | None
    hot_metal_temperature: float | None


class Decided(Reply):
    time: str
    who: str
    decision: str
    note: str | None


class Advised(Reply):
    id: str
    issued: str
    action: str
    changes: list[Change]
    reasons: list[str]
    decisions: list[Decided]


class Changed(Reply):
    time: str
    changes: list[Change] = Field(description="Empty for the first matrix that is known")


class ShiftReport(Reply):
    unit: str
    timezone: str
    simulated: bool
    start: str = Field(alias="from")
    to: str
    until: str = Field(description="What it counts up to: `to`, or now if that is sooner")
    complete: bool
    signals: list[Level]
    gaps: list[Gap]
    grades: Grades | None = Field(default=None, description="With the next three, a furnace's")
    casts: list[Cast] | None = None
    advice: list[Advised] | None = None
    matrices: list[Changed] | None = None
    heats: list[HeatOut] | None = Field(default=None, description="An arc furnace's")
    blows: list[BlowOut] | None = Field(default=None, description="A converter's")


@router.get(
    "/reports/shift",
    response_model=ShiftReport,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def get_shift_report(
    call: Anyone,
    request: Request,
    at: Annotated[str | None, Query(description="Any time in the shift. By default now.")] = None,
    start: Annotated[str | None, Query(alias="from", description="In place of `at`")] = None,
    to: Annotated[str | None, Query(description="With `from`. By default now.")] = None,
    format: Annotated[Literal["json", "csv"] | None, Query(description="Or by `Accept`")] = None,
) -> Response:
    """Time in each grade, means and spreads, casts, advice, decisions and gaps; heats; or blows."""
    if at is not None and (start is not None or to is not None):
        raise InputError("at: give either a time in the shift, or `from` and `to`", "at")
    if start is not None:
        first, last = call.span(start, to, most_days=MAX_DAYS)
    elif to is not None:
        last = call.time(to, "to")
        first = shift_around(call.unit, last - 1)[0]
    else:
        first, last = shift_around(call.unit, call.time(at, "at"))
    report = shift_report(call.service, call.name, first, last)
    if format == "json" or not (format or "text/csv" in request.headers.get("accept", "")):
        return reply(report)
    content = report_csv(report, call.unit, in_chinese if wants_chinese(request.scope) else str)
    local = datetime.fromtimestamp(first // SECOND, call.unit.zone)
    name = quote(f"{call.name}-{local:%Y-%m-%d-%H%M}.csv")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(content, headers=headers, media_type="text/csv")
