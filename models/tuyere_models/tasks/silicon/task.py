"""The silicon answer: each step's value, interval, chances and direction, and what moved it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.times import duration, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.doubts import RISING
from tuyere_models.data.history import SAME_SCAN, History, with_parts
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.contributions import parts, paths
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Questions, Task
from tuyere_models.tasks.silicon import guards, window
from tuyere_models.tasks.silicon.chances import with_chances
from tuyere_models.tasks.silicon.window import DELAYS, SI_COLUMNS, SIGNAL_COLUMNS, Periods

AHEAD = 2
HIT = 0.1  # % Si: the error within which the trade counts a prediction as right
# Every graph gives the change from the last Si, or of its logarithm. Each step has its own trees.
NETWORK, LATE, TREES = "silicon", "late", ("trees-1", "trees-2")
# In Si's usual moves between periods: the most that lost inputs may be able to move the answer.
MAX_UNCERTAINTY = 1 / 3
# Likewise: an unusual reading that adds less than this to the answer is not worth a sentence.
MIN_CONTRIBUTION = 0.2
# A logarithmic model's errors grow with these powers of Si's roughness and of the predicted Si.
# They were chosen on rolling folds of two real and two simulated furnaces.
ROUGHNESS_POWER, LEVEL_POWER = 0.75, 0.5


class Predictor(window.SiliconWindow, frozen=True):
    """Runs the graphs on cast periods."""

    # The least and greatest of the other signals' departures. None for the published network,
    # which reads plain delays.
    limits: tuple[list[float], list[float]] | None
    trees: float = 0.0  # their weight in the blend; the network's outputs carry its own
    usual_age: int  # of the newest assay, in periods; past it the laboratory is late
    # Whether the graphs work on the logarithm of Si. A hot hearth swings far more than a cold one,
    # and on the plain scale its swings set the weights.
    logarithmic: bool = False

    def table(self, periods: Periods) -> Floats:
        if self.limits is None:
            return periods.delays()
        sound = self.without_outliers(periods)
        table = (sound.with_log_si() if self.logarithmic else sound).departures()
        table[:, SI_COLUMNS:] = table[:, SI_COLUMNS:].clip(*self.limits)
        return table

    def changes(self, periods: Periods, graphs: Mapping[str, Graph]) -> Floats:
        """Shape (rows, AHEAD)."""
        return self.as_changes(self._outputs(self.table(periods), periods.age, graphs), periods)

    def as_changes(self, outputs: Floats, periods: Periods) -> Floats:
        """The graphs' outputs, as changes from the last Si in % Si."""
        return periods.last_si[:, None] * np.expm1(outputs) if self.logarithmic else outputs

    def as_outputs(self, si: Floats, periods: Periods) -> Floats:
        """What the graphs have to give, to predict that Si."""
        last = periods.last_si[:, None]
        return window.log_si(si) - window.log_si(last) if self.logarithmic else si - last

    def _outputs(self, table: Floats, age: Ints, graphs: Mapping[str, Graph]) -> Floats:
        changes: Floats = graphs[NETWORK](table)
        if self.trees:
            each = [graphs[name](table.astype(np.float32)).ravel() for name in TREES]
            changes = changes + self.trees * np.column_stack(each)
        if LATE in graphs and (late := age > self.usual_age).any():
            changes[late] = graphs[LATE](table[late])
        return changes


class SiliconSettings(Predictor, frozen=True):
    """Adds what the intervals and contributions need."""

    usual: list[float]  # each signal's median in training, against which contributions are counted
    usual_roughness: float
    widening: float  # of the interval, for the square root of the periods that an assay is late
    interval: list[tuple[float, float]]  # what to add for each step's bounds, in `scale`s
    # The low and high Si of training, for a plant that states no band. Early bundles have none.
    band: tuple[float, float] | None = None

    def scale(self, periods: Periods, changes: Floats) -> Floats:
        """Shape (rows, AHEAD): the size of error to expect of those changes, up to a factor."""
        late = (periods.age - self.usual_age).clip(min=0)
        size = periods.roughness(self.usual_roughness)[:, None] * np.ones(AHEAD)
        if self.logarithmic:
            level = (periods.last_si[:, None] + changes).clip(min=window.MIN_SI) / max(
                self.usual[0], window.MIN_SI
            )
            rough = (size / self.usual_roughness) ** ROUGHNESS_POWER
            size = self.usual_roughness * rough * level**LEVEL_POWER
        return np.asarray(size * (1 + self.widening * np.sqrt(late))[:, None])

    def uncertainty(self, periods: Periods, signal: int, graphs: Mapping[str, Graph]) -> Floats:
        """Shape (AHEAD,), in % Si: how far an unknown signal could move the one row's answer.

        Each of its columns is tried at both ends of its range in training. On real and simulated
        furnaces, nine answers in ten move by less than about a quarter of that whole span.
        """
        if self.limits is None:
            columns = signal * DELAYS + np.arange(DELAYS)
            ends = np.tile(self.gates[signal].training_range(self.usual[signal]), (DELAYS, 1)).T
        else:
            own = (signal - 1) * SIGNAL_COLUMNS + np.arange(SIGNAL_COLUMNS)
            columns, ends = SI_COLUMNS + own, np.array(self.limits)[:, own]
        tried = self.table(periods).repeat(ends.size, axis=0)
        tried[np.arange(ends.size), np.tile(columns, 2)] = ends.ravel()
        outputs = self._outputs(tried, periods.age.repeat(ends.size), graphs)
        low, high = np.split(self.as_changes(outputs, periods), 2)
        return np.asarray(np.linalg.norm(high - low, axis=0) / 4)


