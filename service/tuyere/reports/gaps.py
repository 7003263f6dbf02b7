"""The shift report's section on gaps in the data: in signals, in heats, and in a blow's frames."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from tuyere.inference.blow_watch import MIN_FRAME_SILENCE, blows_between, interruption
from tuyere.reports.freshness import event_silence, latest_times
from tuyere.reports.neighbours import asked_between, last_asked
from tuyere.reports.shift import LEAD, Rows, Section, Sheet, Shift
from tuyere_models.core.arrays import Times, distinct
from tuyere_models.core.messages import name_list
from tuyere_models.core.times import MINUTE, iso
from tuyere_models.data.heats import HEAT
from tuyere_models.data.history import Series
from tuyere_models.data.pace import LOOKED_AT, longest_silence

Span: TypeAlias = tuple[int, int]


def _gaps(shift: Shift) -> list[dict[str, Any]]:
    """Signals that were silent together share a row."""
    unit, spans = shift.stored.unit, _of_signals(shift)
    if unit.has_heats:
        spans["heats"] = _of_heats(shift)
    if unit.has_frames:
        spans["frames"] = list(_of_frames(shift))
    together = defaultdict(list)
    for name, own in spans.items():
        for first, last in own:
            if max(first, shift.start) < min(last, shift.end):
                together[max(first, shift.start), min(last, shift.end)].append(name)
    return [
        {
            "from": iso(first),
            "to": iso(last),
            "minutes": round((last - first) / MINUTE, 1),
            "signals": names,
        }
        for (first, last), names in sorted(together.items())
    ]


def _of_signals(shift: Shift) -> dict[str, list[Span]]:
    unit, history = shift.stored.unit, shift.history
    # These show the usual interval of a signal that is too slow, or too long dead, for `history`.
    latest = latest_times(shift.stored)
    heard = {
        name: max(own, key=lambda times: times[-1])
        for name, signal in unit.named_signals.items()
        if (own := [latest[tag] for tag in signal.tags if tag in latest])
    }
    spans = {}
    for name in dict.fromkeys([*history, *sorted(heard)]):
        series = history.get(name) or Series(np.empty(0, np.int64), np.empty(0))
        paced = series.time if len(series.time) > 2 else heard.get(name)
        if unit.is_regular(name) and paced is not None:
            good = series.time[~np.isnan(series.value)]
            before = min([shift.start - LEAD, *good[:1], *heard.get(name, ())[-1:]])
            spans[name] = _silences(np.append(before, good), longest_silence(paced), shift.end)
    return spans


def _of_heats(shift: Shift) -> list[Span]:
    """A heat counts once it is asked about."""
    stored, start, end = shift.stored, shift.start, shift.end
    posted = [heat.time for heat in stored.events_between(HEAT, start, end, LOOKED_AT)]
    asked = [*last_asked(stored, start), *(entry.at for entry in asked_between(stored, start, end))]
    return _silences(distinct([np.array(posted + asked, np.int64)]), event_silence(posted), end)


def _of_frames(shift: Shift) -> Iterator[Span]:
    """A converter rests between blows, so only a pause in one counts, or its interruption."""
    for blow in blows_between(shift.stored, shift.start, shift.end, earlier=1):
        allowed = longest_silence(blow.times, MIN_FRAME_SILENCE)
        yield from _silences(blow.times, allowed, blow.track.last)
        if found := interruption(shift.stored, blow, shift.end):
            yield blow.track.last, found.ended or shift.end


def _silences(times: Times, allowed: int, end: int) -> list[Span]:
    """The intervals between `times`, and from the last to `end`, that are longer than `allowed`."""
    edges = np.append(times[times < end], end)
    return [(int(edges[n]), int(edges[n + 1])) for n in np.flatnonzero(np.diff(edges) > allowed)]


def _gap_rows(gaps: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in gaps:
        signals = sheet.say(name_list(row["signals"]))
        yield sheet.time(row["from"]), sheet.time(row["to"]), row["minutes"], signals


GAPS = Section(
    "gaps",
    lambda unit: True,
    _gaps,
    ("Data gaps", "From", "To", "Minutes", "Signals"),
    _gap_rows,
    place=3,
)
