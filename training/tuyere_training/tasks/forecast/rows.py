"""The forecast's step and inputs, and the windows that its models are fitted on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.blast import BLAST_SIGNALS, OFF_BLAST
from tuyere_models.data.gate import Gate
from tuyere_models.data.history import Series, as_reported
from tuyere_models.data.windows import fill_from_past, step_ends, step_means
from tuyere_models.plant.signals import GRADE
from tuyere_models.plant.unit import Signal
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.forecast.context import CUT, WEEK, ContextWindow
from tuyere_models.tasks.forecast.profiles import Profiles
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.forecast.window import HORIZON, SIGNALS, ForecastWindow, Input, Inputs
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.gates import learn_gate
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.signals import Signals
from tuyere_training.pipeline.time_grid import fill_gaps

READ_MATRICES = ("tcn-ca", "tcn")  # the methods that do
MAX_INPUTS = 20
FILL = 15 * MINUTE  # the oldest that a last value may be; on coarser records, one step
MAX_ASSAY_AGE = 8 * HOUR
# Shares of the training windows that are cut short, and that lose some signals.
_SHORTENED, _SIGNALS_LOST = 0.05, 0.1
_DRAWN_TOGETHER = 2000  # windows; another number would change what a seed gives
_CHUNK = 128  # windows at a time, which take 5 MB in each array that is worked out from them


def choose_window(records: Records, step: int, ends: Times) -> tuple[ContextWindow, list[str]]:
    """The inputs, chosen on the training rows alone, and notes on the signals left out."""
    signals, training = records.signals, ends[Split(len(ends)).training]
    outline = signals.outline
    at = training[spread_out(len(training), 5000)]
    for name in BLAST_SIGNALS:
        level = step_means(signals.series(name), at, step, 1)[:, 0]
        if not np.isnan(level).all():
            at = at[~(level < OFF_BLAST * np.nanmedian(level))]
    # η_CO replaces the two gases, and unlike them it is checked against their sum.
    others = [name for name in outline if name not in (*SIGNALS, "co", "co2", GRADE)]
    steps = 240 if step == MINUTE else int(np.clip(DAY // step, 48, 120))
    inputs: list[Input] = []
    left_out = []
    for name in [*(name for name in SIGNALS if name in outline), *others]:
        series = signals.series(name) if len(inputs) < MAX_INPUTS else None
        if series and (found := _input(records.unit.signal(name), series, at, step, steps)):
            inputs.append(found)
        else:
            left_out.append(name)
    if not inputs or inputs[0].signal not in SIGNALS:
        raise InputError(f"none of {', '.join(SIGNALS)} has enough good values that vary")
    notes = [f"Not used, as constant or mostly missing: {', '.join(left_out)}."] if left_out else []
    delay = max(outline[each.signal].delay for each in inputs)
    return ContextWindow(step=step, steps=steps, delay=delay, inputs=inputs, look_back=WEEK), notes


def _input(signal: Signal, series: Series, at: Times, step: int, steps: int) -> Input | None:
    fill = min(max((MAX_ASSAY_AGE if signal.sampled else FILL) // step, 1), steps - 1)
    means = step_means(as_reported(series), at, step, steps)
    filled, age = fill_from_past(means)
    known = np.where(age > fill, np.nan, filled)
    moves = np.abs(known[:, -1] - known[:, -1 - min(HORIZON // step, steps // 2)])
    if np.isnan(moves).mean() > 0.7:
        return None
    usual = float(np.nanmedian(means))
    gate = learn_gate(signal, np.column_stack([means[:, -60:-1], known[:, -1]]), fill)
    if gate is None and signal.name in SIGNALS and usual > 0:  # held perfectly at its set point
        gate = Gate(signal=signal.name, fill=fill, familiar=(usual / 2, 1.5 * usual))
    if gate is None:
        return None
    frozen_after = gate.frozen_after and not signal.sampled and max(gate.frozen_after, FILL // step)
    scale = max(float(np.nanmean(moves)), 0.02 * float(np.nanstd(means)), 1e-6 * abs(usual), 1e-9)
    gate = gate.model_copy(update={"frozen_after": frozen_after or None})
    return Input(
        **dict(gate), usual=usual, regular=not (signal.sampled or series.held), scale=scale
    )


@dataclass(frozen=True)
class Windows:
    """Windows of step means, which are cut from a timeline only when they are asked for."""

    every: Floats  # (ends, inputs, steps): a view of the window that begins at each step
    begins: Ints  # (rows,)
    first: Ints  # (rows,): the steps before this one are left out
    lost: Mask  # (rows, inputs): the inputs that are left out

    def __getitem__(self, rows: Ints) -> Floats:
        """Shape (rows, inputs, steps)."""
        means, first = self.every[self.begins[rows]], self.first[rows]
        means[self.lost[rows]] = np.nan
        for row in np.flatnonzero(first):
            means[row, :, : first[row]] = np.nan
        return means


@dataclass(frozen=True)
class Rows:
    """Each array's first axis is the rows, oldest first. `rows[some]` picks some of them."""

    window: ContextWindow
    at: Times
    means: Windows
    kept: Inputs  # without `moves`, which would take 20 kB a row
    profiles: Profiles
    moves: Floats  # (rows, knots, signals): what followed; NaN if unknown, or not to be forecast
    hindsight: bool = True  # whether the matrices that were charged later are known

    def __getitem__(self, rows: Ints | slice) -> "Rows":
        own = self.means
        means = Windows(own.every, own.begins[rows], own.first[rows], own.lost[rows])
        kept, moves = self.kept[rows], self.moves[rows]
        return replace(self, at=self.at[rows], means=means, kept=kept, moves=moves)

    def until(self, end: int) -> "Rows":
        """The rows as they were known at that time."""
        own = self[: self.at.searchsorted(end, "right")]  # views, which take no memory
        is_later = own.at[:, None] + self.window.knots * self.window.step > end
        return replace(own, moves=np.where(is_later[..., None], np.nan, own.moves))

    def inputs(self, rows: Ints) -> Inputs:
        own = self.kept[rows]
        return replace(own, moves=self.window.moves(self.means[rows], own.running, own.last))

    def departures(self, rows: Ints) -> Floats:
        return self.profiles.departures(self.at[rows], hindsight=self.hindsight)

    def each(self, function: Callable[[Ints], Floats]) -> Floats:
        """What a function of some rows' numbers gives for all rows."""
        return np.concatenate([function(rows) for rows in _chunks(len(self.at))])


