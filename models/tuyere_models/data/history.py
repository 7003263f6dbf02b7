"""From raw samples to signals: mapping, units, quality, possible values and derived signals."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import TypeAlias, TypeVar

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times, distinct, extremes, known_mean
from tuyere_models.core.times import MINUTE
from tuyere_models.data.samples import Readings, Samples
from tuyere_models.plant.quality import Scheme, is_good
from tuyere_models.plant.signals import DERIVED, SENTINELS
from tuyere_models.plant.unit import Signal, Unit

# Tags that are logged less than this far apart count as read together.
SAME_SCAN = MINUTE
# CO + CO₂ in top gas, in %; the rest is mostly nitrogen. Outside this the analyser is at fault.
CARBON_OXIDES = (38.0, 52.0)
# Below this pressure drop, in kPa, the furnace is off blast and has no permeability.
MIN_PRESSURE_DROP = 10.0
_MIN_SENTINEL, _SORTED_SENTINELS = min(map(abs, SENTINELS)), sorted(SENTINELS)
_NO_TIMES = np.empty(0, np.int64)

Raw = TypeVar("Raw", Floats, float)


@dataclass(slots=True)
class Series:
    """One signal's values in its own unit. Both arrays have shape (samples,), and may be shared."""

    time: Times
    value: Floats  # NaN where the sample was bad or impossible
    held: bool = False  # reported on change: a value stands until the next sample
    delay: int = 0  # from sampling until the value is known
    # Of a signal with several tags, whose mean `value` is: one hot uptake is a sign of channelling.
    maximum: "Series | None" = None
    spread: "Series | None" = None  # the greatest less the least

    def at(self, times: Times) -> Floats:
        """The value that stood at each time, from the past only."""
        if times is self.time:
            return self.value
        latest = np.searchsorted(self.time, times, side="right") - 1
        stands = (latest >= 0) & (self.held | (times - self.time[latest] < SAME_SCAN))
        return np.where(stands, self.value[latest], np.nan)


# By signal name. A signal without samples is absent.
History: TypeAlias = dict[str, Series]


def as_reported(series: Series | None) -> Series | None:
    """The series on the times at which its values became known."""
    if series and series.delay:
        return replace(series, time=series.time + series.delay, delay=0)
    return series


def without_delay(series: Series) -> Series:
    """The series as if each value had been known when it was sampled."""
    return replace(series, delay=0)


def converted(raw: Raw, signal: Signal) -> Raw:
    if signal.scale == 1 and signal.offset == 0:
        return raw
    with np.errstate(over="ignore"):
        # Rounded to nine places, so that 0.41 MPa is 410 kPa and not a hair more.
        value: Raw = np.rint((raw * signal.scale + signal.offset) * 1e9) / 1e9
    return value


def is_sentinel(raw: Floats) -> Mask:
    large = np.abs(raw) >= _MIN_SENTINEL
    return np.isin(raw, SENTINELS) if np.count_nonzero(large) else large


def is_impossible(values: Floats, signal: Signal) -> Mask:
    return (values < signal.possible[0]) | (values > signal.possible[1])


def faults(readings: Readings, signal: Signal, unit: Unit, dropped: Times) -> dict[str, Mask]:
    """The readings that must not be used, by cause. One reading may have several."""
    return {
        "not a number": np.isnan(readings.value),
        "bad quality": ~is_good(readings.quality, unit.quality),
        "sentinel": is_sentinel(readings.value),
        "every tag read 0": (readings.value == 0)
        & (len(dropped) > 0 and np.isin(readings.time, dropped, assume_unique=True)),
        "impossible": is_impossible(converted(readings.value, signal), signal),
    }


def link_drops(samples: Samples, unit: Unit) -> Times:
    """The times at which every measuring tag read 0, as they do when a link is down."""
    measured = [samples[tag] for tag in unit.measuring_tags if tag in samples]
    # While a tag reads above 0 the link is up, also for the tags that share its times.
    up = next((each.time for each in measured if len(each) and extremes(each.value)[0] > 0), None)
    zeros = [each.time[each.value == 0] for each in measured if each.time is not up]
    if not any(map(len, zeros)):
        return _NO_TIMES
    times, tags = np.unique(np.concatenate(zeros), return_counts=True)
    times = times[tags >= 3]  # oxygen and coal are really cut together
    for readings in measured if len(times) else ():
        alive = readings.time[np.abs(readings.value) > 0]
        times = times[~np.isin(times, alive, assume_unique=True)]
    return times


def checked_tags(
    samples: Samples, unit: Unit, only: Container[str] | None = None
) -> Iterator[tuple[Signal, str, Readings, dict[str, Mask]]]:
    """Each tag that has samples: its signal, name, readings and `faults`, if it may have any.

    Most tags have none, which their least and greatest values are enough to show.
    """
    dropped = codes = is_all_good = None
    for tag, signal in unit.tag_signals:
        readings = samples.get(tag)
        if readings is None or not len(readings.value) or not (only is None or signal.name in only):
            continue
        least, greatest = extremes(readings.value)
        if readings.quality is not codes:
            codes = readings.quality
            is_all_good = _is_one_good_code(*extremes(codes), unit.quality)
        may_have_zero = not (least > 0 or greatest < 0)
        if may_have_zero and dropped is None:
            dropped = link_drops(samples, unit)
        down = dropped if may_have_zero and dropped is not None else _NO_TIMES
        if is_all_good and not len(down) and _is_sound_range(least, greatest, signal):
            yield signal, tag, readings, {}
        else:
            yield signal, tag, readings, faults(readings, signal, unit, down)


