"""When charging advice is given, and what it says.

Advice is calculated from the data up to shortly before it was due, so it stays the same on every
worker until it expires. Each request only checks whether it may still be shown: the furnace must
be undisturbed now, and must have been so since the advice was due.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message, sentences
from tuyere_models.core.times import DAY, HOUR, MINUTE, duration, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.history import History
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.matrix_bounds import Bounds, violations
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Questions, Task
from tuyere_models.tasks.charging import caveats, expectation, setback, withholding
from tuyere_models.tasks.charging.levels import LEVELS, WALL, Hours, hours_until
from tuyere_models.tasks.charging.matrix_history import (
    DECISION_PERIOD,
    MatrixHistory,
    advice_period,
)
from tuyere_models.tasks.charging.measurement import AFTER, BEFORE
from tuyere_models.tasks.charging.options import Options, Policy
from tuyere_models.tasks.charging.response import Timing
from tuyere_models.tasks.charging.steps import changes
from tuyere_models.tasks.forecast.profiles import Profiles, profile
from tuyere_models.tasks.forecast.task import embedded_forecast
from tuyere_models.tasks.health import watch
from tuyere_models.tasks.health.task import Health

MAX_DELAY = 5 * MINUTE  # a sample may arrive this late without changing the advice
HOURS = BEFORE + AFTER
NO_REPEAT = 2 * DAY  # a matrix that was given up is not advised again for at least this long
_STANDING = DECISION_PERIOD * 3 // 2 + MAX_DELAY + MINUTE  # from its data until advice expires


class Situation(NamedTuple):
    """What one period's advice is calculated from."""

    unit: BlastFurnace
    bounds: Bounds
    events: Sequence[Event]
    charged: MatrixHistory
    known: int  # the end of the data that it uses
    start: int
    expires: int

    @property
    def changed(self) -> int:
        """When the present matrix was first charged."""
        return int(self.charged.since[-1])

    @property
    def age(self) -> int:
        """Of the present matrix."""
        return self.start - self.changed


class Advice(NamedTuple):
    options: Options
    step: int
    reasons: list[Message] | None  # None for a step that the policy chose, which is worded later
    going_back: bool = False


_Issued: TypeAlias = dict[tuple[int, ...], Outcome]  # by the period's start and the events' times


def embedded_graphs(graphs: Mapping[str, Graph], task: str) -> dict[str, Graph]:
    """The graphs of an embedded model, which the bundle stores as `TASK.NAME`."""
    return {n.partition(".")[2]: graph for n, graph in graphs.items() if n.startswith(f"{task}.")}


