"""Hot-metal silicon."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import documented, reply
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Answer, Estimate, Reply
from tuyere.api.schemas.requests import At, WindowIn
from tuyere.api.windows import window_answer

TASK = "silicon"
router = APIRouter(tags=["Answers"])


class SiliconStep(Estimate):
    time: str = Field(description="The end of the cast period")
    direction: Literal["up", "down", "steady"] = Field(description="From the newest assays")
    contributions: dict[str, float] = Field(
        description="% Si, by input. They add up to the change from `last`."
    )


class SiliconResult(Reply):
    last: float = Field(description="The mean of the newest period that has an assay")
    steps: list[SiliconStep]
    ignored: list[str] = Field(description="Inputs that were found bad, and not used")
    reasons: list[str] = Field(description="What was not used, and which readings are in doubt")


@router.get("/silicon", response_model=Answer[SiliconResult])
async def get_silicon(call: Anyone, answering: parts.Answering, at: At = None) -> Response:
    """Mean hot-metal silicon in each of the two cast periods after `at`, from stored samples."""
    return reply(await answering.ask_stored(call.slot(TASK), call.time_if_given(at, "at")))


@router.post(
    "/silicon",
    response_model=Answer[SiliconResult],
    openapi_extra=documented(WindowIn, examples.CASTS),
)
async def post_silicon(
    call: Anyone, answering: parts.Answering, request: Request, at: At = None
) -> Response:
    """The same from a posted window, as of its last sample. Nothing is stored."""
    return await window_answer(call, answering, TASK, WindowIn, request, at)
