"""What followed each change of matrix."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply
from tuyere.api.routes.tasks.charging import schemas
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import At
from tuyere.reports.matrix_effects import matrix_effects
from tuyere_models.core.times import DAY, HOUR, iso, iso_each
from tuyere_models.effects.charged import Change
from tuyere_models.effects.confounders import ConfounderCode
from tuyere_models.effects.effect import Effect
from tuyere_models.effects.measures import MEASURES

router = APIRouter()

_USUAL_SPAN, MAX_DAYS = 90 * DAY, 400


class Span(Reply):
    start: str = Field(alias="from")
    to: str


class Figure(Reply):
    before: float | None
    after: float | None
    change: float | None
    wander: float | None = Field(description="With no change, 19 of 20 such differences are less")
    verdict: Literal["beyond", "within"] | None


class Figures(Reply):
    """One that the furnace does not record is null."""

    eta_co: Figure | None = Field(description="%")
    pressure_drop: Figure | None = Field(description="kPa, at the blast of the span before")
    top_temperature: Figure | None = Field(description="°C")
    cooling_water_rise: Figure | None = Field(description="K: the wall's heat")
    upset_percent: Figure | None = Field(description="Of the graded time, at grades 1 to 4")


class Grades(Reply):
    source: Literal["plant", "ledger"]
    before: dict[str, float] = Field(description="Hours by grade")
    after: dict[str, float]


class Confounder(Reply):
    code: ConfounderCode
    message: str


class Hourly(Reply):
    time: list[str] = Field(description="The end of each hour")
    values: dict[str, list[float | None]] = Field(description="By figure")


class EffectOut(Reply):
    time: str
    description: list[str] = Field(description="What was changed, in words")
    changes: list[schemas.Change]
    message: str = Field(description="The verdicts, in words")
    confounders: list[Confounder] = Field(description="What else may explain a difference")
    before: Span | None = Field(description="The hours that are averaged")
    after: Span | None
    figures: Figures
    grades: Grades | None
    hourly: Hourly


class EffectsOut(Reply):
    effects: list[EffectOut]


@router.get("/matrices/effects", response_model=EffectsOut, tags=["Data"])
def get_matrix_effects(
    call: Anyone,
    stored: parts.History,
    start: Annotated[
        str | None, Query(alias="from", description="By default 90 days before")
    ] = None,
    to: At = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="The newest are kept")] = 200,
) -> Response:
    """Each change of matrix with what followed, beside the furnace's usual wander. Oldest first.

    It needs no model.
    """
    call.require(call.unit.has_matrices, "charging matrix")
    span = call.span(start, to, _USUAL_SPAN, MAX_DAYS)
    found = matrix_effects(stored, *span, call.now(), limit)
    return JsonReply({"effects": [_shown(*each) for each in found]})


def _shown(change: Change, effect: Effect) -> dict[str, Any]:
    before, after = (
        span and {"from": iso(span[0]), "to": iso(span[1])}
        for span in (effect.before, effect.after)
    )
    hours = max(map(len, effect.hourly.values()), default=0)
    return {
        "time": iso(change.time),
        "description": change.description,
        "changes": change.entries,
        "message": effect.message,
        "confounders": [each._asdict() for each in effect.confounders],
        "before": before,
        "after": after,
        "figures": dict.fromkeys(MEASURES) | {n: f._asdict() for n, f in effect.figures.items()},
        "grades": effect.grades and effect.grades._asdict(),
        "hourly": {
            "time": iso_each(effect.first_hour + HOUR * np.arange(hours)),
            "values": effect.hourly,
        },
    }
