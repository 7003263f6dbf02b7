"""The tap-temperature answer: the value, its interval, each input's contribution, and warnings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.messages import Message, Name, name_list
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import SAME_EVENT_WITHIN, Event, Recent
from tuyere_models.data.gate import unfamiliar
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, heat_values
from tuyere_models.data.history import read_history
from tuyere_models.data.stages import MAX_GAP, MAX_HEAT_DURATION
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.contributions import parts, paths
from tuyere_models.runtime.estimates import PARTS, Z90, estimate, rounded
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Task
from tuyere_models.tasks.tap_temperature.drift import (
    REMEMBERED,
    STAGES_REMEMBERED,
    DriftState,
    EarlierHeats,
    heats_before,
)
from tuyere_models.tasks.tap_temperature.inputs import InputSpace, heat_inputs
from tuyere_models.tasks.tap_temperature.meters import meter_faults
from tuyere_models.tasks.tap_temperature.predictor import Predictor
from tuyere_models.tasks.tap_temperature.probe import PROBE, Probe

HIT = 10  # °C: the error within which the trade counts a prediction as right
MIN_SKILL = 0.15  # below it the answer says that it does not replace a probe
MAX_REVERSAL = 5.0  # °C by which a colder probe may give a hotter answer: one probe's error
_PROBES_TRIED = 25

Result: TypeAlias = dict[str, Any]


class Calibration(BaseModel, frozen=True):
    interval: tuple[float, float]  # what to add to the value for its bounds, in scatters
    skill: float  # 1 − MAE / naive MAE: the lesser of the validation and the test heats'


class TapSettings(BaseModel, frozen=True):
    space: InputSpace | None  # None where the naive answer is served
    members: dict[str, float]
    idle: list[str]  # inputs that never varied in training
    staged: bool  # whether any input is a stage total
    mean: float  # of the training heats, °C
    follows_recent: bool  # whether the naive answer is the recent heats' mean, not `mean`
    usual_roughness: float
    informed: Calibration  # when recent heats show the drift
    alone: Calibration  # when they do not


@dataclass(frozen=True)
class _Basis:
    """The values behind an answer, which the guards check."""

    space: InputSpace
    row: Floats  # the asked heat's inputs
    earlier: Floats  # (heats, inputs), oldest first
    residuals: Floats  # of those heats, °C
    state: DriftState


def tap_temperatures(heats: Sequence[Event], unit: Unit) -> Floats:
    return heat_values([heat.body for heat in heats], [TAP_TEMPERATURE], unit)[0][:, 0]


class TapTemperature(Task):
    """A question's `given` is the heat's row: its inputs, and as text its key and its start."""

    name = "tap-temperature"
    kind = "eaf"
    recipe = 1
    position = 5
    supersedes_within = SAME_EVENT_WITHIN - 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = TapSettings.model_validate(settings)
        self._predictor = Predictor(self.settings.mean, self.settings.members, graphs)
        self._names = self.settings.space.names if self.settings.space else []
        samples = STAGES_REMEMBERED + MAX_HEAT_DURATION + MAX_GAP if self.settings.staged else 0
        self.needs = Needs(samples, [Recent(HEAT, SAME_EVENT_WITHIN, REMEMBERED)])

    def objection(self, unit: Unit) -> str | None:
        listed = {*(unit.inputs or self._names)}.union(*unit.staged.values())
        if unlisted := [name for name in self._names if name not in listed]:
            return Message(
                "the bundle needs inputs that the unit does not list: {}", name_list(unlisted)
            )
        return None

    def inputs(self, question: Question) -> dict[str, float]:
        """The asked heat's, stage totals included; NaN where missing."""
        values, _ = self._read_inputs(question, question.at, [])
        return dict(zip(self._names, values[0].tolist(), strict=True))

    def answer(self, question: Question) -> Outcome:
        end, heats = _heats_before(question)
        result, basis = self._predicted(question, end, heats)
        if isinstance(result, Withheld):
            return result
        usual = {}
        if basis:
            usual = {each.name: each.usual for each in basis.space.inputs}
            result = _with_meters_checked(self._rising_with_probe(result, basis), basis)
        rows = [question.given, *(heat.body for heat in heats)]
        return _with_probe_checked(result, Probe.of(rows, question.unit, usual))

    def unguarded(self, question: Question) -> Outcome:
        return self._predicted(question, *_heats_before(question))[0]

    def _predicted(
        self, question: Question, end: int, heats: list[Event]
    ) -> tuple[Outcome, _Basis | None]:
        settings, space = self.settings, self.settings.space
        measured = tap_temperatures(heats, question.unit)[None]
        ago = end - np.array([[heat.time for heat in heats]], float)
        if space is None:
            return self._naive(EarlierHeats(measured, measured - settings.mean, ago)), None
        values, impossible = self._read_inputs(question, end, heats)
        if withheld := _check_inputs(space, values[0], impossible[0], question.unit):
            return withheld, None
        table, usable = space.table(values), space.answerable(values, impossible)
        if settings.staged:
            usable[1:] &= ago[0] + question.at - end <= STAGES_REMEMBERED
        expected = np.where(usable, self._predictor.alone(table), np.nan)
        residuals = measured - expected[1:]
        state = self._state(EarlierHeats(measured, residuals, ago))
        unusual = space.unusual(values[0], impossible[0], table[:1])
        result = self._explained(space, values[0], table[:1], state, unusual)
        return result, _Basis(space, values[0], values[1:], residuals[0], state)

    def _rising_with_probe(self, result: Result, basis: _Basis) -> Result:
        """Keeps the answer near a curve that rises with the probe. Trees do not ensure that."""
        space = basis.space
        column = space.names.index(PROBE) if PROBE in space.names else None
        if column is None or not space.used[column] or np.isnan(basis.row[column]):
            return result
        cases = np.tile(basis.row, (_PROBES_TRIED, 1))
        cases[:, column] = np.linspace(*space.inputs[column].ordinary, _PROBES_TRIED)
        table = space.table(cases)
        tried = self._predictor.corrected(table, self._predictor.alone(table), basis.state)
        rising = (np.maximum.accumulate(tried) + np.minimum.accumulate(tried[::-1])[::-1]) / 2
        off = np.interp(basis.row[column], cases[:, column], rising) - result["value"]
        shift = off - np.clip(off, -MAX_REVERSAL / 2, MAX_REVERSAL / 2)
        shares = result["contributions"] | {PROBE: rounded(result["contributions"][PROBE] + shift)}
        return result | {p: rounded(result[p] + shift) for p in PARTS} | {"contributions": shares}

    def _read_inputs(self, question: Question, end: int, heats: list[Event]) -> tuple[Floats, Mask]:
        """The inputs of the asked heat, and then of the others."""
        rows = [question.given, *(heat.body for heat in heats)]
        ends = np.array([end, *(heat.time for heat in heats)])
        history = read_history(question.samples, question.unit) if question.samples else {}
        return heat_inputs(rows, ends, self._names, question.unit, history)

    def _state(self, earlier: EarlierHeats) -> DriftState:
        return earlier.state(self.settings.mean, self.settings.usual_roughness)

    def _naive(self, earlier: EarlierHeats) -> Outcome:
        mean, state = self.settings.mean, self._state(earlier)
        value = earlier.naive(mean).item() if self.settings.follows_recent else mean
        return self._result(value, mean, value - mean, state, state.roughness.item())

    def _explained(
        self, space: InputSpace, row: Floats, table: Floats, state: DriftState, unusual: list[str]
    ) -> Outcome:
        usual = space.table(np.array([[each.usual for each in space.inputs]]))
        cases = np.where(paths(int(space.used.sum()))[:, space.owners], table, usual)
        alone = self._predictor.alone(cases)
        corrected = self._predictor.corrected(cases, alone, state)
        shares = np.zeros(len(row))
        shares[space.used] = parts(corrected).round(2) + 0.0
        by_weight = sorted(zip(space.inputs, row, strict=True), key=lambda each: -each[0].weight)
        return self._result(
            corrected[-1],
            alone[0],
            corrected[0] - alone[0],
            state,
            self._predictor.scatter(table, state).item(),
            doubt=space.doubt(row),
            contributions=dict(zip(space.names, shares.tolist(), strict=True)),
            missing=[each.name for each, value in by_weight if np.isnan(value)],
            unusual=unusual,
        )

    def _result(
        self,
        value: float,
        usual: float,
        drift: float,
        state: DriftState,
        scatter: float,
        doubt: float = 0.0,
        contributions: Mapping[str, float] = {},
        missing: Sequence[str] = (),
        unusual: Sequence[str] = (),
    ) -> Outcome:
        informed = bool(state.current.item())
        calibration = self.settings.informed if informed else self.settings.alone
        below, above = (math.hypot(scatter * side, Z90 * doubt) for side in calibration.interval)
        figures = estimate([value, value - below, value + above])
        figures |= {"usual": usual, "drift": drift}
        return {name: rounded(each) for name, each in figures.items()} | {
            "contributions": {**contributions, **dict.fromkeys(self.settings.idle, 0.0)},
            "missing": list(missing),
            "unusual": list(unusual),
            "skill": calibration.skill,
            "warnings": list(_warnings(calibration.skill, unusual, informed)),
        }


