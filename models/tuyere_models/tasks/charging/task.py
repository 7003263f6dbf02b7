"""The charging task's recipes. `advising.py` has what they share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveFloat

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.history import History
from tuyere_models.data.matrices import MATRIX, charged
from tuyere_models.plant.blast_furnace import MAX_INTERVAL, BlastFurnace
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import SUMMARY, Graph, Question, Recall
from tuyere_models.tasks.charging import trial
from tuyere_models.tasks.charging.advising import (
    HOURS,
    MAX_DELAY,
    NO_REPEAT,
    Advice,
    ChargingTask,
    Situation,
)
from tuyere_models.tasks.charging.belief import Belief, Measured
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, Hours, hours_until
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.measurement import AFTER, MATRICES, Wander, measured
from tuyere_models.tasks.charging.objective import TopHeat
from tuyere_models.tasks.charging.options import Options, Policy
from tuyere_models.tasks.charging.policy import LearningPolicy, Prospects
from tuyere_models.tasks.charging.prior import Prior
from tuyere_models.tasks.charging.recipe_1.objective import Margins
from tuyere_models.tasks.charging.recipe_1.placement import OTHER_CHUTE, paper_bounds
from tuyere_models.tasks.charging.recipe_1.policy import EnsemblePolicy
from tuyere_models.tasks.charging.recipe_1.response import Response, ResponseSettings
from tuyere_models.tasks.charging.response import Timing
from tuyere_models.tasks.charging.steps import charges_alike

Method = Literal["td3", "ddpg", "search", "hold"]
NO_BOUNDS = Message(
    "This unit's chute has no bounds yet. State `bounds` for each row of its matrix in the plant "
    "file."
)
_CHANGED_CHUTE = Message(
    "The unit's chute is no longer the one that this charging model was trained for: train a new "
    "one."
)
_MAX_RECALLED = 60  # changes since training; after that many, the oldest count only once retrained
_RECORDS = 300  # of matrices, since a plant may record the same one again and again
_BARRED_INTERVALS = 4


class EnsembleSettings(BaseModel, frozen=True):
    method: Method
    response: ResponseSettings
    margins: Margins
    rare_rise: float  # %: pressure drop seldom rises this much by chance
    # Settings of the two embedded models, which also show the recipe of each.
    health: dict[str, Any]
    forecast: dict[str, Any]


class EnsembleCharging(ChargingTask):
    """For the default chute, from many changes of the plant's own. Tuyere no longer trains it."""

    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = own = EnsembleSettings.model_validate(settings)
        self._response, self.timing = Response(own.response, graphs), own.response.timing
        self._carry(own, graphs, Recent(MATRIX, MAX_INTERVAL, 1))

    def objection(self, unit: Unit) -> str | None:
        return None if BlastFurnace.of(unit).chute.is_default else OTHER_CHUTE

    def trained_policy(self, unit: BlastFurnace) -> EnsemblePolicy:
        limits = paper_bounds(unit), unit.step_limits
        return EnsemblePolicy(self._response, self.settings.margins, *limits, self._actor)

    def _bounds(self, unit: BlastFurnace) -> Bounds | Withheld:
        return paper_bounds(unit) if unit.chute.is_default else Withheld("unfamiliar", OTHER_CHUTE)

    def _rare_moves(self) -> Mapping[int, float]:
        return {DROP: self.settings.rare_rise}

    def _watched(self, interval: int) -> int:
        return max(18 * HOUR, min(interval, DAY))

    def _goes_back_at_once(self) -> bool:
        return self._guarded


class ChargingSettings(BaseModel, frozen=True):
    method: Method
    chute: Chute
    usual_profile: list[float]
    usual_levels: tuple[float, float, float, float]  # that it gives, counted from health's normal
    timing: Timing
    wander: Wander
    top: TopHeat
    rare_fall: PositiveFloat  # points of η_CO
    rare_rise: PositiveFloat  # % of pressure drop
    # The belief, from the changes up to the time `learned`.
    gram: list[list[list[float]]]
    moment: list[list[float]]
    changes: NonNegativeInt
    learned: int
    health: dict[str, Any]
    forecast: dict[str, Any]