def check_cast_period(period: int, unit: Unit) -> str | None:
    """The objection, if a model that was trained on that period cannot serve the unit."""
    if unit.cast_period == period:
        return None
    trained, own = duration(period), duration(unit.cast_period)
    return f"the bundle was trained on a cast_period of {trained}, and the unit's is {own}"


class Silicon(Task):
    name = "silicon"
    kind = "blast_furnace"
    recipe = 1
    position = 4

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = SiliconSettings.model_validate(settings)
        self._graphs = graphs
        self._signals = [gate.signal for gate in self.settings.gates]
        self.signals = with_parts([*self._signals, "blast_volume"])
        self._cases = np.insert(paths(len(self._signals) - 1), 0, True, axis=1)
        # Twice, for a signal derived from one that is itself derived.
        self.needs = Needs(history=self.settings.steps * self.settings.period + 2 * SAME_SCAN)

    def objection(self, unit: Unit) -> str | None:
        return check_cast_period(self.settings.period, unit)

    def answer(self, question: Question) -> Outcome:
        return self._answer_at(question.history(self.signals), question.at, question.unit)

    def unguarded(self, question: Question) -> Outcome:
        history, at = question.history(self.signals), np.array([question.at])
        periods = self.settings.periods(history, at)
        unfit = self.settings.objections(history, at, periods)
        return unfit.get(0) or self._result(question.at, periods)

    def answer_times(self, questions: Questions) -> list[Outcome]:
        return self.answer_each(questions.history(self.signals), questions.at, questions.unit)

    def answer_each(self, history: History, at: Times, unit: Unit) -> list[Outcome]:
        return [self._answer_at(history, time, unit) for time in at.tolist()]

    def _answer_at(self, history: History, at: int, unit: Unit) -> Outcome:
        settings = self.settings
        checked = guards.check(settings, settings.usual, history, at)
        if isinstance(checked, Withheld):
            return checked
        periods, found = checked.periods, checked.found
        by_signal = {
            name: settings.uncertainty(periods, self._signals.index(name), self._graphs)
            for name in found.faults
        }
        uncertainty = np.linalg.norm([np.zeros(AHEAD), *by_signal.values()], axis=0)
        if uncertainty.max() > MAX_UNCERTAINTY * settings.usual_roughness:
            missed = max(by_signal, key=lambda name: by_signal[name].max())
            return checked.earlier_stop or found.with_suspects(missed, found.faults[missed])
        bounds = guards.si_bounds(periods, settings.usual[0], settings.usual_roughness)
        result = self._result(at, periods, bounds, uncertainty.tolist())
        if isinstance(result, Withheld):
            return result
        least = MIN_CONTRIBUTION * settings.usual_roughness
        is_high = dict(zip(self._signals, periods.last[0] > settings.usual, strict=True))
        felt = [
            name
            for name in found.unusual
            if name == "si"
            or (name in RISING and is_high[name])
            or any(abs(step["contributions"][name]) > least for step in result["steps"])
        ]
        stated = BlastFurnace.of(unit).targets.si
        return with_chances(result, settings.band, stated) | found.fields((), felt)

    def _result(
        self,
        at: int,
        periods: Periods,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        uncertainty: Sequence[float] = (0.0,) * AHEAD,
    ) -> Outcome:
        """Each value is kept within `bounds`, and its interval is widened by `uncertainty`."""
        settings, (least, most) = self.settings, BlastFurnace.known["si"].possible
        last = periods.last_si.item()
        sound = settings.without_outliers(periods)
        cases = sound.with_constant_signals(self._cases, np.array(settings.usual))
        changes = settings.changes(cases, self._graphs)
        changes = changes + (changes[-1].clip(*np.subtract(bounds, last)) - changes[-1])
        # Silicon's own part is the change that is left when all else has stood at its usual value.
        shares = np.vstack([changes[0], parts(changes)]).round(4) + 0.0
        steps, [scales] = [], settings.scale(periods, changes[-1:]).tolist()
        for ahead, sides in enumerate(settings.interval):
            change = float(changes[-1, ahead])
            value, moved = last + change, round(change, 4)
            if not least <= value <= most:
                return Withheld.of("model_fault", "The model gave an impossible si for this input.")
            below, above = (
                math.copysign(math.hypot(scales[ahead] * s, uncertainty[ahead]), s) for s in sides
            )
            contributions = zip(self._signals, shares[:, ahead].tolist(), strict=True)
            steps.append(
                {
                    "time": iso(at + (ahead + 1) * settings.period),
                    "value": round(value, 4),
                    "low": round(max(value + below, least), 4),
                    "high": round(value + above, 4),
                    "direction": "up" if moved > 0 else "down" if moved < 0 else "steady",
                    "contributions": dict(contributions),
                }
            )
        return {"last": round(last, 4), "steps": steps}


class LogSilicon(Silicon):
    """Its settings may be `logarithmic`, which a release that knows only recipe 1 would ignore."""

    recipe = 2
