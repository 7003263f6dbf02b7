"""The heat-level answer: the hearth's state and course, what is on its way, and advice on coal.

The forecast is as of the question. Advice is worked out from the data up to the last whole hour,
so it is the same on every worker until the next. Each request only checks that it still stands.
"""

import hashlib
import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import HOUR, MINUTE, duration, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import SAME_SCAN, History, with_parts
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Questions, Task
from tuyere_models.tasks.heat_level import coal, guards
from tuyere_models.tasks.heat_level.advice import CHILLED, Choice, flame_of, unstated
from tuyere_models.tasks.heat_level.balance import COAL, MEASUREMENTS, PER_KG, Gain
from tuyere_models.tasks.heat_level.course import DECIMALS, Course, HeatModel
from tuyere_models.tasks.heat_level.drift import PAST, SHOWN
from tuyere_models.tasks.heat_level.readings import known_readings
from tuyere_models.tasks.silicon.chances import chance_below
from tuyere_models.tasks.silicon.task import check_cast_period

STEP = HOUR  # between answers in the ledger, and from one advice to the next
MAX_DELAY = 5 * MINUTE  # a sample may arrive this late without changing the advice
_STEADY = 2.5  # kg of coke per tonne: a smaller move over the hours shown is called steady
_STATES = ("cold", "hot", "normal")  # the first that a measurement shows is the hearth's

_Band: TypeAlias = tuple[float, float]
_Reading: TypeAlias = tuple[guards.Checked, Course]


class HeatLevelSettings(HeatModel, frozen=True):
    wait: int  # from the end of the data that advice uses until it is issued


class HeatLevel(Task):
    name = "heat-level"
    kind = "blast_furnace"
    recipe = 1
    position = 5

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = own = HeatLevelSettings.model_validate(settings)
        self.signals = with_parts(gate.signal for gate in own.gates)
        self.needs = Needs(history=PAST * HOUR + STEP + own.wait + 2 * SAME_SCAN)

    def objection(self, unit: Unit) -> str | None:
        return check_cast_period(self.settings.period, unit)

    def answer(self, question: Question) -> Outcome:
        history, at = question.history(self.signals), np.array([question.at])
        return self.answer_each(history, at, question.unit)[0]

    def unguarded(self, question: Question) -> Outcome:
        own = self.settings
        hours = own.hours(question.history(self.signals), question.at)
        if not hours.counts.any():
            return Withheld.of(
                "stale",
                "{} has no sample in the last {}.",
                Name(own.measurements[0]),
                duration(PAST * HOUR),
            )
        course = Course.of(own, hours, own.gains(BlastFurnace.of(question.unit)))
        return {name: course.estimates(name) for name in own.measurements}

    def answer_times(self, questions: Questions) -> list[Outcome]:
        return self.answer_each(questions.history(self.signals), questions.at, questions.unit)

    def answer_each(self, history: History, at: Times, unit: Unit) -> list[Outcome]:
        furnace = BlastFurnace.of(unit)
        gains = self.settings.gains(furnace)
        return [_Asking(self.settings, furnace, gains, history).answer(t) for t in at.tolist()]


