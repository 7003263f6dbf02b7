"""Hot-metal silicon in the next two cast periods, from the last six."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from tuyere_models.arrays import Floats, Ints, Times
from tuyere_models.gate import Gate
from tuyere_models.history import TOGETHER, History, read_history
from tuyere_models.plant import Unit
from tuyere_models.signals import KNOWN
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.times import DAY, MINUTE, duration, iso
from tuyere_models.windows import fill_from_past, step_lasts, step_means

DELAYS = 6  # of each input and of silicon itself, as in Wu et al., 2017
AHEAD = 2
_JUST_NOW = 15 * MINUTE


class SiliconWindow(BaseModel, frozen=True):
    period: int = Field(ge=MINUTE, le=DAY)
    gates: list[Gate] = Field(min_length=1)  # one an input, si first
    least_blast: float | None  # m³/min; below it the furnace is off blast

    @property
    def steps(self) -> int:
        return DELAYS + max(gate.fill for gate in self.gates)

    def means(self, history: History, at: Times) -> Floats:
        """Shape (at, signals + 1, steps). The periods end at `at`, wherever that falls.

        After the signals' means comes each period's last assay, which is fresher than its mean.
        """
        each = [step_means(history.get(g.signal), at, self.period, self.steps) for g in self.gates]
        return np.stack([*each, step_lasts(history.get("si"), at, self.period, self.steps)], axis=1)

    def objections(self, history: History, at: Times, means: Floats) -> dict[int, Withheld]:
        """The first reason, if there is one, not to answer for each row of `means`."""
        found: dict[int, Withheld] = {}
        if self.least_blast is not None:
            blast = history.get("blast_volume")
            lately = [
                step_means(blast, at, self.period, DELAYS),
                step_means(blast, at, _JUST_NOW, 1),
            ]
            within = duration(DELAYS * self.period)
            stop = Withheld("off_blast", f"blast_volume shows a stop within the last {within}.")
            stopped = (np.hstack(lately) < self.least_blast).any(axis=1)
            found = dict.fromkeys(np.flatnonzero(stopped).tolist(), stop)
        for column, gate in enumerate(self.gates):
            series = history.get(gate.signal)
            found = dict(gate.objections(series, at, means[:, column], self.period, DELAYS)) | found
        return found


class SiliconSettings(SiliconWindow, frozen=True):
    # What to add to the value for `low` and `high`: by the newest assay's age, then by step.
    interval: list[list[tuple[float, float]]]


@dataclass(frozen=True)
class Inputs:
    # Shape (rows, signals × DELAYS + 2): each signal's periods, oldest first, then the newest
    # assay and `age`.
    table: Floats
    age: Ints  # the periods since the newest that has an assay

    @property
    def last_si(self) -> Floats:
        return self.table[:, DELAYS - 1]


def graph_inputs(means: Floats) -> Inputs:
    filled, age = fill_from_past(means)
    delays = filled[:, :-1, -DELAYS:].reshape(len(means), (means.shape[1] - 1) * DELAYS)
    return Inputs(np.column_stack([delays, filled[:, -1, -1], age[:, 0, -1]]), age[:, 0, -1])


class Silicon(Task):
    name = "silicon"
    kind = "blast_furnace"
    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = SiliconSettings.model_validate(settings)
        self._graph = graphs["silicon"]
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
        means = self.settings.means(history, at)
        outcomes: dict[int, Outcome] = {**self.settings.objections(history, at, means)}
        if rows := [row for row in range(len(at)) if row not in outcomes]:
            inputs = graph_inputs(means[rows])
            values = self._graph(inputs.table)
            for row, *given in zip(rows, values, inputs.last_si, inputs.age, strict=True):
                outcomes[row] = self._result(int(at[row]), *given)
        return [outcomes[row] for row in range(len(at))]

    def _result(self, at: int, values: Floats, last: float, age: int) -> Outcome:
        least, most = KNOWN[self.kind]["si"].possible
        steps = []
        for ahead, (below, above) in enumerate(self.settings.interval[age]):
            value = float(values[ahead])
            if not least <= value <= most:
                return Withheld("model_fault", "The model gave an impossible si for this input.")
            change = round(value - last, 4)
            steps.append(
                {
                    "time": iso(at + (ahead + 1) * self.settings.period),
                    "value": round(value, 4),
                    "low": round(max(value + below, least), 4),
                    "high": round(value + above, 4),
                    "direction": "up" if change > 0 else "down" if change < 0 else "steady",
                }
            )
        return {"steps": steps}