def _is_sound_range(least: float, greatest: float, signal: Signal) -> bool:
    """Whether every raw value from `least` to `greatest` is possible, and no sentinel."""
    low, high = signal.possible
    return (
        low <= converted(least, signal) <= high
        and (greatest == least or low <= converted(greatest, signal) <= high)
        and bisect_left(_SORTED_SENTINELS, least) == bisect_right(_SORTED_SENTINELS, greatest)
    )


@lru_cache(256)
def _is_one_good_code(least: int, greatest: int, scheme: Scheme | None) -> bool:
    return least == greatest and bool(is_good(np.array([least]), scheme)[0])


def with_parts(signals: Iterable[str]) -> frozenset[str]:
    """The signals, and those from which any of them may be derived."""
    named = frozenset(signals)
    return named.union(*(with_parts(DERIVED[name]) for name in named & DERIVED.keys()))


def read_history(samples: Samples, unit: Unit, only: Container[str] | None = None) -> History:
    """The unit's signals, or `only` some. Those must be `with_parts`."""
    parts = defaultdict(list)
    terms: dict[str, dict[str, Series]] = defaultdict(dict)
    for signal, tag, readings, bad in checked_tags(samples, unit, only):
        value = converted(readings.value, signal)
        good = np.where(np.logical_or.reduce([*bad.values()]), np.nan, value) if bad else value
        series = Series(readings.time, good, signal.on_change, signal.delay)
        if signal.signs:
            terms[signal.name][tag] = series
        else:
            parts[signal.name].append(series)
    history = {name: own[0] if len(own) == 1 else _mean(own) for name, own in parts.items()}
    for name, by_tag in terms.items():
        history[name] = _sum(unit.signal(name), by_tag)
    for name, (first, second) in DERIVED.items():
        wanted = name not in history and name not in unit.signals and (only is None or name in only)
        if wanted and first in history and second in history:
            history[name] = _derive(unit.signal(name), history[first], history[second])
    return history


def _side_by_side(parts: list[Series]) -> tuple[Times, list[Floats]]:
    """Every part's values at every part's times."""
    time = parts[0].time
    if all(part.time is time or np.array_equal(part.time, time) for part in parts):
        return time, [part.value for part in parts]
    time = all_times(parts)
    return time, [part.value if len(part.time) == len(time) else part.at(time) for part in parts]


def all_times(several: Iterable[Series | Readings]) -> Times:
    """The times at which any of them has a sample."""
    return distinct(series.time for series in several)


def _mean(parts: list[Series]) -> Series:
    (time, values), held, delay = _side_by_side(parts), parts[0].held, parts[0].delay
    mean = reduce(np.add, values) / len(values)
    if np.count_nonzero(mean != mean):
        mean = known_mean(np.array(values), axis=0)
    greatest, least = reduce(np.fmax, values), reduce(np.fmin, values)
    extremes = Series(time, greatest, held, delay), Series(time, greatest - least, held, delay)
    return Series(time, mean, held, delay, *extremes)


def summed(raw: Floats, signal: Signal) -> Floats:
    """A sum's raw values from its tags', shape (tags, samples). NaN where a term is missing."""
    signs = np.array(signal.signs)
    total: Floats = (raw[signs != 0] * signs[signs != 0, None]).sum(axis=0)
    return total if signs.all() else total + known_mean(raw[signs == 0], axis=0)


def _sum(signal: Signal, terms: dict[str, Series]) -> Series:
    time, values = _side_by_side([*terms.values()])
    by_tag, absent = dict(zip(terms, values, strict=True)), np.full(len(time), np.nan)
    value = converted(
        summed(np.array([by_tag.get(t, absent) for t in signal.tags]), signal), signal
    )
    value[is_impossible(value, signal)] = np.nan
    return Series(time, value, signal.on_change, signal.delay)


def _derive(signal: Signal, first: Series, second: Series) -> Series:
    time, parts = _side_by_side([first, second])
    value = derived_values(signal.name, *parts)
    value[is_impossible(value, signal)] = np.nan
    return Series(time, value, first.held and second.held, max(first.delay, second.delay))


def derived_values(name: str, first: Floats, second: Floats) -> Floats:
    """A signal of `DERIVED` from the values of its two parts."""
    if name == "pressure_drop":
        return first - second
    if name == "permeability":
        return first / np.where(second >= MIN_PRESSURE_DROP, second, np.nan)
    oxides = first + second
    oxides[(oxides < CARBON_OXIDES[0]) | (oxides > CARBON_OXIDES[1])] = np.nan
    return 100 * second / oxides
