"""Which signals a silicon model reads, and the rows that it is fitted and scored on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import duration
from tuyere_models.data.gate import Gate
from tuyere_models.data.history import Series
from tuyere_models.data.windows import step_ends, step_means
from tuyere_models.plant.signals import GRADE
from tuyere_models.tasks.silicon.requirements import MIN_PERIODS
from tuyere_models.tasks.silicon.task import AHEAD
from tuyere_models.tasks.silicon.window import DELAYS, MIN_BLAST, Periods, SiliconWindow
from tuyere_training.pipeline.casts import MAX_GAP, laboratory_fill
from tuyere_training.pipeline.gates import learn_gate
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.signals import Signals
from tuyere_training.pipeline.time_grid import fill_gaps

# Any bad input withholds the answer, so together the inputs may cost only this share of the rows.
MAX_ROWS_LOST = 0.03
MAX_SIGNALS = 16  # a fit's cost grows with the square of this
LABORATORY = ("si", "s")
LATE_DELAYS = 4


def cast_periods(records: Records) -> Times:
    """The ends of the cast periods that the assays span, except in long gaps of the record."""
    period, si = records.unit.cast_period, records.signals.series("si")
    times = si.time[~np.isnan(si.value)] if si else np.empty(0, np.int64)
    ends = step_ends(times, period)
    if len(ends) < MIN_PERIODS:
        raise InputError(
            f"si has a good value in {len(ends)} cast periods of {duration(period)}, and training "
            f"needs {MIN_PERIODS}. If its column has another name or unit, give si an entry in "
            "the plant file"
        )
    return fill_gaps(ends, period, MAX_GAP)


def choose_window(
    records: Records, training: Times, earlier: SiliconWindow | None = None
) -> tuple[SiliconWindow, list[str]]:
    """A window of every signal that is dependable in `training`, and notes on the rest.

    Given an `earlier` window, its signals stay, and only their gates are learned again.
    """
    signals, period = records.signals, records.unit.cast_period
    flow = signals.only(["blast_volume"])
    blast = step_means(flow.get("blast_volume"), training, period, 1)
    least_blast = None if np.isnan(blast).all() else MIN_BLAST * float(np.nanmedian(blast))

    def judged(name: str, at: Times) -> tuple[Gate, Times] | None:
        """The signal's gate, and the times that it lets through."""
        history = flow | signals.only([name])
        signal = records.unit.signal(name)
        fill = laboratory_fill(signal, period) if signal.sampled else 1
        # With a delay of a period or more, the newest period would always be empty.
        timely = replace(history[name], delay=0)
        if not (gate := learn_gate(signal, step_means(timely, at, period, DELAYS), fill)):
            return None
        window = window_of([gate])
        unfit = window.objections(history, at, window.periods(history, at))
        return gate, np.delete(at, list(unfit))

    def window_of(gates: list[Gate]) -> SiliconWindow:
        assayed = [gate.signal for gate in gates if records.unit.signal(gate.signal).sampled]
        return SiliconWindow(period=period, gates=gates, least_blast=least_blast, assayed=assayed)

    si, running = judged("si", training) or (None, training[:0])
    if not si or len(running) < MIN_PERIODS // 3:
        raise InputError(
            f"too few training rows have {DELAYS} cast periods of changing si behind them, on "
            f"blast. Is the unit's cast_period, {duration(period)}, as long as its casts?"
        )
    if earlier:
        again = ((judged(gate.signal, running) or [gate])[0] for gate in earlier.gates[1:])
        return window_of([si, *again]), []
    # η_CO replaces the two gases, and unlike them it is checked against their sum.
    unused = {"si", GRADE, *(("co", "co2") if "eta_co" in signals.outline else ())}
    names = [name for name in signals.outline if name not in unused]
    fit = {name: found for name in names if (found := judged(name, running))}
    gates, kept, unreliable = [si], running, []
    for name, (gate, answerable) in sorted(fit.items(), key=lambda item: -len(item[1][1])):
        both = np.intersect1d(kept, answerable)
        if len(both) >= (1 - MAX_ROWS_LOST) * len(running) and len(gates) < MAX_SIGNALS:
            gates.append(gate)
            kept = both
        else:
            unreliable.append(name)
    left_out = {
        f"too often missing or bad, or beyond the {MAX_SIGNALS} most complete": unreliable,
        "constant or absent in the training rows": [name for name in names if name not in fit],
    }
    notes = [f"Not used, as {why}: {', '.join(each)}." for why, each in left_out.items() if each]
    return window_of(gates), notes


@dataclass(frozen=True)
class Rows:
    """Times at which the gate allows an answer, with the inputs and the Si that followed."""

    at: Times
    periods: Periods
    truth: Floats  # (rows, AHEAD); NaN for a period without an assay

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        arrays = [(each.at, each.truth, *vars(each.periods).values()) for each in parts]
        times, truth, *periods = map(np.concatenate, zip(*arrays, strict=True))
        return cls(times, Periods(*periods), truth)

    def __getitem__(self, rows: Ints | Mask) -> "Rows":
        chosen = np.arange(len(self.at))[rows]
        return Rows(self.at[chosen], self.periods[chosen], self.truth[chosen])

    @property
    def change(self) -> Floats:
        """From the last Si to the truth."""
        return self.truth - self.periods.last_si[:, None]

    def until(self, time: int, period: int) -> "Rows":
        """With no assay after that time, so that none leaks in from the next part of a split."""
        ends = self.at[:, None] + period * np.arange(1, AHEAD + 1)
        truth = np.where(ends > time, np.nan, self.truth)
        return replace(self, truth=truth)[np.flatnonzero((~np.isnan(truth)).any(axis=1))]


def truths(si: Series, at: Times, period: int) -> Floats:
    """The mean si of the periods after each time, shape (at, AHEAD), whenever it was reported."""
    return step_means(Series(si.time, si.value), at + AHEAD * period, period, AHEAD)


def rows_at(signals: Signals, window: SiliconWindow, at: Times, wait: int = 0) -> Rows:
    """With `wait`, as if the laboratory had reported that much later."""
    assays, parts = signals.only(LABORATORY), []
    delayed = {name: replace(each, delay=each.delay + wait) for name, each in assays.items()}
    for history, own in signals.stretches(at, window.steps * window.period):
        history |= delayed
        rows = Rows(own, window.periods(history, own), truths(assays["si"], own, window.period))
        unfit = window.objections(history, own, rows.periods)
        parts.append(rows[np.delete(np.arange(len(own)), list(unfit))])
    return Rows.joined(parts)


def late_rows(signals: Signals, window: SiliconWindow, at: Times, usual_age: int) -> Rows:
    """The rows as if the laboratory had been late, each by one of a few different delays."""
    waits = np.unique(np.geomspace(1, window.gates[0].fill, LATE_DELAYS).round()).astype(int)
    rows = Rows.joined(
        rows_at(signals, window, at[turn :: len(waits)], wait * window.period)
        for turn, wait in enumerate(waits.tolist())
    )
    rows = rows[np.argsort(rows.at)]
    return rows[rows.periods.age > usual_age]
