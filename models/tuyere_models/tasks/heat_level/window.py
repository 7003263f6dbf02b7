"""What the heat-level model reads of the last three days."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from tuyere_models.core.arrays import Floats, Mask, Times, known_mean, median
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.blast import BLAST_SIGNALS, JUST_NOW, blast_below
from tuyere_models.data.gate import Gate
from tuyere_models.data.history import History
from tuyere_models.data.screening import SHUT_OFF
from tuyere_models.data.windows import fill_from_past, step_means_each
from tuyere_models.tasks.heat_level.balance import BLAST, CAUSES, COAL, IRON, MEASUREMENTS
from tuyere_models.tasks.heat_level.coal import rate_at
from tuyere_models.tasks.heat_level.drift import PAST
from tuyere_models.tasks.heat_level.readings import EarlyReadings, hourly, known_readings

WATCHED = (*BLAST_SIGNALS, "top_temperature")  # for signs of a stop or an upset
INDICATORS = ("top_temperature", "top_pressure", "pressure_drop")  # which the forecast reads
_SLOW_BLAST = 0.6  # share of the usual blast, under which the balance does not hold
_METER_ERROR = 0.15  # share by which the blast meter may differ from what the pressures show
_FAILED = 0.5  # share of its usual value, under which a cause's sensor has failed
_DROP_POWER = 1.3  # the pressure drop grows with about this power of the blast
_NEWEST_STEPS = 8  # of JUST_NOW, in which a signal's newest value is looked for
_COAL_CUT = 0.88  # of its mean over the last minutes; a trim goes no lower
_MAX_HOT = 3.0  # usual moves above the window's median, beyond which a reading counts for less


@dataclass(frozen=True)
class Hours:
    """Hours that end at the time of asking, oldest first. Arrays have PAST on their last axis."""

    readings: dict[str, tuple[Times, Floats]]  # each measurement's, one by one
    measured: Floats  # (measurements, PAST): their means; NaN for an hour without one
    counts: Floats
    means: dict[str, Floats]  # of the process signals, as they were measured
    newest: dict[str, float]  # their means in the last minutes, or in the newest row
    causes: dict[str, Floats]  # those that have a value, without gaps
    present: dict[str, float]  # where each cause is expected to stay


class HeatWindow(BaseModel, frozen=True):
    period: int = Field(ge=MINUTE, le=DAY)  # of a cast
    gates: list[Gate] = Field(min_length=1)  # the measurements' first
    usual: dict[str, float]  # each signal's median in training
    moves: dict[str, float]  # each measurement's mean change from one period to the next
    early: EarlyReadings | None = None

    @cached_property
    def measurements(self) -> list[str]:
        return [name for name in MEASUREMENTS if name in self.moves]

    @cached_property
    def process(self) -> list[Gate]:
        return self.gates[len(self.measurements) :]

    def hours(self, history: History, at: int) -> Hours:
        readings = {name: self._readings(history, name, at) for name in self.measurements}
        each = (
            hourly(time, self._tamed(n, value), at, PAST) for n, (time, value) in readings.items()
        )
        measured, counts = map(np.array, zip(*each, strict=True))
        names, times = [gate.signal for gate in self.process], np.array([at])
        series = [history.get(name) for name in names]
        table = step_means_each(series, times, HOUR, PAST)[:, 0]
        lately = fill_from_past(step_means_each(series, times, JUST_NOW, _NEWEST_STEPS)[:, 0])[0]
        # The newest values are checked as one more hour.
        both = dict(zip(names, np.column_stack([table, lately[:, -1]]), strict=True))
        causes, present = {}, {}
        for name, sound in self._sound(both).items():
            if len(known := sound[sound == sound]):
                filled, steady = fill_from_past(sound)[0], CAUSES[name].steady_hours
                filled[filled != filled] = known[0]
                causes[name] = filled[:-1]
                present[name] = float(causes[name][-steady:].mean() if steady else filled[-1])
        if COAL in present and (rate := rate_at(history.get(COAL), at)) == rate:
            # A cut goes with one of blast, whose mean over the last minutes shows it only in part.
            present[COAL] = max(rate, _COAL_CUT * present[COAL])
        means, newest = (dict(zip(names, e, strict=True)) for e in (table, lately[:, -1].tolist()))
        return Hours(readings, measured, counts, means, newest, causes, present)

    def blast_is_below(self, means: dict[str, Floats], share: float) -> Mask:
        """The steps in which blast is under that share of the usual. False if none is measured."""
        shares = [means[name] / self.usual[name] for name in BLAST_SIGNALS if name in means]
        return blast_below(np.array(shares or [np.full(1, np.nan)]), share)

    def _readings(self, history: History, name: str, at: int) -> tuple[Times, Floats]:
        time, value = known_readings(history.get(name), at, PAST * HOUR)
        return time, self.early.corrected(time, value) if name == IRON and self.early else value

    def _tamed(self, name: str, value: Floats) -> Floats:
        """Si swings far higher than it can fall, and such a peak is soon over."""
        if name == IRON or not len(value):
            return value
        width = _MAX_HOT * self.moves[name]
        over = (value - median(value)).clip(min=0)
        return np.asarray(value - over + width * np.arcsinh(over / width))

    def _sound(self, means: dict[str, Floats]) -> dict[str, Floats]:
        """The causes, without the hours of a stop and those in which a sensor is wrong."""
        stopped, sound = self.blast_is_below(means, _SLOW_BLAST), {}
        for gate in self.process:
            if (name := gate.signal) in CAUSES:
                low, high = (0, np.inf) if name == COAL else gate.familiar
                if name not in SHUT_OFF:
                    low = max(low, _FAILED * self.usual[name])
                wrong = stopped | (means[name] < low) | (means[name] > high)
                sound[name] = np.where(wrong, np.nan, means[name])
        if BLAST in sound and "pressure_drop" in means:
            ratio = sound[BLAST] / means["pressure_drop"].clip(min=1) ** (1 / _DROP_POWER)
            sound[BLAST][np.abs(ratio / known_mean(ratio) - 1) > _METER_ERROR] = np.nan
        return sound
