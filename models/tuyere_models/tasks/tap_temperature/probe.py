"""A heat's probe reading, the time since it was taken, and what a bath can do in that time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tuyere_models.arrays import Floats
from tuyere_models.heats import heat_values
from tuyere_models.measures import conversion
from tuyere_models.plant import Unit

PROBE, MINUTES_SINCE_PROBE = "probe_temperature", "minutes_since_probe"
# °C a minute. Full power on a flat bath is about 10 kWh/t a minute, of which 85 % reaches steel
# that takes 0.228 kWh/t for each degree, and 3 °C a minute are lost.
MAX_HEATING = 35.0
MAX_COOLING = 10.0  # 2 to 4 with the power off, and the rest for additions
MAX_PROBE_ERROR = 15.0  # °C: two standard deviations between two readings that each err by 5

_MINUTES_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), 1 / 60),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "分"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "小时"), 60.0),
    "ms": 1 / 60_000,
}
_OF_TIME = {*_MINUTES_IN, "time", "age", "delay", "elapsed", "wait", "lag", "时间", "间隔"}
_OF_PROBE = {"probe", "probing", "measurement", "reading", "sample", "temp", "temperature", "测温"}
_WORD = re.compile("|".join(["[a-z]+", *sorted(w for w in _OF_TIME | _OF_PROBE if w > "~")]))
_MAX_USUAL_MINUTES = 60  # from the probe to the tap; a time that is usually longer is in seconds


def timers(names: Iterable[str], unit: Unit) -> list[str]:
    """Those of the names that may give the time since the probe, by the best evidence there is."""
    words = {name: set(_WORD.findall(name)) for name in names}
    times = [n for n in words if words[n] & _OF_TIME or _stated_minutes(n, unit) is not None]
    choices = (
        [name for name in words if name == MINUTES_SINCE_PROBE],
        [name for name in times if words[name] & _OF_PROBE],
        [name for name in times if name in unit.at_tapping],
        [name for name in times if words[name] and words[name] <= _OF_TIME],
    )
    return next(filter(None, choices), [])


def _stated_minutes(name: str, unit: Unit) -> float | None:
    """Minutes in one of the signal's units, where the plant file gives it a unit of time."""
    if (entry := unit.signals.get(name)) and entry.unit:
        with suppress(ValueError):
            return _MINUTES_IN.get(entry.unit.lower()) or conversion(entry.unit, "min")[0]
    return None


def _minutes(name: str, values: Floats, usual: float | None, unit: Unit) -> float:
    """The first value in minutes. Its unit is the plant file's, its name's, or told by its size."""
    spelled = (word for each in (*unit.signal(name).tags, name) for word in _WORD.findall(each))
    scale = _stated_minutes(name, unit) or next(filter(None, map(_MINUTES_IN.get, spelled)), None)
    if scale is None:
        usual = float(np.nanmedian(values)) if usual is None else usual
        scale = 1 / 60 if usual > _MAX_USUAL_MINUTES else 1
    return max(float(values[0]) * scale, 0)


@dataclass(frozen=True)
class Probe:
    temperature: float  # °C; NaN where there is none
    impossible: bool
    minutes: float  # from it to the tap; NaN where that is not known

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], unit: Unit, usual: Mapping[str, float]) -> Self:
        """Of the first heat, whether or not a model uses it. The others show what is usual."""
        names = timers({*unit.signals, *usual, *rows[0]}, unit)
        values, impossible = heat_values(rows, [PROBE, *names], unit)
        # Of several, such as the time with the power on, none is longer than the whole.
        minutes = max(
            (
                _minutes(name, own, usual.get(name), unit)
                for name, own in zip(names, values.T[1:], strict=True)
                if not np.isnan(own[0])
            ),
            default=np.nan,
        )
        return cls(float(values[0, 0]), bool(impossible[0, 0]), minutes)

    def doubt(self, tap: float) -> str | None:
        """Why the probe and that tap temperature cannot both be right, if they cannot."""
        if self.impossible:
            return "The probe's reading is impossible. Take another probe before tapping."
        rise = tap - self.temperature
        rate = MAX_HEATING if rise > 0 else MAX_COOLING
        if not abs(rise) > MAX_PROBE_ERROR + rate * self.minutes:
            return None
        change = f"{abs(rise):.0f} °C in {round(self.minutes, 1):g} min"
        cause = (
            f"No furnace heats by {change}, so the probe is wrong or the heat is too cold."
            if rise > 0
            else f"No bath cools by {change}, so the probe is wrong or the heat is too hot."
        )
        doubted = f"This answer doubts the probe of {self.temperature:.0f} °C."
        return f"{doubted} {cause} Take another probe before tapping."
