"""A task's ledger entries as runs: spans of time in which one field of its result was the same."""

from collections.abc import Iterable
from dataclasses import dataclass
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


def runs(stored: UnitHistory, task: str, field: str, start: int, end: int) -> list[Run]:
    """An entry lasts until the next, but not much longer than a step. So runs may leave gaps."""
    entries = [
        (
            e.at,
            e.version,
            (e.answer["result"] or {}).get(field),
            (e.answer["reason"] or {}).get("code"),
        )
        for e in stored.ledger.outlines(Slot(stored.name, task), start - _LOOK_BACK, end)
    ]
    manifests = stored.models.manifests({version for _, version, _, _ in entries})
    lasts = {version: max(each.step or 0, TOO_LATE) for version, each in manifests.items()}
    following = [at for at, _, _, _ in entries[1:]] + [end]
    found: list[Run] = []
    for (at, version, value, code), later in zip(entries, following, strict=False):
        first, last = max(at, start), min(later, at + lasts[version])
        if first >= last:
            continue
        if found and (found[-1].end, found[-1].value, found[-1].withheld) == (first, value, code):
            found[-1].end = last
        else:
            found.append(Run(first, last, value, code))
    return found


def minutes_of(some: Iterable[Run]) -> float:
    return round(sum(run.end - run.start for run in some) / MINUTE, 1)
