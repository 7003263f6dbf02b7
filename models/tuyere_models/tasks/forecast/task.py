"""The forecast: a blend of models, added to each signal's last value."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import duration, iso_each
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.blast import BLAST_SIGNALS
from tuyere_models.data.doubts import Findings
from tuyere_models.data.events import Recent
from tuyere_models.data.history import History, with_parts
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.estimates import estimate
from tuyere_models.runtime.task import Graph, Needs, Outcome, Question, Questions, Task
from tuyere_models.tasks.forecast import guards, profiles
from tuyere_models.tasks.forecast.context import ContextWindow
from tuyere_models.tasks.forecast.window import (
    MIN_RUNNING,
    SIGNALS,
    ForecastWindow,
    Inputs,
    SinceStop,
)

MEDIANS, TREES = "medians", "trees"
ON_TABLE = ("ridge", "elm")  # these read `Inputs.table`; the rest are networks over the steps
# In `scale`s: an unusual input that moves the forecast by less is not worth a sentence.
MIN_FELT_MOVE = 0.5
_TOGETHER = 128  # windows, which take 5 MB in each array that is worked out from them


class ForecastSettings(ForecastWindow, frozen=True):
    # Each candidate's share, by knot and then signal. What is left of 1 is persistence.
    weights: dict[str, list[list[float]]]
    # By knot and signal: a smaller move than this is not forecast, as for a signal under control.
    dead_band: list[list[float]] | float = 0.0
    # The candidate that gives the effect of a matrix, if there is one.
    matrix_member: str | None
    profile_scale: list[float]  # multiplies `Profiles.departures` for that candidate
    largest_departure: float  # the largest scaled departure that it is trusted with
    angle_range: tuple[float, float]  # the angles that it is trusted with
    # What to add for `low` and `high`, in units of `spread`: by side, knot and signal.
    interval: tuple[list[list[float]], list[list[float]]]

    @property
    def persisting(self) -> list[str]:
        """The signals whose forecast at four hours is their last value."""
        last = [each[-1] for each in self.weights.values()]
        return [name for n, name in enumerate(self.signals) if not any(own[n] for own in last)]


class ContextSettings(ForecastSettings, ContextWindow, frozen=True):
    """The medians' weight is that of their forecast; any other, that of a correction to it."""


def with_knots(table: NDArray[np.float32], knots: NDArray[Any]) -> NDArray[np.float32]:
    """One set of trees serves all of a signal's knots, so the knot is their last input."""
    return np.concatenate([table, knots[:, None]], axis=1, dtype=np.float32)


def candidate_moves(
    window: ForecastWindow, graphs: Mapping[str, Graph], name: str, inputs: Inputs
) -> Floats:
    """Shape (rows, knots, signals): a candidate's moves under an unchanged matrix."""
    rows, knots = len(inputs.last), window.knots
    if name == MEDIANS:
        moves = graphs[name](inputs.distances.reshape(rows, -1))
    elif name == TREES:
        table = with_knots(np.repeat(inputs.table, len(knots), axis=0), np.tile(knots, rows))
        moves = np.column_stack([graphs[f"{TREES}-{signal}"](table) for signal in window.signals])
    elif name in ON_TABLE:
        moves = graphs[name](inputs.table.astype(float))
    else:
        moves = _network(graphs[name], inputs, profiles.no_departures(rows))
    return moves.astype(float).reshape(rows, len(knots), -1)


def matrix_effect(graph: Graph, inputs: Inputs, departures: Floats) -> Floats:
    """What a network adds to its moves for these changes of matrix, already scaled."""
    effect: Floats = _network(graph, inputs, departures) - _network(graph, inputs, 0 * departures)
    return effect


def _network(graph: Graph, inputs: Inputs, departures: Floats) -> Floats:
    return graph(inputs.moves, inputs.state, departures.astype(np.float32)).astype(float)


def _reported(history: History, signal: str, at: int, span: int) -> bool:
    """Whether it has a sample in the `span`. An older one does not count, even if it is held."""
    times = history[signal].time if signal in history else np.empty(0)
    return bool(np.ptp(np.searchsorted(times, [at - span, at + 1])))


