"""When there is no forecast of the hearth's heat, and when there is a forecast but no advice."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.arrays import known_mean, median
from tuyere_models.core.messages import Message, Name, four_digits
from tuyere_models.core.times import HOUR, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data import blast
from tuyere_models.data.history import History
from tuyere_models.data.pace import LOOKED_AT, longest_silence
from tuyere_models.data.screening import screen
from tuyere_models.tasks.health.rule import CHILL
from tuyere_models.tasks.heat_level.balance import COAL, IRON, SI
from tuyere_models.tasks.heat_level.course import Course
from tuyere_models.tasks.heat_level.drift import PAST, SHOWN
from tuyere_models.tasks.heat_level.window import WATCHED, HeatWindow, Hours
from tuyere_models.tasks.silicon.guards import recent_stop

UPSET, RESTART = "upset", "restart"
_MIN_READING_HOURS = 3  # that have a reading, in the window
_MAX_AGE = 7 * HOUR  # for advice: a cast's length, and a laboratory that is some hours late
_RESTART_HOURS = 8  # until the iron is from burden that was charged after the stop
_MAX_SILENCE = 2  # hours
# From each signal's median of the last days. Stove changes move them by about half as much.
_CUT, _TIGHT, _HOT_TOP = 0.93, 1.18, 150.0  # two shares, and K
_MIN_COAL = 0.25  # share of the usual rate, under which injection has stopped or its meter has
_CHILLED_IRON = 50.0  # K under its normal


@dataclass(frozen=True)
class Checked:
    hours: Hours
    faults: dict[str, Withheld]  # the measurements that cannot be forecast
    notes: list[Message]
    frozen_link: Withheld | None


def check(window: HeatWindow, history: History, at: int) -> Checked | Withheld:
    """The model's checked inputs, or the reason to give no forecast."""
    if stopped := recent_stop(window.usual, history, at, blast.JUST_NOW, blast.JUST_NOW):
        return stopped
    usual = {name: window.usual[name] for name in window.measurements}
    screened = screen(history, window.gates, usual, at, HOUR, PAST, SHOWN * HOUR)
    hours, faults = window.hours(screened.history, at), {}
    for gate, means in zip(window.gates, hours.measured, strict=False):
        name = gate.signal
        if fault := screened.faults.get(name) or _unfit(window, name, hours, history, at):
            faults[name] = fault
        elif np.count_nonzero(means == means) < _MIN_READING_HOURS:
            few = Message("{} has too few readings to show its level.", Name(name))
            faults[name] = Withheld("short_history", few)
    if len(faults) == len(usual):
        return _silence(hours) or next(iter(faults.values()))
    # Old readings still show how the heat has drifted, but wrong ones must not be read.
    wrong = [[name in faults and faults[name].code not in ("stale", "bad_data")] for name in usual]
    hours = replace(hours, counts=np.where(wrong, 0, hours.counts))
    frozen = (why.message for name, why in screened.faults.items() if name in hours.causes)
    lost = (
        Message("{} is not known, so it is taken as unchanged.", Name(name))
        for name, means in hours.means.items()
        if name in hours.causes and np.isnan(means[-SHOWN:]).all()
    )
    return Checked(hours, faults, [*screened.notes.values(), *frozen, *lost], screened.frozen_link)


def _unfit(
    window: HeatWindow, name: str, hours: Hours, history: History, at: int
) -> Withheld | None:
    row = window.measurements.index(name)
    gate, means = window.gates[row], hours.measured[[row]]
    return gate.objections(history.get(name), np.array([at]), means, HOUR, 1).get(0)


def _silence(hours: Hours) -> Withheld | None:
    if hours.means and all(np.isnan(m[-_MAX_SILENCE:]).all() for m in hours.means.values()):
        return blast.all_silent(next(iter(hours.means)), _MAX_SILENCE * HOUR)
    return None


