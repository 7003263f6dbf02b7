"""Which signals a silicon model reads, and the rows that it is fitted and scored on."""

import math
from dataclasses import dataclass

import numpy as np

from tuyere_models.arrays import Floats, Ints, Times
from tuyere_models.errors import InputError
from tuyere_models.gate import Gate
from tuyere_models.history import History, Series
from tuyere_models.signals import GRADE
from tuyere_models.tasks.silicon import AHEAD, DELAYS, SiliconWindow
from tuyere_models.times import DAY, HOUR, duration
from tuyere_models.windows import fill_from_past, step_means
from tuyere_training.gates import learn_gate
from tuyere_training.records import Records

LEAST_PERIODS = 150
LONGEST_LABORATORY_WAIT = 7 * HOUR
LONGEST_STOP = 3 * DAY
OFF_BLAST = 0.25  # of the usual blast volume
# Each input can withhold an answer, so together they may cost only this share of the rows.
MOST_ROWS_LOST = 0.03
MOST_SIGNALS = 16  # a fit's cost grows with the square of this


def cast_periods(records: Records) -> Times:
    """The ends of the cast periods that the assays span, but for long holes in the record."""
    period, si = records.unit.cast_period, records.history.get("si")
    times = si.time[~np.isnan(si.value)] if si else np.empty(0, np.int64)
    ends = np.unique(-(-times // period)) * period
    if len(ends) < LEAST_PERIODS:
        raise InputError(
            f"si has a good value in {len(ends)} cast periods of {duration(period)}, and training "
            f"needs {LEAST_PERIODS}. If its column has another name or unit, give si an entry in "
            "the plant file"
        )
    stretches = np.split(ends, np.flatnonzero(np.diff(ends) > LONGEST_STOP) + 1)
    return np.concatenate([np.arange(each[0], each[-1] + 1, period) for each in stretches])


def choose_window(records: Records, training: Times) -> tuple[SiliconWindow, list[str]]:
    """A window of every signal that is dependable in `training`, and notes on the rest."""
    history, period = records.history, records.unit.cast_period
    blast = step_means(history.get("blast_volume"), training, period, 1)
    least_blast = None if np.isnan(blast).all() else OFF_BLAST * float(np.nanmedian(blast))

    def gate_for(name: str, at: Times) -> Gate | None:
        signal = records.unit.signal(name)
        late = max(LONGEST_LABORATORY_WAIT, signal.delay + period)
        fill = max(math.ceil(late / period), 2) if signal.sampled else 1
        return learn_gate(signal, step_means(history[name], at, period, DELAYS), fill)

    def answerable(gates: list[Gate], at: Times) -> Times:
        window = SiliconWindow(period=period, gates=gates, least_blast=least_blast)
        unfit = window.objections(history, at, window.means(history, at))
        return np.delete(at, list(unfit))

    si = gate_for("si", training)
    running = answerable([si], training) if si else training[:0]
    if not si or len(running) < LEAST_PERIODS // 3:
        raise InputError(
            f"too few training rows have {DELAYS} cast periods of changing si behind them, on "
            f"blast. Is the unit's cast_period, {duration(period)}, as long as its casts?"
        )
    # η_CO stands for the two gases, and unlike them it is checked against their sum.
    unused = {"si", GRADE, *(("co", "co2") if "eta_co" in history else ())}
    names = [name for name in history if name not in unused]
    learned = {name: gate_for(name, running) for name in names}
    fit = {name: answerable([gate], running) for name, gate in learned.items() if gate}
    gates, kept, unsteady = [si], running, []
    for name in sorted(fit, key=lambda name: -len(fit[name])):
        both, gate = np.intersect1d(kept, fit[name]), learned[name]
        if gate and len(both) >= (1 - MOST_ROWS_LOST) * len(running) and len(gates) < MOST_SIGNALS:
            gates.append(gate)
            kept = both
        else:
            unsteady.append(name)
    left_out = {
        f"too often missing or bad, or beyond the {MOST_SIGNALS} most complete": unsteady,
        "constant or absent in the training rows": [name for name in names if name not in fit],
    }
    notes = [f"Not used, as {why}: {', '.join(each)}." for why, each in left_out.items() if each]
    return SiliconWindow(period=period, gates=gates, least_blast=least_blast), notes


@dataclass(frozen=True)
class Rows:
    """Times at which the gate lets an answer through, with what followed."""

    at: Times
    means: Floats  # as SiliconWindow.means gives them
    truth: Floats  # (rows, AHEAD); NaN for a period without an assay

    def with_late_assays(self, window: SiliconWindow, late: Ints) -> Floats:
        """`means` as if each row's newest `late` periods had not come back from the laboratory."""
        means = self.means.copy()
        hidden = np.arange(window.steps)[::-1] < late[:, None]
        assayed = {n: gate for n, gate in enumerate(window.gates) if gate.signal in ("si", "s")}
        for column, gate in (assayed | {-1: window.gates[0]}).items():
            waiting = np.where(hidden, np.nan, means[:, column])
            filled, age = fill_from_past(waiting)
            too_old = (age[:, -1] > gate.fill) | np.isnan(filled[:, -DELAYS])
            means[~too_old, column] = waiting[~too_old]
        return means


def truths(history: History, at: Times, period: int) -> Floats:
    """The mean si of the periods after each time, shape (at, AHEAD), whenever it was reported."""
    si = history["si"]
    return step_means(Series(si.time, si.value), at + AHEAD * period, period, AHEAD)


def rows_at(history: History, window: SiliconWindow, at: Times, until: int) -> Rows:
    """No assay after `until` is used, so that none leaks in from the next part of the split."""
    means = window.means(history, at)
    truth = truths(history, at, window.period)
    truth[at[:, None] + window.period * np.arange(1, AHEAD + 1) > until] = np.nan
    keep = (~np.isnan(truth)).sum(axis=1) > 0
    keep[list(window.objections(history, at, means))] = False
    return Rows(at[keep], means[keep], truth[keep])
