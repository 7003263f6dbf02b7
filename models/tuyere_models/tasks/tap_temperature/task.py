"""The tap-temperature answer: the value, its interval and parts, warnings, and advice on energy."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.messages import Message, name_list
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import SAME_EVENT_WITHIN, Event, Recent
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, UNDER_WAY, heat_values
from tuyere_models.data.stages import MAX_GAP, MAX_HEAT_DURATION
from tuyere_models.plant.arc_furnace import ArcFurnace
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
from tuyere_models.tasks.tap_temperature.probe import Probe
from tuyere_models.tasks.tap_temperature.rising import RisingModel
from tuyere_models.tasks.tap_temperature.to_target import advise, target_of

MIN_SKILL = 0.15  # below it the answer says that it does not replace a probe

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


def tap_temperatures(heats: Sequence[Event], unit: Unit) -> Floats:
    return heat_values([heat.body for heat in heats], [TAP_TEMPERATURE], unit)[0][:, 0]


class TapTemperature(Task):
    """A question's `given` is the heat's row: its inputs, and as text its key and its start."""

    name = "tap-temperature"
    kind = "eaf"
    recipe = 1
    position = 5
    supersedes_within = SAME_EVENT_WITHIN - 1
    _weighs_drift = False

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = TapSettings.model_validate(settings)
        self._predictor = Predictor(
            self.settings.mean, self.settings.members, graphs, self._weighs_drift
        )
        inputs = self.settings.space.inputs if self.settings.space else []
        self._usual = {each.name: each.usual for each in inputs}
        self._names, self._idle = list(self._usual), dict.fromkeys(self.settings.idle, 0.0)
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
        asked = Event(HEAT, "", question.at, dict(question.given))
        values, _ = self._read_inputs(question, [asked])
        return dict(zip(self._names, values[0].tolist(), strict=True))

    def answer(self, question: Question) -> Outcome:
        heats, unit = _heats(question), ArcFurnace.of(question.unit)
        result, rising = self._predicted(question, heats, guarded=True)
        if isinstance(result, Withheld):
            return result
        probe = Probe.of([heat.body for heat in heats], unit, self._usual)
        if doubt := probe.doubt(result["value"]):
            # The probe may still be right, so the interval is widened to include it.
            result["low"] = rounded(np.fmin(result["low"], probe.temperature))
            result["high"] = rounded(np.fmax(result["high"], probe.temperature))
            result["warnings"].insert(0, {"code": "probe_doubted", "message": doubt})
        result |= {"target": target_of(question.given, unit), "to_target": None}
        if result["target"] is not None:
            advise(result, question.given, unit, rising, probe)
        return result

    def unguarded(self, question: Question) -> Outcome:
        return self._predicted(question, _heats(question), guarded=False)[0]

    def _predicted(
        self, question: Question, heats: list[Event], guarded: bool
    ) -> tuple[Outcome, RisingModel | None]:
        settings, space = self.settings, self.settings.space
        asked, *earlier = heats
        measured = tap_temperatures(earlier, question.unit)[None]
        ago = asked.time - np.array([[heat.time for heat in earlier]], float)
        if space is None:
            return self._naive(EarlierHeats(measured, measured - settings.mean, ago)), None
        values, impossible = self._read_inputs(question, heats)
        if withheld := space.refusal(values[0], impossible[0], question.unit):
            return withheld, None
        table, usable = space.table(values), space.answerable(values, impossible)
        if settings.staged:
            usable[1:] &= ago[0] + question.at - asked.time <= STAGES_REMEMBERED
        residuals = measured - np.where(usable, self._predictor.alone(table), np.nan)[1:]
        before = EarlierHeats(measured, residuals, ago)
        state = before.state(settings.mean, settings.usual_roughness)
        result = self._explained(space, values[0], impossible[0], table[:1], state)
        if not guarded:
            return result, None
        for name, fault in meter_faults(space, values, residuals[0]):
            result["warnings"].append({"code": "unusual", "message": fault})
            if name not in result["unusual"]:
                result["unusual"].append(name)

        def predict(cases: Floats) -> Floats:
            table = space.table(cases)
            return self._predictor.corrected(table, self._predictor.alone(table), state)

        unit = ArcFurnace.of(question.unit)
        rising = RisingModel.of(predict, space, values[0], unit, settings.usual_roughness)
        self._keep_rising(result, rising)
        return result, rising

    def _read_inputs(self, question: Question, heats: list[Event]) -> tuple[Floats, Mask]:
        rows, ends = [heat.body for heat in heats], np.array([heat.time for heat in heats])
        return heat_inputs(rows, ends, self._names, question.unit, question.history())

    def _naive(self, earlier: EarlierHeats) -> Result:
        mean = self.settings.mean
        state = earlier.state(mean, self.settings.usual_roughness)
        value = earlier.naive(mean).item() if self.settings.follows_recent else mean
        explanation = {
            "usual": rounded(mean),
            "drift": rounded(value - mean),
            "contributions": dict(self._idle),
            "missing": [],
            "unusual": [],
        }
        return self._result(value, explanation, state, state.roughness.item(), doubt=0.0)

    def _explained(
        self, space: InputSpace, row: Floats, impossible: Mask, table: Floats, state: DriftState
    ) -> Result:
        usual = space.table(np.array([list(self._usual.values())]))
        cases = np.where(paths(int(space.used.sum()))[:, space.owners], table, usual)
        alone = self._predictor.alone(cases)
        corrected = self._predictor.corrected(cases, alone, state)
        shares = np.zeros(len(row))
        shares[space.used] = parts(corrected).round(2) + 0.0
        explanation = {
            "usual": rounded(alone[0]),
            "drift": rounded(corrected[0] - alone[0]),
            "contributions": dict(zip(space.names, shares.tolist(), strict=True)) | self._idle,
            "missing": space.missing(row),
            "unusual": space.unusual(row, impossible, table),
        }
        scatter = self._predictor.scatter(table, state).item()
        return self._result(corrected[-1], explanation, state, scatter, space.doubt(row))

    def _result(
        self, value: float, explanation: Result, state: DriftState, scatter: float, doubt: float
    ) -> Result:
        informed = bool(state.current.item())
        calibration = self.settings.informed if informed else self.settings.alone
        below, above = (math.hypot(scatter * side, Z90 * doubt) for side in calibration.interval)
        is_naive = self.settings.space is None
        warnings = _warnings(calibration.skill, explanation["unusual"], informed, is_naive)
        return {
            **estimate(map(rounded, [value, value - below, value + above])),
            **explanation,
            "skill": calibration.skill,
            "warnings": [{"code": code, "message": message} for code, message in warnings],
        }

    def _keep_rising(self, result: Result, rising: RisingModel) -> None:
        """The inputs that have to rise share the difference, by their importance."""
        if not (columns := rising.heating + rising.probe):
            return
        shift = rounded(rising.temperature(rising.row[None]).item()) - result["value"]
        result |= {part: rounded(result[part] + shift) for part in PARTS}
        weights, parts = rising.space.each["weight"][columns], result["contributions"]
        for column, share in zip(columns, weights / weights.sum(), strict=True):
            parts[self._names[column]] = rounded(parts[self._names[column]] + share * shift)


class WideTapTemperature(TapTemperature):
    """Its inputs may be `dispensable`, and its drift model weighs a slight drift."""

    recipe = 2
    _weighs_drift = True


def _heats(question: Question) -> list[Event]:
    """The asked heat, and then the earlier ones, oldest first."""
    finished = sorted(question.events, key=lambda heat: (heat.time, heat.key))
    key = question.given.get(HEAT, "")
    if question.given.get(UNDER_WAY):
        finished = [heat for heat in finished if heat.key != key]
    end, before = heats_before(finished, key, question.at)
    return [Event(HEAT, key, end, dict(question.given)), *(finished[n] for n in before)]


def _warnings(
    skill: float, unusual: list[str], informed: bool, is_naive: bool
) -> Iterator[tuple[str, Message]]:
    if is_naive:
        said = Message(
            "This is only the mean of earlier heats. It takes no account of this heat, and does "
            "not replace a probe."
        )
        yield "low_skill", said
    elif skill < MIN_SKILL:
        little = Message("only {} % better", f"{100 * skill:.0f}")
        gain = little if skill >= 0.005 else Message("no better")
        said = Message(
            "The prediction is {} than the mean of earlier heats, so it does not replace a probe.",
            gain,
        )
        yield "low_skill", said
    if unusual:
        yield "unusual", Message("This heat is unusual in {}.", name_list(unusual[:10]))
    if not informed:
        unmeasured = Message("Too few recent heats were measured, so this rests on older ones.")
        incomplete = Message(
            "Too few recent heats have their figures and a measured temperature, so a drift of "
            "the furnace may be missed."
        )
        yield "no_recent_heats", unmeasured if is_naive else incomplete
