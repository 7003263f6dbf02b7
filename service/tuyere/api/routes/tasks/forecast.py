"""The next four hours, and the what-if."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from tuyere.api.routes.windows import add_answer_routes
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Reason, Reply, Trend
from tuyere.api.schemas.requests import MatrixIn, WindowIn
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit

TASK = "forecast"
router = APIRouter(tags=["Answers"])


class WhatIfIn(WindowIn):
    matrix: MatrixIn | None = None

    def given(self, unit: Unit) -> dict[str, Any]:
        if self.matrix is None:
            return {}
        return {MATRIX: BlastFurnace.of(unit).chute.checked(self.matrix).body()}


class ForecastResult(Reply):
    time: list[str] = Field(description="The end of each step")
    signals: dict[str, Trend]
    persistence: list[str] = Field(description="Signals whose last value is all that is served")
    withheld: dict[str, Reason] = Field(description="The signals that could not be forecast")
    ignored: list[str] = Field(description="Other inputs that were found bad, and not used")
    reasons: list[str] = Field(description="What was not used, and which readings are in doubt")


add_answer_routes(
    router,
    TASK,
    ForecastResult,
    "Five signals over the four hours after `at`, if the present charging matrix stays.",
    examples.WHAT_IF,
    WhatIfIn,
    "The same from a posted window, under another matrix, or both.",
)
