"""An arc furnace's tap temperature."""

import math
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply, body_docs, read_json
from tuyere.api.routes.tasks.tap_temperature.past import heats_as_of
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import Answer, Estimate, Reply, Sourced, Written
from tuyere.api.schemas.requests import NAMES, At, Body, ChosenSource, From, Int64
from tuyere.reports.past_answers import PastAnswers
from tuyere.reports.shift import Rows, Section, Sheet, Shift
from tuyere.storage.clocks import SenderClock, given_time
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import iso
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, as_sent
from tuyere_models.files.heats import heat_key
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.unit import Unit, fold
from tuyere_models.runtime.estimates import PARTS, estimate, rounded
from tuyere_models.tasks.tap_temperature.scorer import Heat, predicted_heats, premise_of
from tuyere_models.tasks.tap_temperature.to_target import ASKED_TARGET

router = APIRouter(tags=["Answers"])

TASK = "tap-temperature"
MAX_DAYS = 31
_NOT_POSTED = {TAP_TEMPERATURE: None, "who": None, "recorded": None}
_COLDEST, _HOTTEST = ArcFurnace.known[TAP_TEMPERATURE].possible


class HeatIn(Body):
    heat: Annotated[str, Field(min_length=1)] | Int64
    time: str | None = Field(default=None, description="Of tapping. The default is now.")
    start: str | None = Field(default=None, description="Of the heat, for its stage totals")
    inputs: Annotated[dict[str, float | None], NAMES]
    target: Annotated[float, Field(ge=_COLDEST, le=_HOTTEST)] | None = Field(
        default=None, description="The wanted tap temperature in °C, for advice on energy"
    )
    dry_run: bool = Field(default=False, description="For a what-if: nothing is recorded")


class TapWarning(Reply):
    code: Literal[
        "low_skill", "unusual", "no_recent_heats", "probe_doubted", "no_advice", "too_hot"
    ]
    message: str


class ToTarget(Reply):
    input: str = Field(description="The unit's `energy_input`")
    change: float = Field(description="How much more of it reaches the target; less if negative")
    low: float = Field(description="Of the 90 % interval of that change")
    high: float
    unit: str | None = Field(description="Of all amounts, if the plant file states the input's")
    present: float = Field(description="The input's value, to which the change is added")
    along: dict[str, float] = Field(
        description="The changes that come with it, as of power-on time"
    )
    reaches: float = Field(description="°C: the target, or more if too little can be left out")
    kelvin_per_unit: float
    basis: Literal["records", "stated"] = Field(description="Where that figure comes from")
    reasons: list[str]


class TapTemperatureResult(Estimate):
    usual: float = Field(description="Of a heat with median inputs, °C")
    drift: float = Field(description="What the heats before add to that, °C")
    contributions: dict[str, float] = Field(description="What each input adds to both, °C")
    missing: list[str] = Field(description="Inputs that the answer had to do without")
    unusual: list[str] = Field(description="Inputs in which the heat is unlike those trained on")
    skill: float = Field(description="1 − MAE / naive MAE, on heats that were held out")
    warnings: list[TapWarning]
    target: float | None = Field(None, description="The request's or the heat's own, °C")
    to_target: ToTarget | None = Field(None, description="With a target, a warning says why not")


@router.post(
    "/tap-temperature",
    response_model=Answer[TapTemperatureResult],
    openapi_extra=body_docs(HeatIn, examples.HEAT),
)
async def post_tap_temperature(
    call: Anyone, answering: parts.Answering, request: Request
) -> Response:
    """A heat's temperature at tapping, in °C. Inputs may be null or left out.

    With a `target`, it also says how much more or less energy reaches that.
    The answer is recorded as the heat's prediction, except with `dry_run` or a viewer's key.
    """
    slot = call.slot(TASK)
    heat = await read_json(request, HeatIn)
    at, key = call.time(heat.time, "time"), heat_key(heat.heat)
    given = {fold(name): value for name, value in heat.inputs.items()} | {HEAT: key}
    if heat.target is not None:
        given[ASKED_TARGET] = heat.target
    if heat.start is not None:
        if (start := call.time(heat.start, "start")) >= at:
            raise InputError("start: a heat starts before its time of tapping", "start")
        given[ArcFurnace.of(call.unit).start_column] = iso(start)
    subject = key if call.key.role.may_write and not heat.dry_run else None
    return JsonReply(
        await run_in_threadpool(answering.answer, slot, at, given=given, subject=subject)
    )


