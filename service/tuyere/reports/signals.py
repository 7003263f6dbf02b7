"""The shift report's sections on signals: means and spreads, and casts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from tuyere.reports.shift import Rows, Section, Sheet, Shift
from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Name
from tuyere_models.core.times import MINUTE, iso
from tuyere_models.data.history import Series
from tuyere_models.plant.signals import GRADE

ASSAYS = ("si", "s", "hot_metal_temperature")
_FIGURES = ("mean", "sd", "min", "max")


def _levels(shift: Shift) -> Iterator[dict[str, Any]]:
    unit, start, end = shift.stored.unit, shift.start, shift.end
    for name, series in shift.history.items():
        signal, entry = unit.signal(name), unit.signals.get(name)
        if name == GRADE or (entry and entry.stages == "counter"):
            continue  # a counter starts again with each heat, so its mean says nothing
        weigh = _assays if signal.sampled else _held_values if series.held else _samples
        values, weights, count = weigh(series, start, end)
        if count:
            mean = np.average(values, weights=weights)
            sd = round(np.average((values - mean) ** 2, weights=weights) ** 0.5, 9)
            figures = f"{mean:.5g}", f"{sd:.5g}", values.min().round(6), values.max().round(6)
            named = dict(zip(_FIGURES, map(float, figures), strict=True))
            yield {"signal": name, "unit": signal.unit, "count": count} | named


def _assays(series: Series, start: int, end: int) -> tuple[Floats, Floats, int]:
    """The good values, their weights, and their number."""
    _, values = _within(series, start, end)
    return values, np.ones(len(values)), len(values)


def _samples(series: Series, start: int, end: int) -> tuple[Floats, Floats, int]:
    """As `_assays`, but it counts minutes. A burst of samples weighs only as long as it lasts."""
    time, values = _within(series, start, end)
    usual = np.median(np.diff(series.time)) if len(series.time) > 1 else MINUTE
    lasted = np.diff(time, append=np.inf) / usual
    minutes = np.count_nonzero(np.diff((time - start) // MINUTE, prepend=-1))
    return values, np.where(lasted < 0.5, lasted, 1), int(minutes)


def _held_values(series: Series, start: int, end: int) -> tuple[Floats, Floats, int]:
    """As `_samples`, for a signal that reports on change. Each value weighs as long as it stood."""
    time = np.append(start, series.time[(series.time > start) & (series.time < end)])
    values, lasted = series.at(time), np.diff(time, append=end) / MINUTE
    good = ~np.isnan(values)
    return values[good], lasted[good], int(np.ceil(lasted[good].sum().round(6)))


def _casts(shift: Shift) -> list[dict[str, Any]]:
    """One row for each time of sampling."""
    rows: dict[int, dict[str, float | None]] = defaultdict(lambda: dict.fromkeys(ASSAYS))
    for name in ASSAYS:
        if name in shift.history:
            times, values = _within(shift.history[name], shift.start, shift.end)
            for time, value in zip(times.tolist(), values.tolist(), strict=True):
                rows[time][name] = value
    return [{"time": iso(time), **rows[time]} for time in sorted(rows)]


def _within(series: Series, start: int, end: int) -> tuple[Times, Floats]:
    own = (series.time >= start) & (series.time < end) & ~np.isnan(series.value)
    return series.time[own], series.value[own]


def _level_rows(levels: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in levels:
        figures = (row[name] for name in (*_FIGURES, "count"))
        yield sheet.say(Name(row["signal"])), row["unit"], *figures


def _cast_rows(casts: list[dict[str, Any]], sheet: Sheet) -> Rows:
    return ((sheet.time(row["time"]), *(row[name] for name in ASSAYS)) for row in casts)


LEVELS = Section(
    "signals",
    lambda unit: True,
    lambda shift: list(_levels(shift)),
    ("Means and spreads", "Signal", "Unit of measure", "Mean", "SD", "Lowest", "Highest", "Values"),
    _level_rows,
    place=1,
)
CASTS = Section(
    "casts",
    lambda unit: "si" in unit.known,
    _casts,
    ("Casts", "Time", "Si, %", "S, %", "Hot metal, °C"),
    _cast_rows,
)
