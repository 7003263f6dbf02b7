"""The next four hours, and the what-if."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import documented, reply
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Answer, Reason, Reply, Trend
from tuyere.api.schemas.requests import At, MatrixIn, WindowIn
from tuyere.api.windows import window_answer
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.chute import as_body

TASK = "forecast"
router = APIRouter(tags=["Answers"])


class WhatIfIn(WindowIn):
    matrix: MatrixIn | None = None

    def given(self) -> dict[str, Any]:
        return {MATRIX: as_body(self.matrix.matrix())} if self.matrix else {}


class ForecastResult(Reply):
    time: list[str] = Field(description="The end of each step")
    signals: dict[str, Trend]
    persistence: list[str] = Field(description="Signals whose last value is all that is served")
    withheld: dict[str, Reason] = Field(description="The signals that could not be forecast")
    ignored: list[str] = Field(description="Other inputs that were found bad, and not used")
    reasons: list[str] = Field(description="What was not used, and which readings are in doubt")


@router.get("/forecast", response_model=Answer[ForecastResult])
async def get_forecast(call: Anyone, answering: parts.Answering, at: At = None) -> Response:
    """Five signals over the four hours after `at`, if the present charging matrix stays."""
    return reply(await answering.ask_stored(call.slot(TASK), call.time_if_given(at, "at")))


@router.post(
    "/forecast",
    response_model=Answer[ForecastResult],
    openapi_extra=documented(WhatIfIn, examples.WHAT_IF),
)
async def post_forecast(
    call: Anyone, answering: parts.Answering, request: Request, at: At = None
) -> Response:
    """The same from a posted window, under another matrix, or both. Nothing is stored."""
    return await window_answer(call, answering, TASK, WhatIfIn, request, at)
