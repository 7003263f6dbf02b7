"""Each task's naive answer, its claims, and what settles them. They read the public results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tuyere.lifecycle.scorecard.predictions import predicted_heats
from tuyere.lifecycle.scorecard.scorer import Claim, Scorer, Target, histories, newest_mean, number
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import LIVE, SHADOW
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import HOUR, duration, time_of
from tuyere_models.data.events import SAME_EVENT_WITHIN
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE
from tuyere_models.data.history import History, Series, as_reported, without_delay
from tuyere_models.data.windows import step_means
from tuyere_models.plant.signals import GRADE
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Question
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks.health.grades import MILD
from tuyere_models.tasks.health.task import Health
from tuyere_models.tasks.silicon.task import HIT as SILICON_HIT
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS, heats_before
from tuyere_models.tasks.tap_temperature.task import HIT as TAP_HIT
from tuyere_models.tasks.tap_temperature.task import tap_temperatures

_STEPS_BACK = 12  # in which a naive answer looks for the last value


class _OfMeans(Scorer):
    """Its claims are about a signal's mean over a step."""

    def series(self, stored: Series) -> Series | None:
        return without_delay(stored)

    def settle(self, claims: Sequence[Claim], past: UnitHistory, ledger: Ledger) -> None:
        for history, own in histories(past, claims):
            alike = defaultdict(list)
            for claim in own:
                if claim.target.signal in history:
                    alike[claim.target.signal, claim.span].append(claim)
            for (signal, span), each in alike.items():
                due = np.array([claim.due for claim in each])
                means = step_means(self.series(history[signal]), due, span, 1)[:, 0]
                for claim, truth in zip(each, means.tolist(), strict=True):
                    claim.truth = truth


class SiliconScorer(_OfMeans):
    naive = "the mean of the newest period that had an assay"
    _TARGETS = (
        Target("si, next period", "si", SILICON_HIT),
        Target("si, second period", "si", SILICON_HIT),
    )

    def naive_answer(self, model: Model, question: Question, history: History) -> float:
        return newest_mean(history, "si", question.at, question.unit.cast_period, _STEPS_BACK)

    def claims(self, entry: Entry, naive: float | None) -> Iterator[Claim]:
        steps = entry.answer["result"]["steps"]
        period = time_of(steps[0]["time"]) - entry.at
        for target, step in zip(self._TARGETS, steps, strict=True):
            said = step["value"], step["low"], step["high"], number(naive)
            yield Claim(target, entry.at, time_of(step["time"]), *said, span=period)


class ForecastScorer(_OfMeans):
    naive = "no change from the last step"
    # The trade has no hit rate for these. Each is a move that an operator would begin to notice.
    _TOLERANCES = (
        ("top_pressure", 2.0),
        ("pressure_drop", 5.0),
        ("permeability", 1.0),
        ("eta_co", 1.0),
        ("top_temperature", 20.0),
    )

    def series(self, stored: Series) -> Series | None:
        return as_reported(stored)

    def naive_answer(self, model: Model, question: Question, history: History) -> dict[str, float]:
        step = model.manifest.settings["step"]
        reported = {name: as_reported(each) or each for name, each in history.items()}
        return {
            signal: newest_mean(reported, signal, question.at, step, _STEPS_BACK)
            for signal, _ in self._TOLERANCES
        }

    def claims(self, entry: Entry, naive: dict[str, float | None] | None) -> Iterator[Claim]:
        result = entry.answer["result"]
        step, steps = time_of(result["time"][0]) - entry.at, len(result["time"])
        for ahead in sorted({min(max(lead // step, 1), steps) for lead in (HOUR, 4 * HOUR)}):
            for signal, tolerance in self._TOLERANCES:
                if trend := result["signals"].get(signal):
                    target = Target(f"{signal} at {duration(ahead * step)}", signal, tolerance)
                    value, low, high = (trend[part][ahead - 1] for part in PARTS)
                    due, last = entry.at + ahead * step, number((naive or {}).get(signal))
                    yield Claim(target, entry.at, due, value, low, high, last, span=step)


class HealthScorer(Scorer):
    """Scored at the minutes for which the plant gave a `grade` of its own."""

    naive = "the plain rule on the same window"
    _GRADE = Target("grade", GRADE, 0, is_scale=False)
    _UPSET = Target("upset or not", GRADE, 0, is_scale=False)

    def naive_answer(self, model: Model, question: Question, history: History) -> int | None:
        assert isinstance(model.task, Health)
        return model.task.by_rule(history, question.at)

    def claims(self, entry: Entry, naive: int | None) -> Iterator[Claim]:
        grade, at = entry.answer["result"]["grade"], entry.at
        yield Claim(self._GRADE, at, at, grade, naive=number(naive))
        yield Claim(self._UPSET, at, at, _upset(grade), naive=_upset(number(naive)))

    def settle(self, claims: Sequence[Claim], past: UnitHistory, ledger: Ledger) -> None:
        for history, own in histories(past, claims):
            if GRADE in history:
                grades = history[GRADE].at(np.array([claim.due for claim in own])).round()
                for claim, grade in zip(own, grades.tolist(), strict=True):
                    claim.truth = _upset(grade) if claim.target == self._UPSET else grade


def _upset(grade: float) -> float:
    return grade if np.isnan(grade) else float(grade <= MILD)


class TapScorer(Scorer):
    """A heat is scored by its prediction alone, in each role."""

    naive = f"the mean of the {NAIVE_HEATS} heats before"
    _TARGET = Target(TAP_TEMPERATURE, TAP_TEMPERATURE, TAP_HIT)

    def naive_answer(self, model: Model, question: Question, history: History) -> float | None:
        _, before = heats_before(question.events, question.given.get(HEAT, ""), question.at)
        heats = [question.events[n] for n in before[-NAIVE_HEATS:]]
        measured = tap_temperatures(heats, question.unit)
        return None if np.isnan(measured).all() else float(np.nanmean(measured))

    def claims(self, entry: Entry, naive: float | None) -> Iterator[Claim]:
        value, low, high = (entry.answer["result"][part] for part in PARTS)
        about: dict[str, Any] = {"subject": entry.subject, "order": entry.order}
        said = value, low, high, number(naive)
        yield Claim(self._TARGET, entry.at, entry.at, *said, **about, version=entry.version)

    def settle(self, claims: Sequence[Claim], past: UnitHistory, ledger: Ledger) -> None:
        start = min(claim.at for claim in claims) - SAME_EVENT_WITHIN
        end = max(claim.at for claim in claims) + SAME_EVENT_WITHIN
        heats = {
            (entry.subject, entry.at, entry.order, entry.version): heat
            for role in (LIVE, SHADOW)
            for heat in predicted_heats(past, ledger, role, start, end)
            if (entry := heat.prediction)
        }
        for claim in claims:
            if heat := heats.get((claim.subject, claim.at, claim.order, claim.version)):
                claim.due, claim.truth = heat.times[-1], heat.temperature


_SCORERS = {
    "health": HealthScorer(),
    "forecast": ForecastScorer(),
    "silicon": SiliconScorer(),
    "tap-temperature": TapScorer(),
}


def scorer_of(task: str) -> Scorer:
    return _SCORERS.get(task) or Scorer()


def basis(model: Model, question: Question) -> dict[str, Any]:
    return scorer_of(model.manifest.task).basis(model, question)
