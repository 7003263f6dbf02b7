"""What the signals did in a span: their levels, the assays, and the gaps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tuyere.freshness import is_regular, longest_silence
from tuyere_models.arrays import Floats, Times
from tuyere_models.history import History, Series
from tuyere_models.plant import Unit
from tuyere_models.signals import GRADE
from tuyere_models.times import MINUTE, iso
from tuyere_models.windows import step_means

ASSAYS = ("si", "s", "hot_metal_temperature")


def levels(history: History, unit: Unit, start: int, end: int) -> Iterator[dict[str, Any]]:
    """Of the assays, or of the minutes' means, so that a burst of samples weighs no more."""
    minutes = np.arange(start + MINUTE, end + MINUTE, MINUTE) - 1
    for name, series in history.items():
        signal = unit.signal(name)
        if signal.sampled:
            values = _within(series, start, end)[1]
        else:
            values = step_means(series, minutes, MINUTE, 1)
            values = values[~np.isnan(values)]
        if len(values) and name != GRADE:
            figures = {
                "mean": values.mean(),
                "sd": values.std(),
                "min": values.min(),
                "max": values.max(),
            }
            yield {"signal": name, "unit": signal.unit, "count": len(values)} | {
                figure: float(f"{value:.5g}") for figure, value in figures.items()
            }


def assays(history: History, start: int, end: int) -> list[dict[str, Any]]:
    """One row for each time of sampling."""
    rows: dict[int, dict[str, float | None]] = defaultdict(lambda: dict.fromkeys(ASSAYS))
    for name in ASSAYS:
        if name in history:
            times, values = _within(history[name], start, end)
            for time, value in zip(times.tolist(), values.tolist(), strict=True):
                rows[time][name] = value
    return [{"time": iso(time), **rows[time]} for time in sorted(rows)]


def signal_gaps(
    history: History, unit: Unit, expected: set[str], start: int, end: int
) -> list[dict[str, Any]]:
    """`expected` signals have been heard from, though perhaps not in this `history`."""
    spans = {}
    for name in dict.fromkeys([*history, *sorted(expected)]):
        if is_regular(unit, name):
            series = history.get(name) or Series(np.empty(0, np.int64), np.empty(0))
            good = series.time[~np.isnan(series.value)]
            spans[name] = silences(good, longest_silence(series.time), start, end)
    return gap_rows(spans)


def silences(times: Times, allowed: int, start: int, end: int) -> list[tuple[int, int]]:
    """From one time to the next wherever that is longer than `allowed`, cut to the span."""
    opening = [] if len(times) and times[0] <= start else [start]
    edges = np.array([*opening, *times[times < end], end], np.int64)
    long = np.flatnonzero((np.diff(edges) > allowed) & (edges[1:] > start))
    return [(max(int(edges[n]), start), int(edges[n + 1])) for n in long]


def gap_rows(spans: Mapping[str, list[tuple[int, int]]]) -> list[dict[str, Any]]:
    """Signals that were silent together share a row."""
    together = defaultdict(list)
    for name, own in spans.items():
        for span in own:
            together[span].append(name)
    return [
        {
            "from": iso(first),
            "to": iso(last),
            "minutes": round((last - first) / MINUTE, 1),
            "signals": names,
        }
        for (first, last), names in sorted(together.items())
    ]


def _within(series: Series, start: int, end: int) -> tuple[Times, Floats]:
    own = (series.time >= start) & (series.time < end) & ~np.isnan(series.value)
    return series.time[own], series.value[own]
