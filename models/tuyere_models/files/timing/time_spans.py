"""Divides a table in which each tag, or each group of tags, has its own column of times."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tuyere_models.files.timing.column_kinds import ColumnKinds
from tuyere_models.files.timing.timelines import ENTRY, SAMPLING


def own_spans(kinds: ColumnKinds, times: list[int]) -> list[range]:
    """The columns that each time dates, if the times are named alike and stand among values."""
    if len(times) < 2 or kinds.has_heats:
        return []
    spans = _spans(kinds, times)
    stems = set()
    for time, span in zip(times, spans, strict=True):
        own = [n for n in span if n != time and kinds.holds_values(n)]
        if not own:
            return []
        stems.add(_stem(kinds.names[time], [kinds.names[n] for n in own]))
    if len(stems - {""}) > 1:
        return []
    names = [kinds.names[n] for n in times]
    roles = {(bool(SAMPLING.search(name)), bool(ENTRY.search(name))) for name in names}
    is_settled = len(set(names)) == len(names) and any(n in kinds.listed for n in times)
    return spans if divide_signals(kinds, times) or (len(roles) == 1 and not is_settled) else []


def divide_signals(kinds: ColumnKinds, times: list[int]) -> bool:
    """Whether each of several times has mapped tags beside it."""
    return len(times) > 1 and all(
        any(kinds.names[n] in kinds.unit.tags for n in span)
        for span in _spans(kinds, sorted(times))
    )


def _spans(kinds: ColumnKinds, times: list[int]) -> list[range]:
    width = len(kinds.names)
    if times[0] and kinds.names[0] and kinds.names[0] == kinds.names[times[1] - times[0]]:
        starts = [time - times[0] for time in times]  # as in Tag, Time, Value, Tag, Time, Value
    elif any(map(kinds.holds_values, range(times[-1] + 1, width))):
        starts = times
    else:
        starts = [0, *(time + 1 for time in times[:-1])]
    return [range(*ends) for ends in pairwise([0, *starts[1:], width])]


def _stem(name: str, neighbours: Sequence[str]) -> str:
    """A time column's name without its number, and without the names of the tags that it dates."""
    theirs = {word for each in neighbours for word in _words(each)}
    stem = "".join(word for word in _words(name) if word not in theirs)
    for word in (word for word in theirs if len(word) > 3 or not word.isascii()):
        stem = stem.replace(word, "")
    return stem


def _words(name: str) -> list[str]:
    return re.findall(r"[\u2e80-\ud7ff]+|[^\W\d_\u2e80-\ud7ff]+", name)  # Chinese has no spaces
