"""The charging task: when advice is given, and what it says.

Advice is calculated from the data up to shortly before it was due, so it stays the same on every
worker until it expires. Each request only checks whether it may still be shown: the furnace must
be undisturbed now, and must have been so since the advice was due.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message, Name, sentences
from tuyere_models.core.times import DAY, HOUR, MINUTE, duration, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.history import History
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Questions, Task
from tuyere_models.tasks.charging import caveats, expectation, setback
from tuyere_models.tasks.charging.levels import DROP, LEVELS, WALL, Hours, hours_until
from tuyere_models.tasks.charging.matrix_history import (
    DECISION_PERIOD,
    MatrixHistory,
    advice_period,
)
from tuyere_models.tasks.charging.objective import Margins
from tuyere_models.tasks.charging.placement import ORE_FIRST, OTHER_CHUTE, matrix_of, paper_bounds
from tuyere_models.tasks.charging.policy import Options, Policy, Responses
from tuyere_models.tasks.charging.response import Response, ResponseSettings
from tuyere_models.tasks.charging.steps import changes, legal_steps
from tuyere_models.tasks.forecast.profiles import Profiles, no_departures, profile
from tuyere_models.tasks.forecast.task import embedded_forecast
from tuyere_models.tasks.health import watch
from tuyere_models.tasks.health.task import Health

_MAX_DELAY = 5 * MINUTE  # a sample may arrive this late without changing the advice
_HOURS = DAY // HOUR + setback.BEFORE  # a change is watched for at most a day
_RESTART_HOURS = 12  # two descents of the burden
_MIN_HOURS = 6  # of those hours, this many need good values
_NO_REPEAT = 2 * DAY  # a matrix that was given up is not advised again for this long
_MAX_NOVELTY = 3.0  # above this novelty the predicted response is only a guess
_UNCHANGED = no_departures(1)  # for a forecast that ignores changes of matrix


class ChargingSettings(BaseModel, frozen=True):
    method: Literal["td3", "ddpg", "search", "hold"]
    response: ResponseSettings
    margins: Margins
    rare_rise: float  # %: pressure drop seldom rises this much by chance
    # Settings of the two embedded models, which also show the recipe of each.
    health: dict[str, Any]
    forecast: dict[str, Any]


class _Period(NamedTuple):
    known: int  # the end of the data that its advice uses
    start: int
    expires: int


_Issued: TypeAlias = dict[tuple[int, ...], Outcome]  # by the period's start and the matrices' times


class _Advice(NamedTuple):
    options: Options
    step: int
    reasons: list[Message] | None  # None for a step that the policy chose, which is worded later
    going_back: bool = False


def embedded_graphs(graphs: Mapping[str, Graph], task: str) -> dict[str, Graph]:
    """The graphs of an embedded model, which the bundle stores as `TASK.NAME`."""
    return {n.partition(".")[2]: graph for n, graph in graphs.items() if n.startswith(f"{task}.")}


class Charging(Task):
    name = "charging"
    kind = "blast_furnace"
    recipe = 1
    position = 3

    def __init__(
        self, settings: Mapping[str, Any], graphs: Mapping[str, Graph], guarded: bool = True
    ) -> None:
        self.settings = own = ChargingSettings.model_validate(settings)
        self.health = Health(own.health, embedded_graphs(graphs, "health"), guarded)
        self.forecast = embedded_forecast(
            own.forecast, embedded_graphs(graphs, "forecast"), guarded
        )
        self.signals = self.health.signals | self.forecast.signals
        self._guarded = guarded
        self._without_guards = Charging(settings, graphs, guarded=False) if guarded else self
        self.response = Response(own.response, graphs)
        self._actor = graphs["actor"] if own.method in ("td3", "ddpg") else None
        self._normal = self.health.settings.normal
        # Another model's advice gets another id, even for the same step.
        self._id_key = hashlib.blake2b(own.model_dump_json().encode()).digest()
        longest = max(
            (_HOURS + 1) * HOUR,
            DAY + setback.LATELY * HOUR + self.health.needs.history,
            self.forecast.settings.span,
        )
        standing = DECISION_PERIOD * 3 // 2 + _MAX_DELAY + MINUTE
        reach = max(longest, self.forecast.needs.history)
        matrices = [Recent(MATRIX, _NO_REPEAT + standing, 1)]
        detailed = longest + standing if reach > longest else None
        self.needs = Needs(reach + standing, matrices, detailed)

    def policy(self, unit: BlastFurnace) -> Policy:
        limits = paper_bounds(unit), unit.step_limits
        return Policy(self.response, self.settings.margins, *limits, self._actor)

    def objection(self, unit: Unit) -> str | None:
        return None if BlastFurnace.of(unit).chute.is_default else OTHER_CHUTE

    def unguarded(self, question: Question) -> Outcome:
        return self._without_guards.answer(question)

    def answer(self, question: Question) -> Outcome:
        unit, history = BlastFurnace.of(question.unit), question.history(self.signals)
        outcome = self._outcome(unit, history, question.events, question.at, {})
        return _with_derivations(outcome, unit)

    def answer_times(self, questions: Questions) -> list[Outcome]:
        unit, history = BlastFurnace.of(questions.unit), questions.history(self.signals)
        [matrices], issued = self.needs.events, _Issued()
        outcomes = (
            self._outcome(unit, history, matrices.among(questions.events, at), at, issued)
            for at in questions.at.tolist()
        )
        return [_with_derivations(outcome, unit) for outcome in outcomes]

    def _outcome(
        self,
        unit: BlastFurnace,
        history: History,
        events: Sequence[Event],
        at: int,
        issued: _Issued,
    ) -> Outcome:
        """Advice that is already `issued` for that period and those matrices is given again."""
        if not unit.chute.is_default:
            return Withheld("unfamiliar", OTHER_CHUTE)
        charged = MatrixHistory.of(events, ORE_FIRST, paper_bounds(unit)).until(at)
        if misfit := self._check_matrix(charged, unit):
            [health] = self.health.answer_each(history, np.array([at]))
            return self._check_furnace(unit, history, at, health) or misfit
        start, expires = advice_period(int(charged.since[-1]), unit.step_limits.interval, at)
        known, charged = (start - _MAX_DELAY) // MINUTE * MINUTE, charged.after(start - _NO_REPEAT)
        grades = watch.grades_between(self.health, history, known if self._guarded else at, at)
        if refusal := self._check_furnace(unit, history, at, grades[at]):
            return refusal
        if self._guarded and (refusal := self._check_since_due(unit, history, grades, expires)):
            return refusal
        if self._guarded and watch.is_warned(present := grades[at]):
            return watch.warned_now(present["reasons"] + self._doubts(unit, history, at))
        if (key := (start, *(event.time for event in events))) not in issued:
            period = _Period(known, start, expires)
            issued[key] = self._issue(unit, history, events, charged, period, grades.get(known))
        return issued[key]

    def _issue(
        self,
        unit: BlastFurnace,
        history: History,
        events: Sequence[Event],
        charged: MatrixHistory,
        period: _Period,
        graded: Outcome | None,
    ) -> Outcome:
        """The period's advice. `graded` is health's answer at the end of the data that it uses."""
        known, start, expires = period
        changed, interval = int(charged.since[-1]), unit.step_limits.interval
        # An assay may be typed in hours late, and would change advice that has been given.
        assayed = {name for name in history if unit.signal(name).sampled}
        history = {name: each for name, each in history.items() if name not in assayed}
        hours = hours_until(history, self._normal, known, _HOURS)
        times, present = np.array([known]), charged.tables[-1]
        held = Profiles(events, unit.chute).departures(
            times, profile(matrix_of(present), unit.chute)
        )
        forecast = _check_hours(hours) or _if_complete(self._forecast_at(history, known, held))
        if isinstance(forecast, Withheld):
            return _when_due(forecast, expires)

        policy, tables, age = self.policy(unit), charged.tables, start - changed
        advises = self.settings.method != "hold"
        watched = max(setback.WATCHED, min(interval, DAY))
        is_watched = DECISION_PERIOD <= age <= watched or age == interval <= DAY
        worse = self._setback(unit, history, hours, changed) if is_watched and advises else []
        unexplained = self.response.unexplained(hours, tables, charged.since)
        offsets = self.response.offsets(unexplained)
        responses = policy.responses(legal_steps(present, policy.bounds, policy.limits))
        advise = partial(self._advice, policy, responses, tables, age, worse)
        options, number, reasons, going_back = advise(offsets)
        step = options.steps[number]
        reasons = reasons or expectation.why_step(options, number, self._normal)

        def decides(level: int) -> bool:
            without = np.where(np.arange(len(LEVELS)) == level, 0, offsets)
            other = advise(without)
            return not np.array_equal(other.options.steps[other.step], step)

        if self._guarded and graded:
            if assayed & (self.health.signals - {"si"}):  # health never lists si as ignored
                [graded] = self.health.answer_each(history, times)
            reasons += caveats.forecast_doubts(forecast, unit)
            reasons += caveats.missing_signals(graded, hours, self._normal.levels, unit)
            reasons += caveats.departures(unexplained, decides, unit)
        target = step if going_back or not number else policy.final_matrix(step, offsets)
        both = np.stack([present, step]).tobytes()
        digest = hashlib.blake2b(both, digest_size=4, key=self._id_key).hexdigest()
        settled = options.levels[[0, number]].mean(axis=1)
        return {
            "id": f"{iso(start)[:16].replace('-', '').replace(':', '')}-{digest}",
            "action": "adjust" if number else "hold",
            "going_back": going_back,
            "present": matrix_of(present).body(),
            "matrix": matrix_of(step).body(),
            "target": matrix_of(target).body(),
            "changes": changes(present, step, ORE_FIRST),
            "expected": expectation.expected(options, number, self._normal)
            | {"forecast": self._with_and_without(forecast, known, start, settled)},
            "reasons": reasons,
            "issued": iso(start),
            "expires": iso(expires),
        }

    def _check_furnace(
        self, unit: BlastFurnace, history: History, at: int, health: Outcome
    ) -> Withheld | None:
        if isinstance(health, Withheld):
            return health
        if watch.is_disturbed(health):
            signs = health["reasons"] + self._doubts(unit, history, at)
            return watch.disturbed_now(health["grade"], signs)
        if hours_until(history, self._normal, at, _RESTART_HOURS).stopped.any():
            return Withheld.of(
                watch.RESTART,
                "pressure_drop shows a stop or an hour's gap within the last {} h, and the "
                "furnace may not have settled.",
                _RESTART_HOURS,
            )
        return self.forecast.refusal(history, at, LEVELS[:WALL])

    def _check_since_due(
        self, unit: BlastFurnace, history: History, grades: watch.Grades, expires: int
    ) -> Withheld | None:
        if found := watch.first_disturbance(grades):
            signs = [*found.signs, *self._doubts(unit, history, found.time)]
            return watch.voided(found._replace(signs=signs), expires)
        return watch.first_ungraded(grades, expires)

    def _forecast_at(self, history: History, at: int, matrices: Floats = _UNCHANGED) -> Outcome:
        return self.forecast.answer_each(history, np.array([at]), matrices)[0]

    def _doubts(self, unit: BlastFurnace, history: History, at: int) -> list[Message]:
        """A wrong reading can look like an upset."""
        if not self._guarded:
            return []
        return caveats.forecast_doubts(self._forecast_at(history, at), unit)

    def _check_matrix(self, charged: MatrixHistory, unit: BlastFurnace) -> Withheld | None:
        if not len(charged.since):
            return Withheld.of("matrix_unknown", "The present matrix is not known: post it first.")
        if faults := violations(matrix_of(charged.tables[-1]), paper_bounds(unit)):
            listed = Joined("{}; {}", *faults[:3])
            return Withheld.of(
                "out_of_bounds", "The present matrix is outside the bounds: {}.", listed
            )
        if self.response.novelty(self.response.placed(charged.tables[-1:]))[0] > _MAX_NOVELTY:
            return Withheld.of("unfamiliar", "The present matrix is unlike any seen in training.")
        return None

    def _advice(
        self,
        policy: Policy,
        responses: Responses,
        tables: Floats,
        age: int,
        worse: list[Message],
        offsets: Floats,
    ) -> _Advice:
        """`age` is the present matrix's. `worse` says what has got worse since, then the signs."""
        options = policy.priced(responses, offsets)
        if self.settings.method == "hold":
            naive = Message("This model is the naive one: it always advises to hold the matrix.")
            return _Advice(options, 0, [naive])
        if age < policy.limits.interval:
            waiting = Message(
                "The matrix was set less than {} ago, and has not yet had its full effect.",
                duration(policy.limits.interval),
            )
            return _Advice(options, 0, [waiting, *worse])
        if worse:
            way = setback.way_back(policy, tables, offsets)
            if isinstance(way, str):
                return _Advice(options, 0, [worse[0], way, *worse[1:]])
            options, step = way
            what = expectation.described(options.steps[0], options.steps[step])
            reasons = [sentences(worse[0], Message("Go back.")), what, *worse[1:]]
            return _Advice(options, step, reasons, going_back=True)
        if step := policy.choose(options, tables[:-1]):
            return _Advice(options, step, None)
        return _Advice(options, 0, [expectation.why_hold(options)])

    def _setback(self, unit: Unit, history: History, hours: Hours, changed: int) -> list[Message]:
        known = int(hours.ends[-1])
        if (rise := setback.drop_rise(hours, changed, known)) > self.settings.rare_rise:
            tighter = Message(
                "Pressure drop is {} % higher than before the last change of matrix.", f"{rise:.0f}"
            )
            return [tighter, caveats.reliance(DROP, unit)]
        # Health's guards would also give `poor` when blast is cut for another cause.
        return setback.poor_running(self._without_guards.health, history, changed, known)

    def _with_and_without(
        self, outcome: dict[str, Any], known: int, start: int, settled: Floats
    ) -> dict[str, Any]:
        """The forecast as it is, and with the move between the two rows of `settled` added."""
        ahead = known + self.forecast.settings.step * np.arange(1, len(outcome["time"]) + 1)
        course = self.response.course(settled - settled[0], np.array([known, start]), ahead)
        effects = expectation.in_plant_units(course, self._normal)
        without = {name: outcome["signals"][name] for name in LEVELS[:WALL]}
        return {
            "time": outcome["time"],
            "without": without,
            "with": {
                name: {part: (effects[:, n] + row).round(3).tolist() for part, row in each.items()}
                for n, (name, each) in enumerate(without.items())
            },
        }


