"""From raw samples to signals: mapping, units, quality, possible values and derived signals."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from tuyere_models.arrays import Floats, Mask, Times
from tuyere_models.plant import Signal, Unit
from tuyere_models.quality import is_good
from tuyere_models.samples import Readings, Samples
from tuyere_models.signals import DERIVED, SENTINELS
from tuyere_models.times import MINUTE

# Tags that are logged less than this far apart count as read together.
TOGETHER = MINUTE
# CO + CO₂ in top gas, in %; the rest is mostly nitrogen. Outside this the analyser is at fault.
CARBON_OXIDES = (38.0, 52.0)
# Below this pressure drop, in kPa, the furnace is off blast and has no permeability.
LEAST_PRESSURE_DROP = 10.0


@dataclass(frozen=True)
class Series:
    """One signal's values in its own unit. Both arrays have shape (samples,)."""

    time: Times
    value: Floats  # NaN where the sample was bad or impossible
    held: bool = False  # reported on change: a value stands until the next sample
    delay: int = 0  # from sampling until the value is known
    # Of a signal with several tags, whose mean `value` is: one hot uptake is a sign of channelling.
    maximum: "Series | None" = None
    spread: "Series | None" = None  # the greatest less the least

    def at(self, times: Times) -> Floats:
        """The value that stood at each time, from the past only."""
        latest = np.searchsorted(self.time, times, side="right") - 1
        stands = (latest >= 0) & (self.held | (times - self.time[latest] < TOGETHER))
        return np.where(stands, self.value[latest], np.nan)


# By signal name. A signal without samples is absent.
History: TypeAlias = dict[str, Series]


def as_reported(series: Series | None) -> Series | None:
    """The series on the times at which its values became known."""
    if series and series.delay:
        return replace(series, time=series.time + series.delay, delay=0)
    return series


def without_delay(series: Series) -> Series:
    """The series as it is known with hindsight."""
    return replace(series, delay=0)


def converted(raw: Floats, signal: Signal) -> Floats:
    if (signal.scale, signal.offset) == (1, 0):
        return raw
    with np.errstate(over="ignore"):
        # Rounded, so that 0.41 MPa is 410 kPa and not a hair more.
        return np.round(raw * signal.scale + signal.offset, 9)


def is_sentinel(raw: Floats) -> Mask:
    return np.isin(raw, SENTINELS)


def is_impossible(values: Floats, signal: Signal) -> Mask:
    return (values < signal.possible[0]) | (values > signal.possible[1])


def faults(readings: Readings, signal: Signal, unit: Unit, dropped: Times) -> dict[str, Mask]:
    """The readings that must not be used, by cause. One reading may have several."""
    return {
        "not a number": np.isnan(readings.value),
        "bad quality": ~is_good(readings.quality, unit.quality),
        "sentinel": is_sentinel(readings.value),
        "every tag read 0": np.isin(readings.time, dropped) & (readings.value == 0),
        "impossible": is_impossible(converted(readings.value, signal), signal),
    }


def link_drops(samples: Samples, unit: Unit) -> Times:
    """The times at which every measuring tag read 0, as they do when a link is down."""
    measured = [
        samples[tag]
        for signal in unit.named_signals.values()
        if not (signal.sampled or signal.on_change or signal.name in unit.staged)
        for tag in signal.tags
        if tag in samples
    ]
    zeros = [readings.time[readings.value == 0] for readings in measured]
    times, tags = np.unique(np.concatenate([np.empty(0, np.int64), *zeros]), return_counts=True)
    times = times[tags >= 3]  # oxygen and coal are really cut together
    for readings in measured if len(times) else ():
        times = times[~np.isin(times, readings.time[np.abs(readings.value) > 0])]
    return times


def held_tags(unit: Unit) -> list[str]:
    signals = unit.named_signals.values()
    return [tag for signal in signals if signal.on_change for tag in signal.tags]


def read_history(samples: Samples, unit: Unit) -> History:
    dropped = link_drops(samples, unit)
    history = {}
    for name, signal in unit.named_signals.items():
        tags = [samples[tag] for tag in signal.tags if tag in samples]
        parts = [_usable(readings, signal, unit, dropped) for readings in tags if len(readings)]
        if parts:
            history[name] = parts[0] if len(parts) == 1 else _mean(parts)
    for name, (first, second) in DERIVED.items():
        if name not in history and name not in unit.signals and {first, second} <= history.keys():
            history[name] = _derive(unit.signal(name), history[first], history[second])
    return history


def _usable(readings: Readings, signal: Signal, unit: Unit, dropped: Times) -> Series:
    bad = np.any(list(faults(readings, signal, unit, dropped).values()), axis=0)
    value = np.where(bad, np.nan, converted(readings.value, signal))
    return Series(readings.time, value, signal.on_change, signal.delay)


def _side_by_side(parts: list[Series]) -> tuple[Times, Floats]:
    """Every part's value at every part's times, shape (parts, times)."""
    if all(np.array_equal(part.time, parts[0].time) for part in parts[1:]):
        return parts[0].time, np.stack([part.value for part in parts])
    time = np.unique(np.concatenate([part.time for part in parts]))
    return time, np.stack([part.at(time) for part in parts])


def _mean(parts: list[Series]) -> Series:
    time, values = _side_by_side(parts)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)
    series = partial(Series, time, held=parts[0].held, delay=parts[0].delay)
    greatest, least = np.fmax.reduce(values), np.fmin.reduce(values)
    return series(mean, maximum=series(greatest), spread=series(greatest - least))


def _derive(signal: Signal, first: Series, second: Series) -> Series:
    time, (a, b) = _side_by_side([first, second])
    with np.errstate(invalid="ignore", divide="ignore"):
        if signal.name == "pressure_drop":
            value = a - b
        elif signal.name == "permeability":
            value = np.where(b >= LEAST_PRESSURE_DROP, a / b, np.nan)
        else:
            sound = (a + b >= CARBON_OXIDES[0]) & (a + b <= CARBON_OXIDES[1])
            value = np.where(sound, 100 * b / (a + b), np.nan)
    value = np.where(is_impossible(value, signal), np.nan, value)
    return Series(time, value, first.held and second.held, max(first.delay, second.delay))
