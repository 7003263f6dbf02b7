"""Which signals a heat-level model reads, and what is usual for each."""

import numpy as np

from tuyere_models.core.arrays import Times, distinct
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.data.gate import Gate
from tuyere_models.data.history import History, Series, without_delay
from tuyere_models.data.windows import step_ends, step_means
from tuyere_models.runtime.requirements import good_times, lacking
from tuyere_models.tasks.heat_level.balance import CAUSES, COAL, FLAME, IRON, MEASUREMENTS
from tuyere_models.tasks.heat_level.readings import EarlyReadings, follows_pause
from tuyere_models.tasks.heat_level.requirements import HeatLevelRequirements
from tuyere_models.tasks.heat_level.window import INDICATORS, WATCHED, HeatWindow
from tuyere_models.tasks.silicon.requirements import MIN_PERIODS
from tuyere_models.tasks.silicon.window import DELAYS
from tuyere_training.pipeline.casts import MAX_GAP, laboratory_fill
from tuyere_training.pipeline.gates import learn_gate
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.time_grid import fill_gaps

_PAUSE = 1.4  # usual intervals between readings, after which a reading begins a cast
_MIN_CASTS = 30


def measured(records: Records) -> tuple[History, Times]:
    """The measurements that have enough readings, and the ends of the periods that they span."""
    history, period = records.signals.only(MEASUREMENTS), records.unit.cast_period
    if lacks := HeatLevelRequirements().lacks(records.unit, history, ()):
        raise InputError(
            f"heat-level cannot be trained. {lacking(lacks)} If a column has another name or "
            "unit, give the signal an entry in the plant file"
        )
    ends = {name: step_ends(good_times(history, name), period) for name in history}
    kept = {name: each for name, each in history.items() if len(ends[name]) >= MIN_PERIODS}
    return kept, fill_gaps(distinct(ends[name] for name in kept), period, MAX_GAP)


def choose_window(records: Records, readings: History, ends: Times) -> tuple[HeatWindow, History]:
    """From the periods up to those ends. Also gives each signal's means in them."""
    unit, period = records.unit, records.unit.cast_period
    process = [
        n
        for n in dict.fromkeys((*CAUSES, *WATCHED, *INDICATORS, FLAME))
        if n in records.signals.outline
    ]
    hours = np.unique((ends[:, None] - np.arange(0, period, HOUR)) // HOUR * HOUR)
    table = records.signals.step_means(lambda history: [history[n] for n in process], hours, HOUR)
    hourly = {name: Series(hours, means) for name, means in zip(process, table, strict=True)}
    gates, inputs, moves = [], {}, {}
    for name, series in readings.items():
        means, signal = step_means(without_delay(series), ends, period, DELAYS), unit.signal(name)
        changes = np.abs(np.diff(means[:, -2:]))
        gate = learn_gate(signal, means, laboratory_fill(signal, period) * period // HOUR)
        if gate and np.count_nonzero(changes > 0) >= MIN_PERIODS // 5:
            gates.append(
                gate.model_copy(
                    update={"frozen_after": gate.frozen_after and _hours(gate.frozen_after, period)}
                )
            )
            inputs[name], moves[name] = Series(ends, means[:, -1]), float(np.nanmean(changes))
    if not gates:
        raise InputError(
            f"{' and '.join(readings)} hardly change from one cast period to the next in the "
            "training rows. Is the unit's cast_period as long as its casts?"
        )
    for name, series in hourly.items():
        gate = learn_gate(unit.signal(name), step_means(series, hours, HOUR, DELAYS), 1)
        if name == COAL and np.any(series.value > 0):  # a set point, which may never have moved
            gate = Gate(signal=COAL, fill=1, familiar=unit.signal(COAL).possible)
        if gate and (name == COAL or np.nanmedian(series.value) > 0):
            gates.append(gate)
            inputs[name] = series
    window = HeatWindow(
        period=period,
        gates=gates,
        usual={name: float(np.nanmedian(each.value)) for name, each in inputs.items()},
        moves=moves,
        early=_early_readings(readings[IRON], int(ends[-1])) if IRON in moves else None,
    )
    return window, inputs


def _hours(periods: int, period: int) -> int:
    return max(periods * period // HOUR, 2)


def _early_readings(iron: Series, until: int) -> EarlyReadings:
    """By how much the first reading after a pause is under the others of its cast."""
    kept = ~np.isnan(iron.value) & (iron.time <= until)
    time, value = iron.time[kept], iron.value[kept]
    pause = int(_PAUSE * np.median(np.diff(time)))
    first = follows_pause(time, pause)
    cast = np.cumsum(first)
    later = np.bincount(cast, ~first)[cast[first]]
    rises = (np.bincount(cast, value * ~first)[cast[first]] / later.clip(min=1) - value[first])[
        later > 0
    ]
    low_by = max(float(rises.mean()), 0) if len(rises) >= _MIN_CASTS else 0
    return EarlyReadings(pause=pause, low_by=low_by, share=float(first.mean()))
