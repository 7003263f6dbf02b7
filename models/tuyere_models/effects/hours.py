"""A furnace's records as hourly means, without the hours that say nothing about its matrix."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.blast import BLAST_SIGNALS, OFF_BLAST, blast_below
from tuyere_models.data.cuts import Cut, cuts_between
from tuyere_models.data.gate import FROZEN_CHANCE
from tuyere_models.data.history import History, Series, without_delay
from tuyere_models.data.run_lengths import whole_runs
from tuyere_models.data.windows import fill_from_past, step_means_each
from tuyere_models.tasks.health.gate import FLOW_EXPONENT, drive, impossible_flow
from tuyere_models.tasks.health.grades import LABELS, MAX_GRADE_AGE, standing_grades
from tuyere_models.tasks.health.normal import ATMOSPHERE

# Each reads a span, from its start to its end.
ReadSignals: TypeAlias = Callable[[int, int, Collection[str]], History]
ReadGrades: TypeAlias = Callable[[int, int], Series | None]

RESPONSES = ("eta_co", "pressure_drop", "top_temperature", "cooling_water_rise")
_SIGNALS = (*RESPONSES, "blast_volume", "blast_pressure", "top_pressure")
_GAS = ("pressure_drop", "blast_volume", "top_pressure")
_STRETCH = 10 * DAY  # of samples in memory at a time
_MAX_PERIOD = 8  # hours: a reading that is taken once a shift stands for that shift
_MIN_FROZEN, _MAX_FROZEN = 2, 24  # hours in which a mean repeats the one before
_TYPICAL_TOP_PRESSURE = 200.0  # kPa, for a furnace that does not record its own


@dataclass(frozen=True)
class Hours:
    """Every array has shape (hours,). Hour n ends n + 1 hours after `start`."""

    start: int
    means: dict[str, Floats]  # by signal; NaN if missing, bad or frozen, and in a cut or stop
    cuts: Sequence[Cut]
    stopped: Mask
    left_out: Mask  # for a cut or a stop

    @classmethod
    def read(cls, history: ReadSignals, start: int, end: int) -> Self:
        """`start` and `end` are on the hour."""
        parts, held = [], set()
        for first, last in _stretches(start, end):
            signals = history(first, last, _SIGNALS)
            several = [(each := signals.get(name)) and without_delay(each) for name in _SIGNALS]
            parts.append(step_means_each(several, np.array([last]), HOUR, (last - first) // HOUR))
            held |= {name for name, each in signals.items() if each.held}
        means = dict(zip(_SIGNALS, np.concatenate(parts, axis=-1)[:, 0], strict=True))
        cuts = cuts_between(lambda first, last: history(first, last, BLAST_SIGNALS), start, end)
        shares = np.array([means[name] / _on_blast(means[name]) for name in BLAST_SIGNALS])
        stopped = blast_below(shares, OFF_BLAST)
        left_out = stopped.copy()
        for cut in cuts:
            hours = slice((cut.start - start) // HOUR, -((start - cut.end) // HOUR))
            left_out[hours], stopped[hours] = True, cut.kind == "stop"
        for name, own in means.items():
            if name in RESPONSES and name not in held:
                own[_frozen(own)] = np.nan
            means[name] = np.where(left_out, np.nan, _filled(own, left_out))
        means["blast_volume"][_meter_failed(means)] = np.nan
        return cls(start, means, cuts, stopped, left_out)

    def __len__(self) -> int:
        return len(self.stopped)

    def time(self, hour: int) -> int:
        """When that hour begins."""
        return self.start + hour * HOUR

    def between(self, first: int, last: int) -> Self:
        """From the hour `first` on, and without `last`."""
        own = slice(first, last)
        means = {name: each[own] for name, each in self.means.items()}
        return type(self)(self.time(first), means, self.cuts, self.stopped[own], self.left_out[own])

    def drop_at_equal_blast(self, like: slice) -> Floats:
        """The pressure drop, had blast and top pressure always been those of the hours `like`."""
        drop, blast, top = (self.means[name] for name in _GAS)
        usual_top = _mean(top[like], _mean(top, _TYPICAL_TOP_PRESSURE))
        driving = drive(drop.clip(min=0), np.nan_to_num(top, nan=usual_top))
        driving *= (_mean(blast[like], np.nan) / blast) ** FLOW_EXPONENT
        at_top = usual_top + ATMOSPHERE
        corrected: Floats = np.sqrt(at_top**2 + driving) - at_top
        return corrected


def hours_by_grade(grades: ReadGrades, start: int, end: int) -> Floats:
    """Shape (grades, hours): the share of each hour for which each grade, from 1 to 9, stood."""
    parts = []
    for first, last in _stretches(start, end):
        minutes: Times = np.arange(first + MINUTE, last + 1, MINUTE)
        given = grades(first - MAX_GRADE_AGE, last)
        stood = standing_grades(given, minutes).round() if given else np.zeros(len(minutes))
        parts.append(
            [(stood == grade).reshape(-1, HOUR // MINUTE).mean(axis=1) for grade in LABELS]
        )
    return np.concatenate(parts, axis=1)


def _stretches(start: int, end: int) -> Iterator[tuple[int, int]]:
    return ((first, min(first + _STRETCH, end)) for first in range(start, end, _STRETCH))


def _mean(values: Floats, otherwise: float) -> float:
    known = values[values == values]
    return float(known.mean()) if len(known) else otherwise


def _on_blast(means: Floats) -> float:
    """The usual value while the furnace runs, even if it mostly stood. NaN if there is none."""
    known = means[means > 0]
    return float(np.quantile(known, 0.8)) if len(known) else np.nan


def _frozen(means: Floats) -> Mask:
    """The hours that repeat the one before, in a run that is too long for chance."""
    frozen, known = np.zeros(len(means), bool), np.flatnonzero(means == means)
    repeats = np.isclose(means[known[1:]], means[known[:-1]], rtol=1e-12, atol=0)
    repeating = (repeats.sum() + 0.5) / (len(repeats) + 1)
    needed = math.ceil(math.log(FROZEN_CHANCE) / math.log(repeating))
    frozen[known[1:]] = whole_runs(repeats, min(max(needed, _MIN_FROZEN), _MAX_FROZEN))
    return frozen


def _filled(means: Floats, left_out: Mask) -> Floats:
    """Where readings are hours apart, each stands until the next is due."""
    known = np.flatnonzero(means == means)
    period = min(np.median(np.diff(known)), _MAX_PERIOD) if len(known) > 1 else 1
    filled, age = fill_from_past(np.where(left_out, np.nan, means))
    return np.where(age < period, filled, np.nan)


def _meter_failed(means: dict[str, Floats]) -> Mask:
    """Where the pressures contradict the blast volume, or it is too low to be compared."""
    drop, blast, top = (means[name] for name in _GAS)
    driving = drive(drop, np.nan_to_num(top, nan=_mean(top, _TYPICAL_TOP_PRESSURE))).clip(min=1e-9)
    metered, implied = (
        blast / _on_blast(blast),
        (driving / _on_blast(driving)) ** (1 / FLOW_EXPONENT),
    )
    return impossible_flow(metered, implied) | (metered < OFF_BLAST)
