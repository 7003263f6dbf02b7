"""The charging task: when advice is given, and what it says.

Advice is worked out from what was known shortly before it fell due, so it stays the same until it
expires, on every worker. Only whether it may be shown is judged at the time of asking.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from tuyere_models.arrays import Floats
from tuyere_models.events import Recent
from tuyere_models.history import History, read_history
from tuyere_models.matrix import MATRIX, as_body, violations
from tuyere_models.plant import Unit
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.tasks.charging import setback
from tuyere_models.tasks.charging.expectation import (
    described,
    expected,
    in_plant_units,
    why_hold,
    why_step,
)
from tuyere_models.tasks.charging.levels import LEVELS, WALL, Hours, hours_until
from tuyere_models.tasks.charging.placement import matrix_of
from tuyere_models.tasks.charging.policy import Options, Policy
from tuyere_models.tasks.charging.record import DECISION_PERIOD, Charged, due
from tuyere_models.tasks.charging.response import Response, ResponseSettings
from tuyere_models.tasks.charging.steps import changes
from tuyere_models.tasks.charging.worth import Margins
from tuyere_models.tasks.forecast.profiles import Profiles, no_departures, profile
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health.grades import OFF_BLAST
from tuyere_models.tasks.health.task import Health
from tuyere_models.times import DAY, HOUR, MINUTE, duration, iso

_LATE = 5 * MINUTE  # by which a sample may arrive late without changing the advice
_HOURS = DAY // HOUR + setback.BEFORE  # a day is the longest interval between steps
_RESTART_HOURS = 12  # two descents of the burden
_LEAST_HOURS = 6  # with good values, of those
_NOT_AGAIN = 2 * DAY  # a matrix that was given up is not advised again for this long
_UNFAMILIAR = 3.0  # novelty beyond which the response is a guess


class ChargingSettings(BaseModel, frozen=True):
    method: Literal["td3", "ddpg", "search", "hold"]
    response: ResponseSettings
    margins: Margins
    rare_rise: float  # %: a rise of pressure drop that chance seldom gives
    # Of the models that the bundle carries. A new recipe of theirs is a new one of this task's.
    health: dict[str, Any]
    forecast: dict[str, Any]


@dataclass(frozen=True)
class _Advice:
    options: Options
    step: int
    reasons: list[str]
    going_back: bool = False


def carried(graphs: Mapping[str, Graph], task: str) -> dict[str, Graph]:
    return {n.partition(".")[2]: graph for n, graph in graphs.items() if n.startswith(f"{task}.")}


class Charging(Task):
    name = "charging"
    kind = "blast_furnace"
    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = known = ChargingSettings.model_validate(settings)
        self.health = Health(known.health, carried(graphs, "health"))
        self.forecast = Forecast(known.forecast, carried(graphs, "forecast"))
        self.response = Response(known.response, graphs)
        self._actor = graphs["actor"] if known.method in ("td3", "ddpg") else None
        self._normal = self.health.settings.normal
        # Another model's advice gets another id, even for the same step.
        self._mark = hashlib.blake2b(known.model_dump_json().encode()).digest()
        longest = max(
            (_HOURS + 1) * HOUR,
            DAY + setback.LATELY * HOUR + self.health.needs.history,
            self.forecast.needs.history,
        )
        standing = DECISION_PERIOD * 3 // 2 + _LATE + MINUTE
        self.needs = Needs(longest + standing, [Recent(MATRIX, _NOT_AGAIN + standing, 1)])

    def policy(self, unit: Unit) -> Policy:
        limits = unit.matrix_bounds, unit.step_limits
        return Policy(self.response, self.settings.margins, *limits, self._actor)

    def answer(self, question: Question) -> Outcome:
        unit, at = question.unit, question.at
        charged = Charged.of(question.events, unit.matrix_bounds).until(at)
        history = read_history(question.samples, unit)
        if refusal := self._unfit_now(history, at) or self._unfit_matrix(charged, unit):
            return refusal
        start, expires = due(int(charged.since[-1]), unit.step_limits.interval, at)
        known, charged = (start - _LATE) // MINUTE * MINUTE, charged.after(start - _NOT_AGAIN)
        # An assay may be typed in hours late, and would change advice that has been given.
        history = {name: each for name, each in history.items() if not unit.signal(name).sampled}
        hours = hours_until(history, self._normal, known, _HOURS)
        present = charged.tables[-1]
        if refusal := _unfit_hours(hours):
            return _when_due(refusal, expires)
        offsets = self.response.offsets(
            self.response.unexplained(hours, charged.tables, charged.since)
        )
        advice = self._advice(unit, charged, offsets, history, hours, start)
        forecast = self._forecast(question, history, known, start, advice)
        if isinstance(forecast, Withheld):
            return _when_due(forecast, expires)
        step = advice.options.steps[advice.step]
        resting = advice.going_back or not advice.step
        target = step if resting else self.policy(unit).heading(step, offsets)
        digest = hashlib.blake2b(
            np.stack([present, step]).tobytes(), digest_size=4, key=self._mark
        ).hexdigest()
        return {
            "id": f"{iso(start)[:16].replace('-', '').replace(':', '')}-{digest}",
            "action": "adjust" if advice.step else "hold",
            "going_back": advice.going_back,
            "present": as_body(matrix_of(present)),
            "matrix": as_body(matrix_of(step)),
            "target": as_body(matrix_of(target)),
            "changes": changes(present, step),
            "expected": expected(advice.options, advice.step, self._normal)
            | {"forecast": forecast},
            "reasons": advice.reasons,
            "issued": iso(start),
            "expires": iso(expires),
        }

    def _unfit_now(self, history: History, at: int) -> Withheld | None:
        [health] = self.health.answer_each(history, np.array([at]))
        if isinstance(health, Withheld):
            return health
        if health["grade"] == OFF_BLAST:
            return Withheld("off_blast", "The furnace is off blast.")
        if health["grade"] < OFF_BLAST:
            state = f"The furnace is at grade {health['grade']}, {health['label']}."
            return Withheld("upset", f"{state} Deal with that before changing the matrix.")
        if hours_until(history, self._normal, at, _RESTART_HOURS).stopped.any():
            return Withheld(
                "restart",
                f"pressure_drop shows a stop or an hour's gap within the last {_RESTART_HOURS} h, "
                "and the furnace may not have settled.",
            )
        return _lacking(self.forecast.answer_each(history, np.array([at]), no_departures(1))[0])

    def _unfit_matrix(self, charged: Charged, unit: Unit) -> Withheld | None:
        if not len(charged.since):
            return Withheld("matrix_unknown", "The present matrix is not known: post it first.")
        if faults := violations(matrix_of(charged.tables[-1]), unit.matrix_bounds):
            listed = "; ".join(faults[:3])
            return Withheld("out_of_bounds", f"The present matrix is outside the bounds: {listed}.")
        if self.response.novelty(self.response.placed(charged.tables[-1:]))[0] > _UNFAMILIAR:
            return Withheld("unfamiliar", "The present matrix is far from all seen in training.")
        return None

    def _advice(
        self, unit: Unit, charged: Charged, offsets: Floats, history: History, hours: Hours, at: int
    ) -> _Advice:
        policy, changed = self.policy(unit), int(charged.since[-1])
        options = policy.options(charged.tables[-1], offsets)
        if self.settings.method == "hold":
            return _Advice(options, 0, ["This model only holds: it is the naive answer."])
        age, interval, worse = at - changed, unit.step_limits.interval, None
        if DECISION_PERIOD <= age <= max(setback.WATCHED, interval) or age == interval:
            worse = self._setback(history, hours, changed)
        if age < interval:
            waiting = (
                f"The matrix was set less than {duration(interval)} ago, and has not yet had its "
                "full effect."
            )
            return _Advice(options, 0, [waiting, worse] if worse else [waiting])
        if worse:
            way = setback.way_back(policy, charged.tables, offsets)
            if isinstance(way, str):
                return _Advice(options, 0, [worse, way])
            options, step = way
            what = described(options.steps[0], options.steps[step])
            return _Advice(options, step, [f"{worse} Go back.", what], going_back=True)
        if step := policy.choose(options, charged.tables[:-1]):
            what = described(options.steps[0], options.steps[step])
            return _Advice(options, step, [what, *why_step(options, step, self._normal)])
        return _Advice(options, 0, [why_hold(options)])

    def _setback(self, history: History, hours: Hours, changed: int) -> str | None:
        known = int(hours.ends[-1])
        if (rise := setback.drop_rise(hours, changed, known)) > self.settings.rare_rise:
            return f"Pressure drop is {rise:.0f} % higher than before the last change of matrix."
        graded = self.health.answer_each(history, setback.graded_times(changed, known))
        if setback.grade_worsened(graded):
            return "The furnace has run poorly since the last change of matrix."
        return None

    def _forecast(
        self, question: Question, history: History, known: int, start: int, advice: _Advice
    ) -> Outcome:
        """The forecaster's, and the same with the step's effect as the ensemble expects it."""
        options, times = advice.options, np.array([known])
        held = profile(matrix_of(options.steps[0]))
        departures = Profiles(question.events).departures(times, held)
        [outcome] = self.forecast.answer_each(history, times, departures)
        if refusal := _lacking(outcome):
            return refusal
        assert not isinstance(outcome, Withheld)
        ahead = known + self.forecast.settings.step * np.arange(1, len(outcome["time"]) + 1)
        settled = options.levels[[0, advice.step]].mean(axis=1)
        course = self.response.course(settled - settled[0], np.array([known, start]), ahead)
        effects = in_plant_units(course, self._normal)
        without = {name: outcome["signals"][name] for name in LEVELS[:WALL]}
        return {
            "time": outcome["time"],
            "without": without,
            "with": {
                name: {part: (effects[:, n] + row).round(3).tolist() for part, row in each.items()}
                for n, (name, each) in enumerate(without.items())
            },
        }


def _lacking(forecast: Outcome) -> Withheld | None:
    if isinstance(forecast, Withheld):
        return forecast
    reasons = (forecast["withheld"].get(name) for name in LEVELS[:WALL])
    return next((Withheld(**reason) for reason in reasons if reason), None)


def _unfit_hours(hours: Hours) -> Withheld | None:
    good = (~np.isnan(hours.levels[-_RESTART_HOURS:, :WALL])).sum(axis=0)
    if good.min() >= _LEAST_HOURS:
        return None
    return Withheld(
        "short_history",
        f"{LEVELS[good.argmin()]} has {good.min()} good hours at normal blast in the last "
        f"{_RESTART_HOURS}, and needs {_LEAST_HOURS}.",
    )


def _when_due(refusal: Withheld, expires: int) -> Withheld:
    later = f"That was when this advice fell due; the next is due at {iso(expires)}."
    return replace(refusal, message=f"{refusal.message} {later}")