class _Asking:
    """One question."""

    def __init__(
        self, model: HeatLevelSettings, unit: BlastFurnace, gains: dict[str, Gain], history: History
    ) -> None:
        self.model, self.unit, self.gains, self.history = model, unit, gains, history
        self.targets: dict[str, _Band] = {name: band for name, band in unit.targets if band}

    def answer(self, at: int) -> Outcome:
        if isinstance(reading := self._read(at), Withheld):
            return reading
        checked, course = reading
        bands = self._bands(checked)
        signals = {name: self._signal(course, name, band, at) for name, band in bands.items()}
        # A band that the plant has stated counts before one from training.
        judged = {n: b for n, b in reversed(bands.items()) if n in self.targets}
        judged = judged or dict(reversed(bands.items()))
        state, by = _state({name: course.now(name) for name in judged}, judged)
        last = {name: signals[name]["value"][-1] for name in judged}
        advice, flame = self._standing(reading, at), flame_of(course, self.unit)
        return {
            "state": state,
            "heading": _heading(course, by, state),
            "expected_state": _state(last, judged)[0],
            "judged_by": by,
            "chill": guards.is_chilled(course, bands),
            "time": _times(at),
            "span_minutes": self.model.period // MINUTE,
            "signals": signals,
            "withheld": {name: dict(vars(why)) for name, why in checked.faults.items()},
            "on_its_way": course.on_its_way(list(bands)),
            "flame_temperature": flame and round(flame.temperature),
            "advice": None if isinstance(advice, Withheld) else advice,
            "no_advice": dict(vars(advice)) if isinstance(advice, Withheld) else None,
            "warnings": checked.notes,
        }

    def _read(self, at: int) -> _Reading | Withheld:
        checked = guards.check(self.model, self.history, at)
        if isinstance(checked, Withheld):
            return checked
        return checked, Course.of(self.model, checked.hours, self.gains)

    def _bands(self, checked: guards.Checked) -> dict[str, _Band]:
        """Of the measurements that can be forecast."""
        bands = self.model.bands | self.targets
        return {name: bands[name] for name in self.model.measurements if name not in checked.faults}

    def _signal(self, course: Course, name: str, band: _Band, at: int) -> dict[str, Any]:
        estimates = course.estimates(name)
        steps = [
            dict(zip(PARTS, each, strict=True)) for each in zip(*estimates.values(), strict=True)
        ]
        time, value = known_readings(self.history[name], at, PAST * HOUR)
        period = (at - time) // self.model.period
        source = "plant" if name in self.targets else "training"
        return {
            "last": round(float(value[period == period[-1]].mean()), DECIMALS[name]),
            "now": round(course.now(name), DECIMALS[name]),
            "band": {"low": band[0], "high": band[1], "source": source},
            **estimates,
            "p_low": [round(chance_below(band[0], step), 4) for step in steps],
            "p_high": [round(1 - chance_below(band[1], step), 4) for step in steps],
        }

    def _standing(self, now: _Reading, at: int) -> Outcome:
        """The advice of this hour, unless something has since overtaken it."""
        if refusal := unstated(self.unit, self.model):
            return refusal
        if isinstance(choice := self._choice(now, at), Withheld):
            return choice
        if refusal := guards.unwatched(self.model, self.history, at):
            return refusal
        issued = at // STEP * STEP
        known = issued - self.model.wait
        due = Message("New advice is due at {}.", iso(issued + STEP))
        then = now if known == at else self._read(known)
        made = then if isinstance(then, Withheld) else self._choice(then, known)
        if isinstance(made, Withheld):
            return made.adding(
                Message(
                    "That was the state when this advice was due. New advice is due at {}.",
                    iso(issued + STEP),
                )
            )
        if not coal.is_same(choice.present, made.present, choice.coal.step):
            changed = Message(
                "The coal rate has just been changed, to {} t/h.", f"{choice.present:g}"
            )
            return Withheld("coal_changed", changed).adding(due)
        if isinstance(chosen := made.made(), Withheld):
            return chosen
        rate, reasons = chosen
        if choice.is_chilled and rate != made.present and not made.is_chilled:
            return Withheld("chill", CHILLED)
        change = rate - made.present
        if (conflict := choice.conflict(change)) and not made.conflict(change):
            return Withheld("conflict", conflict).adding(due)
        if rate > made.present + choice.flame_room + choice.coal.step / 2:
            return Withheld.of("flame", "The flame has cooled since this advice was due.").adding(
                due
            )
        return _advice(made, rate, reasons, known, issued)

    def _choice(self, reading: _Reading, at: int) -> Choice | Withheld:
        (checked, course), unit, history = reading, self.unit, self.history
        bands = self._bands(checked)
        targets = {name: band for name, band in bands.items() if name in self.targets}
        refusal = guards.objection(self.model, checked)
        if not (refusal or targets):
            refusal = next(why for name, why in checked.faults.items() if name in self.targets)
        if refusal := refusal or guards.stale(self.model, checked.hours, [*targets], history, at):
            return refusal
        present, flame = coal.rate_at(history.get(COAL), at), flame_of(course, unit)
        if not flame or math.isnan(present):
            return Withheld.of("no_coal_rate", "The present coal rate is not known.")
        if refusal := guards.coal_cut(self.model, present):
            return refusal
        assert unit.coal
        chilled = guards.is_chilled(course, bands)
        return Choice(course, unit, unit.coal, bands, targets, round(present, 2), flame, chilled)


def _advice(
    choice: Choice, rate: float, reasons: list[Message], known: int, issued: int
) -> dict[str, Any]:
    course, change = choice.course, round(rate - choice.present, 4) + 0.0
    names = [
        n
        for n, row in zip(course.model.measurements, course.hours.counts, strict=True)
        if row.any()
    ]
    digest = hashlib.blake2b(f"{choice.present} {rate}".encode(), digest_size=4).hexdigest()
    full = dict(zip(MEASUREMENTS, course.gains[COAL].full.tolist(), strict=True))
    low, high = choice.coal.limits
    return {
        "id": f"{iso(issued)[:16].replace('-', '').replace(':', '')}-{digest}",
        "issued": iso(issued),
        "expires": iso(issued + STEP),
        "action": "adjust" if change else "hold",
        "present": choice.present,
        "coal_rate": rate,
        "change": change,
        "expected": {
            "time": _times(known),
            "without": {name: course.estimates(name) for name in names},
            "with": {name: course.estimates(name, change) for name in names},
            "effect": {name: round(change * full[name], DECIMALS[name]) + 0.0 for name in names},
            "flame_temperature": round(choice.flame.after(change)),
        },
        "limits": {"low": low, "high": high, "step": choice.coal.step},
        "gain": {name: round(full[name], DECIMALS[name] + 1) for name in names},
        "basis": course.gains[COAL].basis,
        "reasons": reasons,
    }


def _times(at: int) -> list[str]:
    return [iso(at + hour * HOUR) for hour in range(1, SHOWN + 1)]


def _heading(course: Course, name: str, state: str) -> str:
    """A cold or hot hearth is said to recover only if something is on its way to make it."""
    move, coming = course.forecast(name)[-1] - course.now(name), course.coming[course.row(name), -1]
    if state != "normal":
        move = min(move, max(coming, 0)) if state == "cold" else max(move, min(coming, 0))
    steady = _STEADY * PER_KG[MEASUREMENTS.index(name)]
    return "warming" if move > steady else "cooling" if move < -steady else "steady"


def _state(levels: Mapping[str, float], bands: Mapping[str, _Band]) -> tuple[str, str]:
    """The hearth's state, and the measurement that shows it."""
    states = {
        name: "cold" if levels[name] < low else "hot" if levels[name] > high else "normal"
        for name, (low, high) in bands.items()
    }
    name = min(states, key=lambda each: _STATES.index(states[each]))
    return states[name], name
