"""The health task: from samples to a grade, its probabilities and its reasons."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from tuyere_models.arrays import Floats, Ints, Mask, Times
from tuyere_models.history import TOGETHER, History, read_history
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.tasks.health import gate, rule
from tuyere_models.tasks.health.departures import (
    WINDOW,
    block_levels,
    departures,
    recentred,
    trends,
)
from tuyere_models.tasks.health.features import Inputs, graph_inputs
from tuyere_models.tasks.health.gate import Flaw, Screened
from tuyere_models.tasks.health.grades import LABELS, MILD, OFF_BLAST, POOR, UNKNOWN
from tuyere_models.tasks.health.normal import SIGNALS, Normal
from tuyere_models.tasks.health.reasons import FLAWS, ignored, reasons
from tuyere_models.times import MINUTE

RULE = "rule"
LEAST_MINUTES = 10
# Minutes read before the window, only to tell a gap at its start from a history that is short.
_LEAD = 30
SPAN = WINDOW + _LEAD
_CODES = {Flaw.FROZEN: "frozen", Flaw.UNFAMILIAR: "unfamiliar", Flaw.CONTRADICTED: "bad_data"}


class HealthSettings(BaseModel, frozen=True):
    method: Literal["tcn", "cnn", "lstm", "elm", "rule"]
    normal: Normal


@dataclass(frozen=True)
class Windows:
    """What every method is given. Each array's first axis is the rows."""

    normal: Normal
    screened: Screened
    departures: Floats
    levels: Floats
    eased: Ints  # shape (rows, 4), by the rule
    whole: Mask  # long enough, and full enough, for a network
    ruled: Ints  # the rule's grade, or UNKNOWN where the answer is withheld
    off_blast: Mask

    @classmethod
    def of(cls, means: Floats, normal: Normal) -> Self:
        """From minute means of shape (rows, SIGNALS, SPAN)."""
        screened = gate.screen(means[..., _LEAD:], normal)
        away = departures(screened.values, normal)
        away = recentred(away) if normal.drifts else away
        levels = block_levels(away)
        eased = rule.eased(away, normal.temperament)
        steady = rule.steady_grades(trends(levels), normal)
        ruled = rule.combined(rule.upset_grades(eased), screened.off_blast, steady[:, None])[:, -1]

        usable = ~np.isnan(screened.values[:, gate.DROP])
        first = (~np.isnan(means[:, gate.DROP])).argmax(axis=1)
        off_blast, calm = screened.off_blast[:, -1], ruled > MILD
        # A meter may sit upstream of the snort valve, so in an upset it need not agree.
        metered = screened.values[:, gate.METER, -1] / normal.levels.get("blast_volume", np.nan)
        unexplained = screened.pressures_down[:, -1] & calm & ~(metered < 3 * gate.DOWN)
        answered = usable[:, -1] & (usable.sum(axis=1) >= LEAST_MINUTES) & ~unexplained
        ruled = np.where(answered, np.where(off_blast & calm, OFF_BLAST, ruled), UNKNOWN)
        whole = (first < _LEAD + normal.period) & (usable.mean(axis=1) >= 0.5)
        return cls(normal, screened, away, levels, eased[..., -1].T, whole, ruled, off_blast)

    @property
    def for_network(self) -> Mask:
        """Off blast is for blast and pressures to decide, whatever the method."""
        return self.whole & (self.ruled > UNKNOWN) & ~self.off_blast

    def inputs(self) -> Inputs:
        """Of the rows `for_network`."""
        rows = self.for_network
        given = self.departures[rows], self.levels[rows], self.eased[rows].T
        return graph_inputs(*given, self.normal.temperament)

    def probabilities(self, graph: Graph | None) -> Floats:
        """Shape (rows, 9). The rule is sure of its grade, and a withheld row is all zero."""
        found = np.eye(len(LABELS) + 1)[self.ruled, 1:]
        if graph and self.for_network.any():
            found[self.for_network] = on_blast(graph(*self.inputs()))
        return found


