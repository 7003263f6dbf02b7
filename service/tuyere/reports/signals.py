"""What the signals did in a span: their levels, the assays, and the gaps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tuyere.reports.freshness import is_regular, longest_silence
from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, MINUTE, iso
from tuyere_models.data.history import CARBON_OXIDES, History, Series
from tuyere_models.data.windows import step_means
from tuyere_models.plant.signals import GRADE
from tuyere_models.plant.unit import Unit

ASSAYS = ("si", "s", "hot_metal_temperature")
LEAD = 6 * HOUR  # of history before the span, which shows each signal's pace


def without_air(history: History) -> History:
    """While the gas analyser draws air, each of its readings is possible, but not their sum."""
    if not {"co", "co2"} <= history.keys():
        return history
    mended = {}
    for name in history.keys() & {"co", "co2", "h2"}:
        own = history[name]
        is_air = history["co"].at(own.time) + history["co2"].at(own.time) < CARBON_OXIDES[0]
        mended[name] = replace(own, value=np.where(is_air, np.nan, own.value))
    return history | mended


def levels(history: History, unit: Unit, start: int, end: int) -> Iterator[dict[str, Any]]:
    """Of the assays, or of the minutes' means, so that a burst of samples weighs no more."""
    minutes = np.arange(start + MINUTE, end + MINUTE, MINUTE) - 1
    for name, series in history.items():
        signal, entry = unit.signal(name), unit.signals.get(name)
        if entry and entry.stages == "counter":
            continue  # it starts again with each heat, so its mean says nothing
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
    history: History, unit: Unit, latest: Mapping[str, Sequence[int]], start: int, end: int
) -> list[dict[str, Any]]:
    """The tags' `latest` times speak for a signal too slow, or too long dead, to show its pace."""
    heard = {
        name: max(own, key=lambda times: times[-1])
        for name, signal in unit.named_signals.items()
        if (own := [latest[tag] for tag in signal.tags if tag in latest])
    }
    spans = {}
    for name in dict.fromkeys([*history, *sorted(heard)]):
        series = history.get(name) or Series(np.empty(0, np.int64), np.empty(0))
        paced = series.time if len(series.time) > 2 else heard.get(name)
        if is_regular(unit, name) and paced is not None:
            good = series.time[~np.isnan(series.value)]
            before = min([start - LEAD, *good[:1], *heard.get(name, ())[-1:]])
            spans[name] = silences(np.append(before, good), longest_silence(paced), start, end)
    return gap_rows(spans)


def silences(times: Times, allowed: int, start: int, end: int) -> list[tuple[int, int]]:
    """From one time to the next wherever that is longer than `allowed`, cut to the span."""
    edges = np.append(times[times < end], end)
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
