"""A heat's probe reading, the time since it was taken, and what a bath can do in that time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, sentences
from tuyere_models.data.heats import heat_values
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.measures import conversion
from tuyere_models.plant.unit import Unit

PROBE, MINUTES_SINCE_PROBE = "probe_temperature", "minutes_since_probe"
# °C a minute. Full power on a flat bath is about 10 kWh/t a minute, of which 85 % reaches steel
# that takes 0.228 kWh/t for each degree, and 3 °C a minute are lost.
MAX_HEATING = 35.0
MAX_COOLING = 10.0  # 2 to 4 with the power off, and the rest for additions
HIT = 10  # °C: the error within which the trade counts a prediction or a heat as right
PROBE_ERROR = 5.0  # °C, the standard deviation of a reading
MAX_PROBE_ERROR = 3 * PROBE_ERROR  # two standard deviations between two readings
_ANOTHER = Message("Take another probe before tapping.")

# The words by which plants name the time since the probe.
_MINUTES_IN = {
    **dict.fromkeys(("s", "sec", "secs", "seconds", "秒"), 1 / 60),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "分钟"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "小时"), 60.0),
}
_LETTERS = {"s", "h", "t"}  # alone they may be sulphur, hydrogen or tonnes
_OF_TIME = {*_MINUTES_IN, "time", "age", "delay", "elapsed", "wait", "时间", "间隔"} - _LETTERS
_OF_PROBE = {"probe", "measurement", "reading", "sample", "测温"}
_OF_TEMPERATURE, _SINCE = {"temp", "温度"}, {"since", "after", "后"}
# These are found within a word too, as in SecondsSinceProbe.
_PARTS = {w for w in _OF_TIME | _OF_PROBE | _OF_TEMPERATURE | _SINCE if len(w) > 3 or w > "~"}
_MAX_USUAL_MINUTES = 60  # from the probe to the tap; a time that is usually longer is in seconds


def probe_time_inputs(names: Iterable[str], unit: Unit) -> list[str]:
    """The inputs that most likely give the time since the probe, by their names and units."""
    names = sorted({*names} - unit.claimed_tags | {*unit.signals})
    if MINUTES_SINCE_PROBE in names:
        return [MINUTES_SINCE_PROBE]
    words = {name: _words(" ".join([name, *unit.signal(name).tags])) for name in names}
    since = [n for n in names if words[n] & _SINCE and words[n] & (_OF_PROBE | _OF_TEMPERATURE)]
    times = [
        name
        for name in names
        if _stated_minutes(name, unit)
        or (name in since and words[name] & (_OF_TIME | _LETTERS))
        or (words[name] & _OF_TIME and not words[name] & _OF_TEMPERATURE)
    ]
    late = [name for name in names if name in ArcFurnace.of(unit).at_tapping]
    choices = (
        [name for name in times if name in since],
        [name for name in times if words[name] & _OF_PROBE],
        [name for name in times if name in late],
        [name for name in times if words[name] and words[name] <= _OF_TIME | _LETTERS],
        # What is known only at tapping is, by default, this very time.
        [
            name
            for name in late
            if len(late) == 1 and name not in since and not unit.signal(name).unit
        ],
    )
    return next(filter(None, choices), [])


def _words(name: str) -> set[str]:
    return {*re.findall("[a-z]+", name), *(part for part in _PARTS if part in name)}


def _stated_minutes(name: str, unit: Unit) -> float | None:
    """Minutes in one of the signal's units, where the plant file gives it a unit of time."""
    if stated := unit.signal(name).unit:
        with suppress(ValueError):
            return _MINUTES_IN.get(stated.lower()) or conversion(stated, "min")[0]
    return None


def _minutes(name: str, values: Floats, usual: float | None, unit: Unit) -> float:
    """The first value in minutes. Its unit comes from the plant file, its name or its size."""
    usual = float(np.nanmedian(values)) if usual is None else usual
    spelled = (_words(each) & _MINUTES_IN.keys() for each in (*unit.signal(name).tags, name))
    scales = (
        _stated_minutes(name, unit),
        *(_MINUTES_IN[max(words, key=len)] for words in spelled if words),
        1 / 60 if usual > _MAX_USUAL_MINUTES else 1.0,
    )
    return max(float(values[0]) * next(filter(None, scales)), 0)


@dataclass(frozen=True)
class Probe:
    temperature: float  # °C; NaN where there is none
    impossible: bool
    minutes: float  # from it to the tap; NaN where that is not known

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], unit: Unit, usual: Mapping[str, float]) -> Self:
        """The first heat's probe, even if no model uses it. The other heats show what is usual."""
        names = probe_time_inputs([*usual, *rows[0]], unit)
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

    def is_too_soon_for(self, tap: float) -> bool:
        """Whether no furnace could heat the bath to that temperature in the time."""
        return tap - self.temperature > MAX_PROBE_ERROR + MAX_HEATING * self.minutes

    def doubt(self, tap: float) -> str | None:
        """Why the probe and that tap temperature cannot both be right. None if they can."""
        if self.impossible:
            return sentences(Message("The probe's reading is impossible."), _ANOTHER)
        rise = tap - self.temperature
        if not (self.is_too_soon_for(tap) or -rise > MAX_PROBE_ERROR + MAX_COOLING * self.minutes):
            return None
        change, time = f"{abs(rise):.0f}", Message("{} min", f"{round(self.minutes, 1):g}")
        if rise > 0:
            limit = Message("No furnace heats by {} °C in {}.", change, time)
            cause = Message("The probe is wrong, or the heat is too cold.")
        else:
            limit = Message("No bath cools by {} °C in {}.", change, time)
            cause = Message("The probe is wrong, or the heat is too hot.")
        doubted = Message("The probe reading of {} °C is in doubt.", f"{self.temperature:.0f}")
        return sentences(doubted, limit, cause, _ANOTHER)
