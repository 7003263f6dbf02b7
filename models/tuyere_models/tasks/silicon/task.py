"""The silicon answer: each step's value, interval and direction, and what moved it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tuyere_models.arrays import Floats, Times
from tuyere_models.contributions import parts, paths
from tuyere_models.history import TOGETHER, History, read_history
from tuyere_models.plant import Unit
from tuyere_models.signals import KNOWN
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.tasks.silicon.features import (
    SI_COLUMNS,
    delays,
    departures,
    roughness,
    steadied,
)
from tuyere_models.tasks.silicon.window import Periods, SiliconWindow
from tuyere_models.times import duration, iso

AHEAD = 2
HIT = 0.1  # % Si: the error within which the trade counts a prediction as right
# Every graph gives the change from the last Si. The trees have a graph for each step.
NETWORK, LATE, TREES = "silicon", "late", ("trees-1", "trees-2")


class Predictor(SiliconWindow, frozen=True):
    # The least and greatest of the other signals' departures. None for the published network,
    # which reads plain delays.
    limits: tuple[list[float], list[float]] | None
    trees: float = 0.0  # their weight in the blend; the network's outputs carry its own
    usual_age: int  # of the newest assay, in periods; past it the laboratory is late

    def table(self, periods: Periods) -> Floats:
        if self.limits is None:
            return delays(periods)
        table = departures(self.sound(periods))
        table[:, SI_COLUMNS:] = table[:, SI_COLUMNS:].clip(*self.limits)
        return table

    def changes(self, periods: Periods, graphs: Mapping[str, Graph]) -> Floats:
        """Shape (rows, AHEAD)."""
        table = self.table(periods)
        changes: Floats = graphs[NETWORK](table)
        if self.trees:
            each = [graphs[name](table.astype(np.float32)).ravel() for name in TREES]
            changes = changes + self.trees * np.column_stack(each)
        if LATE in graphs and (late := periods.age > self.usual_age).any():
            changes[late] = graphs[LATE](table[late])
        return changes


class SiliconSettings(Predictor, frozen=True):
    usual: list[float]  # each signal's median in training, against which contributions are counted
    usual_roughness: float
    widening: float  # of the interval, for the square root of the periods that an assay is late
    interval: list[tuple[float, float]]  # what to add for each step's bounds, in `scale`s

    def scale(self, periods: Periods) -> Floats:
        late = (periods.age - self.usual_age).clip(min=0)
        widened: Floats = 1 + self.widening * np.sqrt(late)
        return roughness(periods, self.usual_roughness) * widened


class Silicon(Task):
    name = "silicon"
    kind = "blast_furnace"
    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = SiliconSettings.model_validate(settings)
        self._graphs = graphs
        self._signals = [gate.signal for gate in self.settings.gates]
        self._cases = np.insert(paths(len(self._signals) - 1), 0, True, axis=1)
        # Twice, for a signal derived from one that is itself derived.
        self.needs = Needs(history=self.settings.steps * self.settings.period + 2 * TOGETHER)

    def objection(self, unit: Unit) -> str | None:
        if unit.cast_period == self.settings.period:
            return None
        trained, own = duration(self.settings.period), duration(unit.cast_period)
        return f"the bundle was trained on a cast_period of {trained}, and the unit's is {own}"

    def answer(self, question: Question) -> Outcome:
        history = read_history(question.samples, question.unit)
        return self.answer_each(history, np.array([question.at]))[0]

    def answer_each(self, history: History, at: Times) -> list[Outcome]:
        periods = self.settings.periods(history, at)
        unfit = self.settings.objections(history, at, periods)
        return [
            unfit.get(row) or self._result(time, periods[np.array([row])])
            for row, time in enumerate(at.tolist())
        ]

    def _result(self, at: int, periods: Periods) -> Outcome:
        settings, (least, most) = self.settings, KNOWN[self.kind]["si"].possible
        cases = steadied(settings.sound(periods), self._cases, np.array(settings.usual))
        changes = settings.changes(cases, self._graphs)
        # Silicon's own part is the change that is left when all else has stood at its usual value.
        shares = np.vstack([changes[0], parts(changes)]).round(4) + 0.0
        last, scale = periods.last_si.item(), settings.scale(periods).item()
        steps = []
        for ahead, (below, above) in enumerate(settings.interval):
            change = float(changes[-1, ahead])
            value, moved = last + change, round(change, 4)
            if not least <= value <= most:
                return Withheld("model_fault", "The model gave an impossible si for this input.")
            contributions = zip(self._signals, shares[:, ahead].tolist(), strict=True)
            steps.append(
                {
                    "time": iso(at + (ahead + 1) * settings.period),
                    "value": round(value, 4),
                    "low": round(max(value + scale * below, least), 4),
                    "high": round(value + scale * above, 4),
                    "direction": "up" if moved > 0 else "down" if moved < 0 else "steady",
                    "contributions": dict(contributions),
                }
            )
        return {"last": round(last, 4), "steps": steps}