def _heats_before(question: Question) -> tuple[int, list[Event]]:
    finished = sorted(question.events, key=lambda heat: (heat.time, heat.key))
    end, before = heats_before(finished, question.given.get(HEAT, ""), question.at)
    return end, [finished[n] for n in before]


def _with_meters_checked(result: Result, basis: _Basis) -> Result:
    faults = meter_faults(basis.space, basis.row, basis.earlier, basis.residuals)
    return result | {
        "unusual": list(dict.fromkeys([*result["unusual"], *faults])),
        "warnings": [*result["warnings"], *(_warning("unusual", why) for why in faults.values())],
    }


def _with_probe_checked(result: Result, probe: Probe) -> Result:
    """A doubted probe may still be right, so the interval is widened to include it."""
    doubt = probe.doubt(result["value"])
    if doubt is None:
        return result
    return result | {
        "low": rounded(np.fmin(result["low"], probe.temperature)),
        "high": rounded(np.fmax(result["high"], probe.temperature)),
        "warnings": [_warning("probe_doubted", doubt), *result["warnings"]],
    }


def _check_inputs(space: InputSpace, row: Floats, impossible: Mask, unit: Unit) -> Withheld | None:
    for column in np.flatnonzero(space.fatal(impossible)):
        name = space.names[column]
        low, high = unit.signal(name).possible
        return Withheld.of(
            "bad_data",
            "{} is impossible: it is outside {} to {}.",
            Name(name),
            f"{low:g}",
            f"{high:g}",
        )
    for column in np.flatnonzero(space.unfamiliar(row)):
        return unfamiliar(space.names[column], row[column])
    if space.too_empty(row):
        absent = [each for each, value in zip(space.inputs, row, strict=True) if np.isnan(value)]
        names = [each.name for each in sorted(absent, key=lambda each: -each.weight)]
        return Withheld.of("missing", "Too many inputs are missing: {}.", name_list(names[:10]))
    return None


def _warnings(skill: float, unusual: Sequence[str], informed: bool) -> Iterator[dict[str, str]]:
    if skill < MIN_SKILL:
        gain = (
            Message("only {} % better", f"{100 * skill:.0f}")
            if skill >= 0.005
            else Message("no better")
        )
        yield _warning(
            "low_skill",
            Message("The model is {} than the heats' mean, so it does not replace a probe.", gain),
        )
    if unusual:
        yield _warning(
            "unusual",
            Message("This heat differs from the training heats in {}.", name_list(unusual[:10])),
        )
    if not informed:
        yield _warning(
            "no_recent_heats",
            Message(
                "Too few recent heats have inputs and a temperature, so the drift is not known."
            ),
        )


def _warning(code: str, message: str) -> dict[str, str]:
    return {"code": code, "message": message}
