"""A task's ledger entries as runs: spans of time in which one field of its result was the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tuyere.storage.ledger import TOO_LATE
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import HOUR, MINUTE

_LOOK_BACK = HOUR  # for the entry that is in force at the start


@dataclass
class Run:
    start: int
    end: int
    value: Any  # None if the answer was withheld
    withheld: str | None  # the reason's code

    def is_continued_by(self, later: "Run") -> bool:
        return (self.end, self.value, self.withheld) == (later.start, later.value, later.withheld)


def runs(stored: UnitHistory, task: str, field: str, start: int, end: int) -> list[Run]:
    """An entry lasts until the next, but not much longer than a step. So runs may leave gaps."""
    entries = [
        (e.at, e.version, (e.answer["result"] or {}).get(field), e.answer["reason"])
        for e in stored.ledger.outlines(Slot(stored.name, task), start - _LOOK_BACK, end)
    ]
    manifests = stored.models.manifests({version for _, version, _, _ in entries})
    found: list[Run] = []
    for (at, version, value, reason), (later, *_) in pairwise([*entries, (end, "", None, None)]):
        lasts = max(manifests[version].step or 0, TOO_LATE)
        run = Run(max(at, start), min(later, at + lasts), value, reason and reason["code"])
        if run.start >= run.end:
            continue
        if found and found[-1].is_continued_by(run):
            found[-1].end = run.end
        else:
            found.append(run)
    return found


def minutes_of(some: Iterable[Run]) -> float:
    return round(sum(run.end - run.start for run in some) / MINUTE, 1)
