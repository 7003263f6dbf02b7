"""Charging advice, and the log of decisions on it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tuyere.advice import decisions, effects, voiding
from tuyere.api.access import Anyone, Operator
from tuyere.api.bodies import SMALL_BYTES, documented, parsed, read_body, reply
from tuyere.api.schemas.replies import Answer, Estimate, MatrixOut, Reply, Trend
from tuyere.api.schemas.requests import At, Body, MatrixIn, Text
from tuyere_models.core.times import DAY, SECOND, iso

router = APIRouter(tags=["Answers"])

TASK = "charging"
_USUAL_SPAN = 90 * DAY


class Change(Reply):
    material: Literal["ore", "coke"]
    setting: Literal["angle", "rings"]
    position: int = Field(description="1 is at the wall")
    before: float = Field(alias="from")
    to: float


class Saving(Reply):
    estimate: Literal[True] = Field(description="A rule of thumb, and only if fuel is then cut")
    coke_kg_per_t: Estimate
    co2_kg_per_t: Estimate


class Forecasts(Reply):
    time: list[str]
    without: dict[str, Trend]
    with_step: dict[str, Trend] = Field(alias="with")


class Expected(Reply):
    settled: dict[str, Estimate] = Field(description="Changes once the burden has descended")
    gain: float = Field(description="Points of η_CO, less the price of all else")
    uncertainty: float = Field(description="The sd of `gain`")
    saving: Saving
    forecast: Forecasts


class Advice(Reply):
    id: str
    action: Literal["hold", "adjust"]
    going_back: bool = Field(description="Whether it undoes the last change")
    present: MatrixOut
    matrix: MatrixOut = Field(description="The next step")
    changes: list[Change]
    reasons: list[str]
    issued: str
    expires: str


class ChargingResult(Advice):
    target: MatrixOut = Field(description="Where the policy is heading")
    expected: Expected


class DecisionIn(Body):
    decision: decisions.Decision
    matrix: MatrixIn | None = None
    note: Text | None = None


class LoggedAdvice(Advice):
    version: str
    expected_eta_co: float


class ChargedOut(Reply):
    time: str
    matrix: MatrixOut
    as_advised: bool


class After(Reply):
    eta_co_change: float | None = Field(description="The mean, less that of the 8 h before")
    hours_by_grade: dict[str, float] = Field(description="From the ledger of health")
    upset_percent: float | None = Field(description="Of the graded time, at grades 1 to 4")


class DecisionOut(Reply):
    time: str
    who: str = Field(description="The key's name")
    decision: decisions.Decision
    matrix: MatrixOut | None
    note: str | None
    advice: LoggedAdvice
    charged: ChargedOut | None = Field(description="The change of matrix that followed")
    after_8h: After | None
    after_24h: After | None


class Mean(Estimate):
    count: int


class PooledAfter(Reply):
    eta_co_change: Mean | None = Field(description="Null for fewer than five")
    upset_percent: Mean | None


class Pooled(Reply):
    recommendations: int
    expected_eta_co: Mean | None
    after_8h: PooledAfter
    after_24h: PooledAfter


class DecisionsOut(Reply):
    decisions: list[DecisionOut]
    pooled: dict[Literal["followed", "held"], Pooled] = Field(description="Of advice to adjust")


@router.get("/recommendation", response_model=Answer[ChargingResult])
def get_recommendation(call: Anyone, at: At = None) -> Response:
    """The next step of the charging matrix, or `hold`.

    It stays the same until it `expires`, unless an upset or a stop makes it void.
    """
    time = None if at is None else call.time(at, "at")
    answer = decisions.recommend if call.key.role.may_write else voiding.standing
    return reply(answer(call.service, call.slot(TASK), time))


@router.post(
    "/recommendations/{id}/decision",
    response_model=DecisionOut,
    openapi_extra=documented(DecisionIn, {"decision": "rejected", "note": "Wet coke tonight."}),
)
async def post_decision(
    call: Operator, request: Request, id: Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
) -> Response:
    """Log a decision. Post the matrix to `/matrices` when it is really charged."""
    slot, posted = call.slot(TASK), parsed(DecisionIn, await read_body(request, SMALL_BYTES))
    matrix = posted.matrix.matrix() if posted.matrix else None

    def log() -> Response:
        said = call.key.name, posted.decision, matrix, posted.note
        event = decisions.decide(call.service, slot, id, *said)
        return reply(effects.logged(call.service, call.name, event))

    return await run_in_threadpool(log)


@router.get("/decisions", response_model=DecisionsOut)
def get_decisions(
    call: Anyone,
    start: Annotated[str | None, Query(alias="from", description="By default 90 days ago")] = None,
    to: At = None,
    limit: Annotated[int, Query(ge=1, le=2000, description="The newest are kept")] = 500,
) -> Response:
    """Decisions with what was charged and what followed, oldest first, and the pooled effects."""
    # Decisions of one instant are a millisecond apart, and so may lie just ahead of the clock.
    span = call.span(start, to or iso(call.now() + SECOND), _USUAL_SPAN)
    unit = call.slot(TASK).unit
    return reply(effects.decision_log(call.service, unit, *span, limit, call.key.role.may_write))