class Forecast(Task):
    """A blend of models that see only the window."""

    name = "forecast"
    kind = "blast_furnace"
    recipe = 1
    position = 2
    _settings: ClassVar[type[ForecastSettings]] = ForecastSettings

    def __init__(
        self, settings: Mapping[str, Any], graphs: Mapping[str, Graph], guarded: bool = True
    ) -> None:
        """Without `guarded`, no guard acts. A task that embeds this one needs that."""
        self.settings = known = self._settings.model_validate(settings)
        self._graphs, self._guarded = graphs, guarded
        self._weights = {name: np.array(each) for name, each in known.weights.items()}
        self._interval = np.array(known.interval)
        self.signals: frozenset[str] = with_parts([*SIGNALS, *(n.signal for n in known.inputs)])
        matrices = [Recent(MATRIX, int(-profiles.MOMENTS[0]), 1)] if known.matrix_member else []
        self.needs = Needs(known.reach, matrices, known.span if known.reach > known.span else None)

    def answer(self, question: Question) -> Outcome:
        """`given` may hold a "matrix" that is to be charged from `at` on."""
        chute = BlastFurnace.of(question.unit).chute
        charged = profiles.Profiles([e for e in question.events if e.time <= question.at], chute)
        planned = None
        if MATRIX in question.given:
            matrix = Matrix(**question.given[MATRIX])
            if refusal := self._what_if_refusal(charged, profiles.used_angles(matrix, chute)):
                return refusal
            planned = profiles.profile(matrix, chute)
        if self._is_later_than_trained(question.unit):  # so that spare samples change nothing
            question = replace(question, samples=self.needs.enough(question.samples, question.at))
        history, at = question.history(self.signals), np.array([question.at])
        return self.answer_each(history, at, charged.departures(at, planned))[0]

    def _what_if_refusal(self, charged: profiles.Profiles, angles: list[float]) -> Withheld | None:
        least, most = self.settings.angle_range
        if not self.settings.matrix_member:
            return Withheld.of(
                "no_matrices",
                "This model was not trained on changes of the charging matrix, so it cannot say "
                "what another one would do.",
            )
        if not len(charged.time):
            return Withheld.of("matrix_unknown", "The present matrix is not known: post it first.")
        if not all(least <= angle <= most for angle in angles):
            return Withheld.of(
                "unfamiliar", "The matrix has an angle far outside the training range."
            )
        return None

    def answer_times(self, questions: Questions) -> list[Outcome] | None:
        if self._is_later_than_trained(questions.unit):
            return None
        chute = BlastFurnace.of(questions.unit).chute
        departures = profiles.Profiles(questions.events, chute).departures(questions.at)
        return self.answer_each(questions.history(self.signals), questions.at, departures)

    def _is_later_than_trained(self, unit: Unit) -> bool:
        """Whether a longer `delay` makes the window reach beyond the samples that it `needs`."""
        named = unit.named_signals
        return any(named[name].delay > self.settings.delay for name in self.signals & named.keys())

    def answer_each(
        self,
        history: History,
        at: Times,
        departures: Floats | None = None,
        context: Floats | None = None,
    ) -> list[Outcome]:
        """As `answer` at each time, under these changes of matrix. Training has the `context`."""
        departures = profiles.no_departures(len(at)) if departures is None else departures
        context = self.settings.context(history, at) if context is None else context
        parts = (slice(first, first + _TOGETHER) for first in range(0, len(at), _TOGETHER))
        return [
            outcome
            for part in parts
            for outcome in self._outcomes(history, at[part], departures[part], context[part])
        ]

    def _outcomes(
        self, history: History, at: Times, departures: Floats, context: Floats
    ) -> list[Outcome]:
        settings = self.settings
        means, usable, findings = self._checked(history, at, departures)
        inputs = settings.model_inputs(usable, context, at)

        def outcome(row: int, found: Findings | Withheld) -> Outcome:
            if isinstance(found, Withheld):
                return found
            # The graphs get one row at a time, since they round differently in a batch.
            own = inputs[one := slice(row, row + 1)]
            moves = self.moves(own, departures[one])
            bands = moves + settings.spread(own, moves) * self._interval[:, None]
            # (value, low and high; steps ahead; signals)
            paths = settings.paths(np.stack([moves, *bands]), own)[:, 0]
            if not self._guarded:
                return self._result(int(at[row]), paths, found)
            guards.keep_dangers(settings, paths, means[row], found)
            felt = self._felt(found, means[one], context[one], at[one], departures[one], moves[0])
            return self._result(int(at[row]), paths, found) | found.fields(settings.signals, felt)

        return [outcome(row, found) for row, found in enumerate(findings)]

    def refusal(self, history: History, at: int, needed: Iterable[str]) -> Withheld | None:
        """Why a forecast would be withheld, or lack a `needed` signal. It runs no model."""
        _, _, [found] = self._checked(history, np.array([at]), profiles.no_departures(1))
        if isinstance(found, Withheld):
            return found
        lacking = self._lacking(found)
        return next((lacking[name] for name in needed if name in lacking), None)

    def _checked(
        self, history: History, at: Times, departures: Floats
    ) -> tuple[Floats, SinceStop, list[Findings | Withheld]]:
        """The step means, their usable part, and each row's findings or reason to withhold."""
        settings, guarded = self.settings, self._guarded
        if guarded:
            means, screened, usable = guards.screened_inputs(settings, history, at)
        else:
            means = settings.means(history, at)
            usable = settings.since_stop(means)
        stopped, answerable = settings.off_blast(means[..., -1:]), settings.answerable(usable)

        def findings(row: int, time: int) -> Findings | Withheld:
            if stopped[row, 0]:
                return Withheld.of("off_blast", "Blast and pressures show a stop.")
            first, span = Name(settings.signals[0]), settings.span
            if not any(_reported(history, each.signal, time, span) for each in settings.inputs):
                return Withheld.of(
                    "stale", "{} and all other signals have no recent sample.", first
                )
            found = Findings(self._unfit(history, at[[row]], means[[row]], usable.last[row]))
            if guarded:
                running = int(usable.running[row])
                checked = guards.check(settings, screened[row], found.faults, means[row], running)
                if isinstance(checked, Withheld):
                    return checked
                found = checked
            size = np.linalg.norm(departures[row] * settings.profile_scale, axis=-1).max()
            if settings.matrix_member and size > settings.largest_departure:
                large = Message("The matrix changes by far more than it ever did in training.")
                return Withheld("unfamiliar", large)
            faults = [found.faults[name] for name in settings.signals if name in found.faults]
            if len(faults) == len(settings.signals):
                # A signal's own fault says more than the gap that it leaves for the others.
                return min(faults, key=lambda reason: reason.code == "gap")
            if not answerable[row]:
                least = duration(max(MIN_RUNNING, 2 * settings.step))
                short = Message("{} has less than {} of samples since a stop or gap.", first, least)
                return Withheld("gap", short)
            return found

        return means, usable, [findings(row, time) for row, time in enumerate(at.tolist())]

    def _felt(
        self,
        found: Findings,
        means: Floats,
        context: Floats,
        at: Times,
        departures: Floats,
        moves: Floats,
    ) -> set[str]:
        """The unusual signals, less the side inputs if they hardly change the one row's `moves`."""
        settings, unusual = self.settings, set(found.unusual)
        if side := unusual - {*settings.signals, *BLAST_SIGNALS}:
            left_out = side | found.faults.keys()
            without = np.array([[each.signal in left_out for each in settings.inputs]])
            others = self.moves(settings.prepare(means, context, at, without), departures)[0]
            if np.abs(others - moves).max() < MIN_FELT_MOVE:
                return unusual - side
        return unusual

    def moves(self, inputs: Inputs, departures: Floats) -> Floats:
        """Shape (rows, knots, signals), in each signal's `scale`."""
        settings = self.settings
        moves = np.zeros((len(inputs.last), *self._interval.shape[1:]))
        for name, weights in self._weights.items():
            moves += weights * candidate_moves(settings, self._graphs, name, inputs)
        moves[np.abs(moves) < settings.dead_band] = 0
        if settings.matrix_member and departures.any():
            graph = self._graphs[settings.matrix_member]
            learned = sum(self._weights.values()) > 0  # elsewhere the answer is persistence
            moves += learned * matrix_effect(graph, inputs, departures * settings.profile_scale)
        return moves

    def _unfit(
        self, history: History, at: Times, means: Floats, last: Floats
    ) -> dict[str, Withheld]:
        """The reason for each input that has no `last` value in the one row."""
        reasons = {}
        for n, each in enumerate(self.settings.inputs):
            if np.isnan(last[n]):
                name = each.signal
                found = each.objections(history.get(name), at, means[:, n], self.settings.step, 1)
                since_stop = Message("{} has no good sample since the last stop.", Name(name))
                reasons[name] = found.get(0, Withheld("gap", since_stop))
        return reasons

    def _lacking(self, found: Findings) -> dict[str, Withheld]:
        """The reason for each of the SIGNALS that is not forecast."""
        trained = self.settings.signals
        return {
            name: Withheld.of(
                "not_trained", "{} was mostly missing in the training rows.", Name(name)
            )
            for name in SIGNALS
            if name not in trained
        } | {name: found.faults[name] for name in trained if name in found.faults}

    def _result(self, at: int, paths: Floats, found: Findings) -> dict[str, Any]:
        signals, lacking = {}, self._lacking(found)
        for n, name in enumerate(self.settings.signals):
            if name not in lacking:
                rows = paths[..., n].clip(*BlastFurnace.known[name].possible).round(3).tolist()
                signals[name] = estimate(rows)
        return {
            "time": iso_each(at + self.settings.step * np.arange(1, paths.shape[1] + 1)),
            "signals": signals,
            "persistence": [name for name in self.settings.persisting if name in signals],
            "withheld": {name: vars(reason) for name, reason in lacking.items()},
        }


class ContextForecast(Forecast):
    """A weighted mean of each signal's medians over the last week, which the models correct."""

    recipe = 2
    _settings = ContextSettings


def embedded_forecast(
    settings: Mapping[str, Any], graphs: Mapping[str, Graph], guarded: bool = True
) -> Forecast:
    """A forecast inside another task's bundle, where only its settings show its recipe."""
    return (ContextForecast if "look_back" in settings else Forecast)(settings, graphs, guarded)