def _with_derivations(outcome: Outcome, unit: Unit) -> Outcome:
    if isinstance(outcome, Withheld):
        return outcome.adding(*caveats.derivations(outcome.message, unit))
    reasons = outcome["reasons"]
    return outcome | {"reasons": reasons + caveats.derivations(" ".join(reasons), unit)}


def _if_complete(forecast: Outcome) -> Outcome:
    """The forecast, or the reason why it lacks a level that advice needs."""
    lacking = {} if isinstance(forecast, Withheld) else forecast["withheld"]
    return next((Withheld(**lacking[name]) for name in LEVELS[:WALL] if name in lacking), forecast)


def _check_hours(hours: Hours) -> Withheld | None:
    good = (~np.isnan(hours.levels[-_RESTART_HOURS:, :WALL])).sum(axis=0)
    if good.min() >= _MIN_HOURS:
        return None
    short = Withheld.of(
        "short_history",
        "{} has {} good hours at normal blast in the last {} h, and advice needs {}.",
        Name(LEVELS[good.argmin()]),
        good.min(),
        _RESTART_HOURS,
        _MIN_HOURS,
    )
    if good.max() >= _MIN_HOURS:
        return short
    return short.adding(
        Message("An hour does not count if blast_volume or pressure_drop is far too low.")
    )


def _when_due(refusal: Withheld, expires: int) -> Withheld:
    return refusal.adding(
        Message(
            "That was the state when this advice was due. New advice is due at {}.", iso(expires)
        )
    )
