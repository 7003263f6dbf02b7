"""The health task: from samples to a grade, its probabilities and its reasons."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from tuyere_models.arrays import Floats, Ints, Mask, Times
from tuyere_models.history import TOGETHER, History, read_history
from tuyere_models.signals import DERIVED
from tuyere_models.stitching import stitched
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.tasks.health import gate, rule
from tuyere_models.tasks.health.departures import (
    WINDOW,
    Trends,
    block_levels,
    departures,
    recentred,
    trends,
)
from tuyere_models.tasks.health.features import Inputs, graph_inputs
from tuyere_models.tasks.health.gate import Flaw, Screened
from tuyere_models.tasks.health.grades import LABELS, MILD, OFF_BLAST, POOR, UNKNOWN
from tuyere_models.tasks.health.normal import SIGNALS, Normal
from tuyere_models.tasks.health.reasons import FLAWS, Reasons, ignored
from tuyere_models.times import MINUTE

RULE = "rule"
LEAST_MINUTES = 10
# Minutes read before the window, only to tell a gap at its start from a history that is short.
_LEAD = 30
SPAN = WINDOW + _LEAD
_READ = frozenset({*SIGNALS, *DERIVED["eta_co"]})
_SURE = np.eye(len(LABELS) + 1)[:, 1:]  # each grade's probabilities, after those of UNKNOWN
_GRADES = [str(grade) for grade in LABELS]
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
    burden: rule.Burden
    levels: Floats
    trends: Trends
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
        burden, levels = rule.Burden.of(away, normal.temperament), block_levels(away)
        eased, lately = rule.eased(away, burden, normal.temperament), trends(levels)
        steady = rule.steady_grades(lately, normal)
        ruled = rule.combined(rule.upset_grades(eased), screened.off_blast, steady[:, None])[:, -1]

        usable = ~np.isnan(screened.values[:, gate.DROP])
        first = (~np.isnan(means[:, gate.DROP])).argmax(axis=1)
        off_blast, calm = screened.off_blast[:, -1], ruled > MILD
        # A meter may sit upstream of the snort valve, so in an upset it need not agree.
        metered = screened.values[:, gate.METER, -1] / normal.levels.get("blast_volume", np.nan)
        unexplained = screened.pressures_down[:, -1] & calm & ~(metered < 3 * gate.DOWN)
        good = usable.sum(axis=1)
        answered = usable[:, -1] & (good >= LEAST_MINUTES) & ~unexplained
        ruled = np.where(answered, np.where(off_blast & calm, OFF_BLAST, ruled), UNKNOWN)
        whole = (first < _LEAD + normal.period) & (good >= WINDOW / 2)
        found = away, burden, levels, lately, eased[..., -1].T
        return cls(normal, screened, *found, whole, ruled, off_blast)

    @property
    def for_network(self) -> Mask:
        """Off blast is for blast and pressures to decide, whatever the method."""
        return self.whole & (self.ruled > UNKNOWN) & ~self.off_blast

    def inputs(self) -> Inputs:
        """Of the rows `for_network`."""
        given = self.departures, self.burden, self.levels, self.eased.T, self.normal.temperament
        every, rows = graph_inputs(*given), self.for_network
        return every if np.count_nonzero(~rows) == 0 else Inputs(*(each[rows] for each in every))

    def probabilities(self, graph: Graph | None) -> Floats:
        """Shape (rows, 9). The rule is sure of its grade, and a withheld row is all zero."""
        found, rows = _SURE[self.ruled], self.for_network
        if graph and np.count_nonzero(rows):
            found[rows] = on_blast(graph(*self.inputs()))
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
    is_quick = True

    def __init__(
        self, settings: Mapping[str, Any], graphs: Mapping[str, Graph], guarded: bool = True
    ) -> None:
        self.settings, self._guarded = HealthSettings.model_validate(settings), guarded
        self._graph = None if self.settings.method == RULE else graphs["health"]
        self.needs = Needs(history=SPAN * MINUTE + TOGETHER)

    def answer(self, question: Question) -> Outcome:
        history = read_history(question.samples, question.unit, _READ)
        return self.answer_each(history, np.array([question.at]))[0]

    def answer_all(self, questions: Sequence[Question]) -> list[Outcome]:
        unit, alike = questions[0].unit, defaultdict(list)
        signals = [unit.named_signals[name] for name in _READ & unit.named_signals.keys()]
        if len(questions) == 1 or any(signal.on_change for signal in signals):
            return super().answer_all(questions)
        for number, question in enumerate(questions):
            alike[frozenset(question.samples)].append(number)
        outcomes: dict[int, Outcome] = {}
        for numbers in alike.values():
            at = np.array([questions[n].at for n in numbers])
            samples, at = stitched([questions[n].samples for n in numbers], at)
            outcomes |= zip(
                numbers, self.answer_each(read_history(samples, unit, _READ), at), strict=True
            )
        return [outcomes[number] for number in range(len(questions))]

    def by_rule(self, history: History, at: int) -> int | None:
        """The naive grade."""
        means = gate.window_means(history, np.array([at]), SPAN)
        return int(Windows.of(means, self.settings.normal).ruled[0]) or None

    def answer_each(self, history: History, at: Times) -> list[Outcome]:
        normal = self.settings.normal
        windows = Windows.of(gate.window_means(history, at, SPAN), normal)
        probabilities = windows.probabilities(self._graph)
        reasons = Reasons(windows.departures, windows.burden, windows.trends, normal)
        shown, flaws = probabilities.round(4).tolist(), windows.screened.flaws[..., -1].tolist()
        outcomes: list[Outcome] = []
        for row, grade in enumerate(grades_of(probabilities).tolist()):
            if grade == UNKNOWN:
                outcomes.append(_withheld(windows, row, history, at[[row]]))
                continue
            bad, is_whole = ignored(flaws[row], normal), windows.whole[row]
            said = [*reasons.of(row, grade), *bad.values()]
            if self._graph and not is_whole:
                good = np.count_nonzero(~np.isnan(windows.screened.values[row, gate.DROP]))
                said.append(
                    f"Graded by the rule: only {good} of the last {WINDOW} min have good data."
                )
            result = {
                "grade": grade,
                "label": LABELS[grade],
                "probabilities": dict(zip(_GRADES, shown[row], strict=True)),
                "reasons": said,
                "method": self.settings.method if is_whole else RULE,
                "ignored": list(bad),
            }
            outcomes.append(result)
        return outcomes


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
