"""Hot-metal silicon."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from tuyere.api.routes.windows import add_answer_routes
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Band, Estimate, Reply

TASK = "silicon"
router = APIRouter(tags=["Answers"])


class SiliconStep(Estimate):
    time: str = Field(description="The end of the cast period")
    direction: Literal["up", "down", "steady"] = Field(
        description="From `last`. It is `steady` unless a rise or a fall has a chance of 75 %."
    )
    p_low: float | None = Field(description="The chance of a mean Si below the band")
    p_high: float | None = Field(description="The chance of a mean Si above the band")
    contributions: dict[str, float] = Field(
        description="% Si, by input. They add up to the change from `last`."
    )


class SiliconResult(Reply):
    last: float = Field(description="The mean of the newest period that has an assay")
    band: Band | None = Field(description="Null, as the chances are, for an early bundle")
    steps: list[SiliconStep]
    ignored: list[str] = Field(description="Inputs that were found bad, and not used")
    reasons: list[str] = Field(description="What was not used, and which readings are in doubt")


add_answer_routes(
    router,
    TASK,
    SiliconResult,
    "Mean hot-metal silicon in each of the two cast periods after `at`, from stored samples.",
    examples.CASTS,
)