class Charging(ChargingTask):
    """For any chute. It starts from simulated furnaces, and learns from every change of matrix."""

    recipe = 2

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = own = ChargingSettings.model_validate(settings)
        self.timing, self._precisions = own.timing, own.wander.precisions(own.timing)
        self._prior = Prior(graphs["prior"], np.array(own.usual_profile), own.chute)
        self._belief = Belief(np.array(own.gram), np.array(own.moment), own.changes)
        self._carry(own, graphs, Recent(MATRIX, MAX_INTERVAL, _RECORDS))

    def objection(self, unit: Unit) -> str | None:
        bounds = self._bounds(BlastFurnace.of(unit))
        return bounds.message if isinstance(bounds, Withheld) else None

    def trained_policy(self, unit: BlastFurnace) -> LearningPolicy:
        assert unit.matrix_bounds
        known = self._prior, self._belief, self.settings.top, self._precisions
        return LearningPolicy(*known, unit.matrix_bounds, unit.step_limits, self._actor)

    def recalls(self, unit: Unit, events: Sequence[Event], at: int) -> list[Recall]:
        """Each change since training whose day is over, or that the next has cut short."""
        chute = self.settings.chute
        recorded = MatrixHistory.of(events, chute, None)
        history = recorded.lasting().after(self.settings.learned - DAY)
        since, found = history.since.tolist(), []
        for n in range(max(len(since) - _MAX_RECALLED, 1), len(since)):
            end = int(
                recorded.since[recorded.since > since[n]].min(initial=since[n] + AFTER * HOUR)
            )
            end -= MAX_DELAY
            if since[n] > self.settings.learned and since[n] < end <= at:
                own = range(max(n + 1 - MATRICES, 0), n + 1)
                matrices = [charged(since[m], chute.matrix_of(history.tables[m])) for m in own]
                found.append(Recall(end - (HOURS + 1) * HOUR, end // MINUTE * MINUTE, matrices))
        return found

    def summary(self, question: Question) -> dict[str, Any]:
        hours = hours_until(question.history(self.signals), self._normal, question.at, HOURS)
        matrices = MatrixHistory.of(question.events, self.settings.chute, None)
        parts = self._measured(hours, matrices)._asdict().items()
        return {"change": int(matrices.since[-1])} | {name: each.tolist() for name, each in parts}

    def _bounds(self, unit: BlastFurnace) -> Bounds | Withheld:
        own, now = self.settings.chute, unit.chute
        if (own.shape, own.materials, own.tonnes, own.geometry, own.rows, own.order) != (
            (now.shape, now.materials, now.tonnes, now.geometry, now.rows, now.order)
        ):
            return Withheld("no_model", _CHANGED_CHUTE)
        return unit.matrix_bounds or Withheld("no_model", NO_BOUNDS)

    def _charged(self, events: Sequence[Event], bounds: Bounds, at: int) -> MatrixHistory:
        return super()._charged(events, bounds, at).lasting()

    def _hours(self, history: History, known: int) -> Hours:
        hours = super()._hours(history, known)
        return hours._replace(levels=hours.levels - self.settings.usual_levels)

    def _rare_moves(self) -> Mapping[int, float]:
        return {DROP: self.settings.rare_rise, GAS_USE: self.settings.rare_fall}

    def _measured(self, hours: Hours, matrices: MatrixHistory) -> Measured:
        terms, since = self._prior.terms(matrices.tables[-MATRICES:]), matrices.since[-MATRICES:]
        return measured(hours, since, terms, self.settings.wander, self.timing)

    def _since_training(self, now: Situation, hours: Hours) -> dict[int, Measured]:
        """The changes by their times. The last may not have had its whole day yet."""
        summaries = (e.body for e in now.events if e.kind == SUMMARY and e.time <= now.known)
        seen = {
            each["change"]: Measured._make(np.array(each[name]) for name in Measured._fields)
            for each in summaries
        }
        changed = now.changed
        if changed > self.settings.learned and len(now.charged.since) > 1 and changed not in seen:
            seen[changed] = self._measured(hours, now.charged)
        return seen

    def _policy(self, now: Situation, hours: Hours) -> LearningPolicy:
        belief = self._belief.after([*self._since_training(now, hours).values()])
        return replace(self.trained_policy(now.unit), belief=belief)

    def _regrets(
        self, now: Situation, hours: Hours, policy: Policy, offsets: Floats
    ) -> list[Message]:
        assert isinstance(policy, LearningPolicy)
        if now.age > max(now.unit.step_limits.interval, DAY):
            return []
        if not (seen := self._since_training(now, hours).get(now.changed)):
            return []
        return trial.regrets(policy, now.charged.tables[-2:], offsets, seen, self._normal)

    def _barred(self, now: Situation) -> Floats:
        """The one before the present for a while, and for longer any that was gone back from."""
        span = max(NO_REPEAT, _BARRED_INTERVALS * now.unit.step_limits.interval)
        tables = now.charged.after(now.start - span).tables
        undone = tables[1:-1][charges_alike(tables[:-2], tables[2:])]
        return np.concatenate([super()._barred(now), undone])

    def _is_on_trial(self, now: Situation, options: Options) -> bool:
        assert isinstance(options, Prospects)
        last = now.charged.tables[-MATRICES:]
        is_new = now.age < AFTER * HOUR and not charges_alike(last[0], last[-1])
        return is_new and trial.is_trial(trial.evidence(options, 0))

    def _evidence(self, now: Situation, advice: Advice) -> dict[str, Any]:
        assert isinstance(advice.options, Prospects)
        evidence = trial.evidence(advice.options, advice.step)
        if advice.step:  # it may be charged until the advice expires
            is_trial, start = trial.is_trial(evidence) and not advice.going_back, now.expires
        else:
            is_trial, start = self._is_on_trial(now, advice.options), now.changed
        terms = trial.terms(start, self._rare_moves(), self._normal)
        return {"evidence": evidence, "trial": terms if is_trial and not self._holds else None}