class Timeline:
    """All of the records as steps, from which windows are cut as `ForecastWindow.means` would."""

    def __init__(
        self, window: ContextWindow, signals: Signals, profiles: Profiles, sampled: Times
    ) -> None:
        self.window, self.signals, self.profiles = window, signals, profiles
        step, before = window.step, window.steps * window.step
        # Each stretch of the records has room for a window before it and a horizon after it.
        self.ends = fill_gaps(sampled, step, before + HORIZON + step, before, HORIZON)
        # Shape (inputs, ends).
        self.means = signals.step_means(window.series, self.ends, step)
        step = window.spot_step
        before = window.reach // step * step
        self._spot_ends = fill_gaps(step_ends(sampled, step), step, before + step, before)
        stretches = signals.stretches(self._spot_ends, step)
        self._spots = np.concatenate([window.spots(*each) for each in stretches], axis=1)

    def context(self, at: Times) -> Floats:
        """As `ContextWindow.context`, without reading the days before each time again."""
        return self.window.context_of(self._spots, self._spot_ends, at)

    def answers(self, task: Forecast, at: Times) -> Iterator[Outcome]:
        """As the service would answer at those times: without later matrices."""
        for history, times in self.signals.stretches(at, self.window.span):
            for own in (times[rows] for rows in _chunks(len(times))):
                departures = self.profiles.departures(own)
                yield from task.answer_each(history, own, departures, self.context(own))

    def following(self, at: Times, min_blast: float = OFF_BLAST) -> Floats:
        """The forecast signals at the knots after each time, shape (at, knots, signals)."""
        ahead = np.searchsorted(self.ends, at[:, None]) + self.window.knots
        values = self.means[: len(self.window.signals), ahead].transpose(1, 2, 0)
        stopped = self.window.off_blast(self.means[:, ahead].transpose(1, 0, 2), min_blast)
        return np.where(stopped[..., None], np.nan, values)

    def rows(self, at: Times, random: np.random.Generator | None = None) -> Rows:
        """With `random`, some windows lose data, as live ones do."""
        window = self.window
        position: Ints = np.searchsorted(self.ends, at)
        every = sliding_window_view(self.means, window.steps, axis=1).swapaxes(0, 1)
        gaps = _gaps(len(at), window, random)
        means, parts = Windows(every, position - window.steps + 1, *gaps), []
        for rows in _chunks(len(at)):
            prepared = window.prepare(means[rows], self.context(at[rows]), at[rows])
            parts.append(replace(prepared, moves=np.empty((len(rows), 0), np.float32)))
        inputs = Inputs(
            *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Inputs))
        )
        count = len(window.signals)
        # Neither a deep cut nor the way back is forecast, and their size would outweigh all else.
        moves = (self.following(at, CUT) - inputs.last[:, None, :count]) / window.scales[:count]
        is_cut = window.off_blast(self.means[None, :, position], CUT)[0]
        moves[is_cut | ~window.answerable(inputs)] = np.nan
        return Rows(window, at, means, inputs, self.profiles, moves)


def _chunks(rows: int) -> list[Ints]:
    return np.split(np.arange(rows), range(_CHUNK, rows, _CHUNK))


def _gaps(
    rows: int, window: ForecastWindow, random: np.random.Generator | None
) -> tuple[Ints, Mask]:
    """Each window's first step that is kept, and its inputs that are lost."""
    first, lost = np.zeros(rows, np.int64), np.zeros((rows, len(window.inputs)), bool)
    if random:
        for part in np.array_split(np.arange(rows), rows // _DRAWN_TOGETHER + 1):
            size = len(part)
            first[part] = random.integers(window.steps, size=size) * (
                random.random(size) < _SHORTENED
            )
            losing = random.random((size, 1)) < _SIGNALS_LOST
            lost[part] = losing & (random.random((size, len(window.inputs))) < 0.25)
    return first, lost