class ChargingTask(Task):
    """All that the recipes share. Each has its own response model and policy."""

    name = "charging"
    kind = "blast_furnace"
    position = 3

    timing: Timing

    def _carry(self, own: BaseModel, graphs: Mapping[str, Graph], matrices: Recent) -> None:
        """Sets up what follows from a recipe's settings, and from the `matrices` that it reads."""
        settings = own.model_dump(include={"method", "health", "forecast"})
        self.health, self._plain_health = (
            Health(settings["health"], embedded_graphs(graphs, "health"), guarded)
            for guarded in (True, False)
        )
        self.forecast, self._plain_forecast = (
            embedded_forecast(settings["forecast"], embedded_graphs(graphs, "forecast"), guarded)
            for guarded in (True, False)
        )
        self.signals = self.health.signals | self.forecast.signals
        self._holds = settings["method"] == "hold"
        self._actor = graphs["actor"] if settings["method"] in ("td3", "ddpg") else None
        self._normal = self.health.settings.normal
        # Another model's advice gets another id, even for the same step.
        self._id_key = hashlib.blake2b(own.model_dump_json().encode()).digest()
        longest = max(
            (HOURS + 1) * HOUR,
            DAY + setback.LATELY * HOUR + self.health.needs.history,
            self.forecast.settings.span,
        )
        reach = max(longest, self.forecast.needs.history)
        detailed = longest + _STANDING if reach > longest else None
        events = [Recent(MATRIX, matrices.span + _STANDING, matrices.earlier)]
        self.needs = Needs(reach + _STANDING, events, detailed)

    @property
    def _checks(self) -> withholding.FurnaceChecks:
        return withholding.FurnaceChecks(self.forecast, self._normal, self._guarded)

    @abstractmethod
    def _bounds(self, unit: BlastFurnace) -> Bounds | Withheld:
        """The unit's, with the chute by which this recipe makes its tables."""

    @abstractmethod
    def trained_policy(self, unit: BlastFurnace) -> Policy:
        """As it was when training ended."""

    @abstractmethod
    def _rare_moves(self) -> Mapping[int, float]:
        """By level: a move for the worse that seldom comes by chance in the day after a change."""

    def _charged(self, events: Sequence[Event], bounds: Bounds, at: int) -> MatrixHistory:
        return MatrixHistory.of(events, bounds.chute, bounds).until(at)

    def _hours(self, history: History, known: int) -> Hours:
        return hours_until(history, self._normal, known, HOURS)

    def _policy(self, now: Situation, hours: Hours) -> Policy:
        """With all that has been learned by now."""
        return self.trained_policy(now.unit)

    def _regrets(
        self, now: Situation, hours: Hours, policy: Policy, offsets: Floats
    ) -> list[Message]:
        """Says so if what has been learned shows the last change to be a mistake."""
        return []

    def _barred(self, now: Situation) -> Floats:
        """The matrices that are not to be advised."""
        return now.charged.after(now.start - NO_REPEAT).tables[:-1]

    def _evidence(self, now: Situation, advice: Advice) -> dict[str, Any]:
        """The result's `evidence` and `trial`."""
        return {"evidence": None, "trial": None} if self._guarded else {}

    def _is_on_trial(self, now: Situation, options: Options) -> bool:
        """Whether the last change must be watched for longer, before another is made."""
        return False

    def _goes_back_at_once(self) -> bool:
        return True

    def unguarded(self, question: Question) -> Outcome:
        plain = copy(self)
        plain.health, plain.forecast = self._plain_health, self._plain_forecast
        plain._guarded = False
        return plain.answer(question)

    def answer(self, question: Question) -> Outcome:
        unit, history = BlastFurnace.of(question.unit), question.history(self.signals)
        outcome = self._outcome(unit, history, question.events, question.at, {})
        return _with_derivations(outcome, unit)

    def answer_times(self, questions: Questions) -> list[Outcome]:
        unit, history = BlastFurnace.of(questions.unit), questions.history(self.signals)
        issued = _Issued()
        outcomes = (
            self._outcome(unit, history, questions.events_at(self.needs, at), at, issued)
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
        """Advice that is already `issued` for that period and those events is given again."""
        if isinstance(bounds := self._bounds(unit), Withheld):
            return bounds
        charged = self._charged(events, bounds, at)
        if misfit := self._check_matrix(charged, unit, bounds):
            [health] = self.health.answer_each(history, np.array([at]))
            return self._checks.now(unit, history, at, health) or misfit
        start, expires = advice_period(int(charged.since[-1]), unit.step_limits.interval, at)
        known = (start - MAX_DELAY) // MINUTE * MINUTE
        grades = watch.grades_between(self.health, history, known if self._guarded else at, at)
        if refusal := self._checks.now(unit, history, at, grades[at]):
            return refusal
        if self._guarded and (refusal := self._checks.since_due(unit, history, grades, expires)):
            return refusal
        if self._guarded and watch.is_warned(present := grades[at]):
            return watch.warned_now(present["reasons"] + self._checks.doubts(unit, history, at))
        if (key := (start, *(event.time for event in events))) not in issued:
            now = Situation(unit, bounds, events, charged, known, start, expires)
            issued[key] = self._issue(now, history, grades.get(known))
        return issued[key]

    def _issue(self, now: Situation, history: History, graded: Outcome | None) -> Outcome:
        """The period's advice. `graded` is health's answer at the end of the data that it uses."""
        unit, bounds, events, _, known, start, expires = now
        recent, matrix_of = now.charged.after(start - NO_REPEAT), bounds.chute.matrix_of
        # An assay may be typed in hours late, and would change advice that has been given.
        assayed = {name for name in history if unit.signal(name).sampled}
        history = {name: each for name, each in history.items() if name not in assayed}
        hours = self._hours(history, known)
        times, present = np.array([known]), recent.tables[-1]
        planned = profile(matrix_of(present), unit.chute)
        held = Profiles(events, unit.chute).departures(times, planned)
        forecast = withholding.check_hours(hours) or withholding.if_complete(
            self._checks.forecast_at(history, known, held)
        )
        if isinstance(forecast, Withheld):
            return withholding.when_due(forecast, expires)

        policy = self._policy(now, hours)
        unexplained = self.timing.unexplained(hours, policy.settled(recent.tables), recent.since)
        offsets = self.timing.offsets(unexplained)
        worse = self._setback(now, history, hours) or self._regrets(now, hours, policy, offsets)
        advise = partial(self._advice, now, policy, recent.tables, worse)
        every = policy.options(present, offsets)
        options, number, reasons, going_back = advice = advise(every, offsets)
        step = options.steps[number]
        reasons = reasons or expectation.why_step(options, number, self._normal, bounds.chute)

        def decides(level: int) -> bool:
            without = np.where(np.arange(len(LEVELS)) == level, 0, offsets)
            other = advise(policy.repriced(every, without), without)
            return not np.array_equal(other.options.steps[other.step], step)

        if self._guarded and graded:
            if assayed & (self.health.signals - {"si"}):  # health never lists si as ignored
                [graded] = self.health.answer_each(history, times)
            reasons += caveats.forecast_doubts(forecast, unit)
            reasons += caveats.missing_signals(graded, hours, self._normal.levels, unit)
            reasons += [
                r for r in caveats.departures(unexplained, decides, unit) if r not in reasons
            ]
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
            "changes": changes(present, step, bounds.chute),
            "expected": expectation.expected(options, number, self._normal)
            | {"forecast": self._with_and_without(forecast, known, start, settled)},
            **self._evidence(now, advice),
            "reasons": reasons,
            "issued": iso(start),
            "expires": iso(expires),
        }

    def _check_matrix(
        self, charged: MatrixHistory, unit: BlastFurnace, bounds: Bounds
    ) -> Withheld | None:
        if not len(charged.since):
            return Withheld.of("matrix_unknown", "The present matrix is not known: post it first.")
        if faults := violations(bounds.chute.matrix_of(charged.tables[-1]), bounds):
            listed = Joined("{}; {}", *faults[:3])
            return Withheld.of(
                "out_of_bounds", "The present matrix is outside the bounds: {}.", listed
            )
        if not self.trained_policy(unit).is_familiar(charged.tables[-1]):
            return Withheld.of("unfamiliar", "The present matrix is unlike any seen in training.")
        return None

    def _advice(
        self,
        now: Situation,
        policy: Policy,
        tables: Floats,
        worse: list[Message],
        options: Options,
        offsets: Floats,
    ) -> Advice:
        """`worse` says what has got worse since the last change, and then gives the signs."""
        is_early = now.age < policy.limits.interval
        if self._holds:
            naive = Message("This model is the naive one: it always advises to hold the matrix.")
            return Advice(options, 0, [naive])
        if worse and (self._goes_back_at_once() or not is_early):
            way = setback.way_back(policy, now.charged.tables[-max(len(tables), 2) :], offsets)
            if isinstance(way, str):
                return Advice(options, 0, [worse[0], way, *worse[1:]])
            options, step = way
            what = expectation.described(options.steps[0], options.steps[step], now.bounds.chute)
            reasons = [sentences(worse[0], Message("Go back.")), what, *worse[1:]]
            return Advice(options, step, reasons, going_back=True)
        if is_early:
            waiting = Message(
                "The matrix was set less than {} ago. The next step can be taken at {}.",
                duration(policy.limits.interval),
                iso(now.changed + policy.limits.interval),
            )
            return Advice(options, 0, [waiting])
        if self._is_on_trial(now, options):
            return Advice(
                options, 0, [Message("The last change of matrix is still being watched.")]
            )
        if step := policy.choose(options, self._barred(now)):
            return Advice(options, step, None)
        return Advice(options, 0, [expectation.why_hold(options)])

    def _setback(self, now: Situation, history: History, hours: Hours) -> list[Message]:
        if not DECISION_PERIOD <= now.age <= self._watched(now.unit.step_limits.interval):
            return []
        if moved := setback.rare_move(hours, now.changed, self._rare_moves(), now.unit):
            return moved
        # Health's guards would also give `poor` when blast is cut for another cause.
        return setback.poor_running(self._plain_health, history, now.changed, now.known)

    def _watched(self, interval: int) -> int:
        """How long after a change trouble is laid to it."""
        return DAY

    def _with_and_without(
        self, outcome: dict[str, Any], known: int, start: int, settled: Floats
    ) -> dict[str, Any]:
        """The forecast as it is, and with the move between the two rows of `settled` added."""
        ahead = known + self.forecast.settings.step * np.arange(1, len(outcome["time"]) + 1)
        course = self.timing.course(settled - settled[0], np.array([known, start]), ahead)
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