class HeatVersion(Written):
    given_time: str | None = Field(None, description="Only if its sender's clock was wrong")
    time: str
    tap_temperature: float | None = Field(description="As measured, °C")


class HeatOut(HeatVersion):
    heat: str
    answer: Answer[TapTemperatureResult] | None = Field(
        description="The last before the measurement first arrived"
    )
    after_change: Estimate | None = Field(
        description="Its prediction for the energy that it got, if that changed after advice"
    )
    replaced: list[HeatVersion] = Field(description="Before each correction, oldest first")


class HeatsOut(Reply):
    heats: list[HeatOut]
    inputs: dict[str, float] = Field({}, description="Of the last prediction, if there is one")


@router.get("/heats", response_model=HeatsOut)
def get_heats(call: Anyone, stored: parts.History, start: From = None, to: At = None) -> Response:
    """The heats that were posted or asked about, oldest first."""
    call.require(call.unit.has_heats, "heats")
    span = call.span(start, to, max_days=MAX_DAYS)
    return JsonReply(_listed(stored, _heats_between(stored, *span)))


class PastHeatsOut(HeatsOut, Sourced):
    pass


@router.get("/heats/past", response_model=PastHeatsOut)
def get_past_heats(
    call: Anyone,
    stored: parts.History,
    registry: parts.Registry,
    at: At = None,
    source: ChosenSource = None,
) -> Response:
    """The day's heats up to the last by `at`, with the ledger's predictions or today's model's."""
    call.require(call.unit.has_heats, "heats")
    time = call.past_time(at, "at")
    past = PastAnswers(stored, TASK, registry.loaded.get(call.slot(TASK)))
    heats, chosen = heats_as_of(past, time, source)
    entry = heats[-1].prediction if heats else None
    origin = past.origin(chosen, entry, entry.at if entry else time)
    return JsonReply(origin | _listed(stored, heats))


def _heats_between(stored: UnitHistory, start: int, end: int) -> list[Heat]:
    """Each with what was predicted and what was measured. Oldest first, by their present times."""
    heats = predicted_heats(stored, partial(stored.answers, TASK), start, end)
    return [heat for heat in heats if start <= heat.times[-1] <= end]


def _listed(stored: UnitHistory, heats: list[Heat]) -> dict[str, Any]:
    clocks = stored.samples.clocks(stored.name)
    bases = (heat.prediction.basis for heat in reversed(heats) if heat.prediction)
    basis = next(bases, None)
    listed = {"heats": [_described(heat, stored.unit, clocks) for heat in heats]}
    return listed | ({"inputs": as_sent(basis["inputs"], stored.unit)} if basis else {})


def _described(heat: Heat, unit: Unit, clocks: list[SenderClock]) -> dict[str, Any]:
    *replaced, present = [
        version.heading()
        | given_time(clocks, version.who, HEAT, version.event.time, version.arrival)
        | {TAP_TEMPERATURE: None if math.isnan(value) else value}
        for version, value in zip(heat.versions, heat.temperatures, strict=True)
    ] or [{"time": iso(heat.times[-1]), **_NOT_POSTED}]
    answer = heat.prediction and heat.prediction.answer
    result = (answer["result"] if answer else None) or {}
    shift = heat.shift(premise_of(result), unit)
    moved = estimate(rounded(result[part] + shift) for part in PARTS) if shift else None
    predicted = {"answer": answer, "after_change": moved}
    return {"heat": heat.key, **present, **predicted, "replaced": replaced}


def _of_shift(shift: Shift) -> Any:
    return _listed(shift.stored, _heats_between(shift.stored, shift.start, shift.end - 1))["heats"]


def _heat_rows(heats: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for heat in heats:
        answer = heat["answer"] or {}
        predicted = map((heat["after_change"] or answer.get("result") or {}).get, PARTS)
        why = answer.get("reason") and sheet.say(answer["reason"]["message"])
        yield heat["heat"], sheet.time(heat["time"]), heat[TAP_TEMPERATURE], *predicted, why


SHIFT_SECTIONS = [
    Section(
        "heats",
        lambda unit: unit.has_heats,
        _of_shift,
        ("Heats", "Heat", "Time", "Measured, °C", "Predicted, °C", "Low", "High", "Withheld"),
        _heat_rows,
        list[HeatOut],
    )
]
