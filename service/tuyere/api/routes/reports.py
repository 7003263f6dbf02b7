"""The shift report."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, create_model

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply, wants_chinese
from tuyere.api.routes import tasks
from tuyere.api.schemas.replies import AlarmOut, Reply
from tuyere.core.language import in_chinese
from tuyere.reports.alarm_list import ALARMS
from tuyere.reports.gaps import GAPS
from tuyere.reports.shift import (
    Shift,
    file_name,
    report_csv,
    sections_of,
    shift_around,
    shift_at,
    shift_report,
)
from tuyere.reports.signals import CASTS, LEVELS
from tuyere_models.core.errors import InputError

router = APIRouter(tags=["Reports"])

MAX_DAYS = 7
_OPTIONAL = "Only for the kinds of unit that have them"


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
    signals: list[str] = Field(description="Their names; or `heats`, or `frames`")


class Cast(Reply):
    time: str
    si: float | None
    s: float | None
    hot_metal_temperature: float | None


class _ReportBase(Reply):
    unit: str
    timezone: str
    simulated: bool
    start: str = Field(alias="from")
    to: str
    until: str = Field(description="What it counts up to: `to`, or now if that is sooner")
    complete: bool
    signals: list[Level]
    gaps: list[Gap]
    alarms: list[AlarmOut] = Field(description="Those that stood at any time in the shift")
    casts: list[Cast] | None = Field(default=None, description=_OPTIONAL)


_OF_TASKS = [each for task in tasks.MODULES for each in getattr(task, "SHIFT_SECTIONS", ())]
SECTIONS = [LEVELS, CASTS, GAPS, ALARMS, *_OF_TASKS]
_FIELDS: dict[str, Any] = {
    each.name: (each.shape | None, Field(None, description=_OPTIONAL))
    for each in _OF_TASKS
    if each.shape
}
ShiftReport = create_model("ShiftReport", __base__=_ReportBase, **_FIELDS)


@router.get(
    "/reports/shift",
    response_model=ShiftReport,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def get_shift_report(
    call: Anyone,
    stored: parts.History,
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
        first, last = call.span(start, to, max_days=MAX_DAYS)
    elif to is not None:
        last = call.time(to, "to")
        first = shift_around(call.unit, last - 1)[0]
    else:
        first, last = shift_around(call.unit, call.now()) if at is None else shift_at(call.unit, at)
    sections = sections_of(call.unit, SECTIONS)
    report = shift_report(Shift(stored, first, last), call.now(), sections)
    if format == "json" or not (format or "text/csv" in request.headers.get("accept", "")):
        return JsonReply(report)
    say = in_chinese if wants_chinese(request.scope) else str
    content = report_csv(report, sections, call.unit, say)
    name = quote(file_name(call.name, call.unit, first))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(content, headers=headers, media_type="text/csv")
