"""An arc furnace's tap temperature."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tuyere.api import examples
from tuyere.api.access import Anyone
from tuyere.api.bodies import SMALL_BYTES, documented, parsed, read_body, reply
from tuyere.api.replies import Answer, Estimate
from tuyere.api.requests import NAMES, Body, Whole
from tuyere_models.reading.heats import heat_key
from tuyere_models.text import fold

router = APIRouter(tags=["Answers"])


class HeatIn(Body):
    heat: Annotated[str, Field(min_length=1)] | Whole
    time: str | None = None
    inputs: Annotated[dict[str, float | None], NAMES]


class TapTemperatureResult(Estimate):
    contributions: dict[str, float] = Field(description="°C, against a heat with usual inputs")
    missing: list[str] = Field(description="Inputs that the answer had to do without")


@router.post(
    "/tap-temperature",
    response_model=Answer[TapTemperatureResult],
    openapi_extra=documented(HeatIn, examples.HEAT),
)
async def post_tap_temperature(call: Anyone, request: Request) -> Response:
    """A heat's temperature at tapping, in °C. Inputs may be null or left out."""
    slot = call.slot("tap-temperature")
    heat = parsed(HeatIn, await read_body(request, SMALL_BYTES))
    given = {fold(name): value for name, value in heat.inputs.items()}
    at, answer = call.time(heat.time, "time"), call.service.answering.answer
    return reply(
        await run_in_threadpool(answer, slot, at, given=given, subject=heat_key(heat.heat))
    )
