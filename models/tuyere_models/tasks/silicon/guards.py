"""The silicon answer's guards: stops, lost and doubted inputs, and how calm an answer may be."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.times import duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data import blast
from tuyere_models.data.doubts import Findings, deviation, max_recovery, upset
from tuyere_models.data.gate import unfit
from tuyere_models.data.history import History
from tuyere_models.data.screening import screen
from tuyere_models.data.windows import fill_from_past, step_means_each
from tuyere_models.tasks.silicon.window import DELAYS, LEVEL, MIN_BLAST, Periods, SiliconWindow

LASTING = 3  # periods: Si that has been low or high this long is more than one odd cast


@dataclass(frozen=True)
class Checked:
    periods: Periods  # one row, in which each faulty input stands still at its own level
    found: Findings
    earlier_stop: Withheld | None  # before the judged periods, if it is why inputs are missing


def check(
    window: SiliconWindow, usual: Sequence[float], history: History, at: int
) -> Checked | Withheld:
    """The model's checked inputs, or the reason to withhold the answer without running it."""
    gates, times, judged = window.gates, np.array([at]), DELAYS * window.period
    levels = {gate.signal: level for gate, level in zip(gates, usual, strict=True)}
    assayed = {name: level for name, level in levels.items() if name in window.assayed}
    screened = screen(history, gates, assayed, at, window.period, window.steps, judged)
    periods = window.periods(screened.history, times)
    if window.least_blast is not None:
        levels.setdefault("blast_volume", window.least_blast / MIN_BLAST)

    def interruption(last: int) -> Withheld | None:
        stopped = recent_stop(levels, history, at, last * window.period, window.period)
        return stopped or _missing_rows(window, history, periods, last)

    if reason := interruption(DELAYS):
        return reason
    faults, far = {}, {}
    newest = np.where(np.isnan(periods.newest), periods.last, periods.newest)[0].tolist()
    [is_unfit] = unfit(gates, periods.means, DELAYS)
    for n, gate in enumerate(gates):
        name, means, fault = gate.signal, periods.means[:, n], None
        if is_unfit[n]:
            fault = gate.objections(history.get(name), times, means, window.period, DELAYS)[0]
        if not fault or fault.code in ("frozen", "unfamiliar"):
            fault = screened.faults.get(name, fault)
        if fault:
            faults[name] = fault
        far[name] = deviation(gate, usual[n], 0, means[0], newest[n], window.period)
    found = Findings.of(screened, faults, far)
    if not (faults or found.unusual):
        return Checked(periods, found, None)

    # A short stop hardly shows in its period's mean, but it disturbs the other signals.
    if brief := recent_stop(levels, history, at, judged, blast.JUST_NOW):
        if any(fault.code in ("unfamiliar", "gap") for fault in faults.values()):
            return brief
        stopped_too = dict.fromkeys(found.unusual.keys() - {"si"}, brief.message)
        found = replace(found, unusual=found.unusual | stopped_too, together=far)
    # The first cast comes hours after the blast does.
    earlier_stop = None
    if faults and all(fault.code == "gap" for fault in faults.values()):
        cause = interruption(DELAYS + max(gate.fill for gate in gates))
        earlier_stop = cause if cause and cause.code == "off_blast" else None
    if refusal := _refusal(window, periods, newest, found) or found.frozen_link:
        return earlier_stop or refusal
    return Checked(_with_faulty_held(window, usual, periods, faults), found, earlier_stop)


def si_bounds(periods: Periods, usual: float, move: float) -> tuple[float, float]:
    """The least and greatest Si to predict: a hot or cold hearth does not recover at once."""
    lately = fill_from_past(periods.means[0, 0])[0][-LASTING:]
    coldest, hottest = float(lately.min()), float(lately.max())
    return (
        coldest - max_recovery(max(coldest, usual), usual, move),
        hottest + max_recovery(min(hottest, usual), usual, move),
    )


def recent_stop(
    usual: Mapping[str, float], history: History, at: int, span: int, step: int
) -> Withheld | None:
    """A stop just now, or in the mean of a `step` of the last `span`."""
    names = [name for name in blast.BLAST_SIGNALS if name in usual and name in history]
    if not names:
        return None
    series, times = [history[name] for name in names], np.array([at])
    steps = ((step, span // step), (blast.JUST_NOW, 1))
    means = np.hstack([step_means_each(series, times, *each)[:, 0] for each in steps])
    shares = means / np.array([usual[name] for name in names])[:, None]
    stopped = blast.blast_below(shares, blast.OFF_BLAST)
    if not stopped.any():
        return None
    return blast.stop(names[(shares[:, stopped] < blast.OFF_BLAST).any(axis=1).argmax()], span)


def _missing_rows(
    window: SiliconWindow, history: History, periods: Periods, last: int
) -> Withheld | None:
    """The reason, if all process signals are missing in some of the `last` periods."""
    gates = {n: gate for n, gate in enumerate(window.gates) if gate.signal not in window.assayed}
    tags = [n for n, g in gates.items() if g.signal in history and not history[g.signal].held]
    if len(tags) < 2:
        return None
    first, means = gates[tags[0]], np.fmax.reduce(periods.means[0, tags])
    filled, age = fill_from_past(means)
    unfilled = np.isnan(filled) | (age > first.fill)
    if unfilled[-1]:
        return blast.all_silent(first.signal, (first.fill + 1) * window.period)
    if not unfilled[-last:].any():
        return None
    # Casts that went on throughout show that only the link was down. A short window shows no stop.
    uncast = (np.isnan(means) & np.isnan(periods.means[0, 0]))[-last - first.fill :].any()
    return Withheld.of(
        "off_blast" if uncast and not np.isnan(filled[-last]) else "gap",
        "All process signals are missing for part of the last {}, as after a stop.",
        duration(last * window.period),
    )


def _refusal(
    window: SiliconWindow, periods: Periods, newest: list[float], found: Findings
) -> Withheld | None:
    if fault := found.faults.get("si"):
        hottest = float(np.fmax.reduce(fill_from_past(periods.means[0, 0])[0][-DELAYS:]))
        is_hot = fault.code == "unfamiliar" and hottest > window.gates[0].familiar[1]
        return found.with_suspects("si", upset("si", hottest) if is_hot else fault)
    # The newest half period shows a rise sooner, and the whole period for longer.
    values = zip(window.gates, np.fmax(newest, periods.last[0]).tolist(), strict=True)
    if danger := found.danger(window.gates, {gate.signal: value for gate, value in values}):
        return danger
    tags = [gate.signal for gate in window.gates if gate.signal not in window.assayed]
    lost = [name for name in tags if name in found.faults]
    if len(lost) > max(len(tags) / 2, 1):
        return found.with_suspects(lost[0], found.faults[lost[0]])
    return None


def _with_faulty_held(
    window: SiliconWindow, usual: Sequence[float], periods: Periods, faulty: Container[str]
) -> Periods:
    """Holds each faulty signal at its last good level, or else at its level in training."""
    levels = np.array(usual)
    for n, gate in enumerate(window.gates):
        means, (low, high) = periods.means[0, n], gate.training_range(usual[n])
        if gate.signal in faulty and len(sound := means[(low <= means) & (means <= high)]):
            levels[n] = np.median(sound[-LEVEL:])
    actual = np.array([[gate.signal not in faulty for gate in window.gates]])
    return periods.with_constant_signals(actual, levels)