def on_blast(probabilities: Floats) -> Floats:
    """A furnace that only looks stopped to a network is running poorly."""
    probabilities[:, POOR - 1] += probabilities[:, OFF_BLAST - 1]
    probabilities[:, OFF_BLAST - 1] = 0
    return probabilities


def grades_of(probabilities: Floats) -> Ints:
    """First whether there is an upset, then which grade: doubt over its severity cannot hide it."""
    upsets, others = probabilities[:, :MILD], probabilities[:, MILD:]
    grades = np.where(upsets.sum(axis=1) > 0.5, upsets.argmax(axis=1), MILD + others.argmax(axis=1))
    return np.where(probabilities.any(axis=1), grades + 1, UNKNOWN)


class Health(Task):
    name = "health"
    kind = "blast_furnace"
    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = HealthSettings.model_validate(settings)
        self._graph = None if self.settings.method == RULE else graphs["health"]
        self.needs = Needs(history=SPAN * MINUTE + TOGETHER)

    def answer(self, question: Question) -> Outcome:
        history = read_history(question.samples, question.unit)
        return self.answer_each(history, np.array([question.at]))[0]

    def answer_each(self, history: History, at: Times) -> list[Outcome]:
        minutes = at[:, None] - MINUTE * np.arange(SPAN - 1, -1, -1)
        means = gate.minute_means(history, minutes.ravel()).reshape(-1, *minutes.shape)
        windows = Windows.of(means.swapaxes(0, 1), self.settings.normal)
        probabilities = windows.probabilities(self._graph)
        return [
            self._result(windows, row, grade, probabilities[row])
            if grade != UNKNOWN
            else _withheld(windows, row, history, at[[row]])
            for row, grade in enumerate(grades_of(probabilities).tolist())
        ]

    def _result(self, windows: Windows, row: int, grade: int, probabilities: Floats) -> Outcome:
        normal, one = self.settings.normal, slice(row, row + 1)
        lately = trends(windows.levels[one])
        bad = ignored(windows.screened.flaws[row, :, -1], normal)
        said = [*reasons(grade, windows.departures[one], lately, normal), *bad.values()]
        if self._graph and not windows.whole[row]:
            good = int((~np.isnan(windows.screened.values[row, gate.DROP])).sum())
            said.append(f"Graded by the rule: only {good} of the last {WINDOW} min have good data.")
        return {
            "grade": grade,
            "label": LABELS[grade],
            "probabilities": dict(
                zip(map(str, LABELS), probabilities.round(4).tolist(), strict=True)
            ),
            "reasons": said,
            "method": self.settings.method if windows.whole[row] else RULE,
            "ignored": list(bad),
        }


def _withheld(windows: Windows, row: int, history: History, at: Times) -> Withheld:
    normal, flaws = windows.normal, windows.screened.flaws[row, :, -1]
    usable = ~np.isnan(windows.screened.values[row, gate.DROP])
    if usable[-1] and usable.sum() < LEAST_MINUTES:
        few = f"pressure_drop has {usable.sum()} good minutes, and a grade needs {LEAST_MINUTES}."
        return Withheld("short_history", few)
    if usable[-1]:
        doubt = "The pressures are down, but blast_volume does not confirm a stop."
        return Withheld("unconfirmed_stop", doubt)
    # The sensor at fault is named, and not the pressure drop that was worked out from it.
    gates = {each.signal: each for each in normal.gates}
    pressures = (gate.BLAST_PRESSURE, gate.TOP_PRESSURE, gate.DROP)
    signal = next(n for n in pressures if flaws[n] and SIGNALS[n] in gates)
    name, flaw = SIGNALS[signal], Flaw(flaws[signal])
    if flaw != Flaw.SILENT:
        return Withheld(_CODES[flaw], f"{name} {FLAWS[flaw]}; check its sensor and its unit.")
    nothing = np.full((1, 1), np.nan)
    series = gate.series_of(history, name)
    return next(gates[name].objections(series, at, nothing, MINUTE, 1))[1]