def objection(window: HeatWindow, checked: Checked) -> Withheld | None:
    """Why the furnace or its data are not fit for advice."""
    hours = checked.hours
    doubted = (fault for fault in checked.faults.values() if fault.code == "doubted")
    return (
        checked.frozen_link
        or _silence(hours)
        or _restart(window, hours)
        or _upset(hours)
        or next(doubted, None)
    )


def stale(
    window: HeatWindow, hours: Hours, names: list[str], history: History, at: int
) -> Withheld | None:
    """The reason, if none of those measurements is recent enough to act on."""
    for name in names:
        allowed = max(_MAX_AGE, history[name].delay + 2 * window.period)
        if (age := at - hours.readings[name][0].item(-1)) <= allowed:
            return None
    return Withheld.of(
        "stale", "The newest reading of {} is {} old: too old to act on.", Name(name), duration(age)
    )


def unwatched(window: HeatWindow, history: History, at: int) -> Withheld | None:
    """The reason, if every process signal is overdue by its own pace: an upset would go unseen."""
    overdue = []
    for gate in window.process:
        if (series := history.get(gate.signal)) and not series.held:
            known = at - series.delay
            rows = slice(*series.time.searchsorted([at - PAST * HOUR, known], "right"))
            if len(times := series.time[rows][-LOOKED_AT:]):
                if known - times[-1] <= (allowed := longest_silence(times)):
                    return None
                overdue.append(blast.all_silent(gate.signal, allowed))
    return next(iter(overdue), None)


def coal_cut(window: HeatWindow, rate: float) -> Withheld | None:
    """The reason, if so much coal is lacking that no trim of it would do."""
    if rate > _MIN_COAL * window.usual[COAL]:
        return None
    return Withheld.of(
        "coal_cut",
        "The coal rate reads {} t/h against its usual {}. If that is true, the fuel that is "
        "lacking needs coke.",
        four_digits(rate),
        four_digits(window.usual[COAL]),
    )


def _restart(window: HeatWindow, hours: Hours) -> Withheld | None:
    stopped = window.blast_is_below(hours.means, blast.OFF_BLAST) | np.zeros(PAST, bool)
    if hours.means:
        # Many plants record no rows during a stop. Casts that went on show a lost link instead.
        silent = np.asarray(np.isnan([*hours.means.values(), *hours.measured]).all(axis=0))
        stopped[1:] |= silent[1:] & silent[:-1]
    if not stopped[-_RESTART_HOURS:].any():
        return None
    return Withheld.of(
        RESTART,
        "The furnace was stopped within the last {} h, and its heat has not settled.",
        _RESTART_HOURS,
    )


def _upset(hours: Hours) -> Withheld | None:
    names, newest = [name for name in WATCHED if name in hours.means], hours.newest
    level = {n: float(median(m[m == m])) for n in names if known_mean(m := hours.means[n]) > 0}
    share = {name: newest[name] / max(each, 1) for name, each in level.items()}
    gas = [name for name in blast.BLAST_SIGNALS if name in share]
    signs = {
        "pressure_drop": share.get("pressure_drop", 1) > _TIGHT,
        "top_temperature": any(newest[n] > level[n] + _HOT_TOP for n in level.keys() - set(gas)),
    }
    if blast.blast_below(np.array([share[name] for name in gas]), _CUT):
        signs = {next(name for name in gas if share[name] < _CUT): True}
    if not (name := next((name for name, shows in signs.items() if shows), None)):
        return None
    return Withheld.of(
        UPSET,
        "{} reads {} against its usual {}: the furnace is upset, or on reduced blast.",
        Name(name),
        four_digits(newest[name]),
        four_digits(level[name]),
    )


def is_chilled(course: Course, bands: Mapping[str, tuple[float, float]]) -> bool:
    """Whether the level, or each of the two newest readings, is far under the band's middle."""
    for name, band in bands.items():
        middle = sum(band) / 2
        limit = {SI: middle * (1 + CHILL), IRON: middle - _CHILLED_IRON}[name]
        if min(course.now(name), course.hours.readings[name][1][-2:].max()) < min(limit, band[0]):
            return True
    return False
