"""The time of a shift that a task's answers spent in each state, such as a grade."""

from collections.abc import Iterable, Iterator
from typing import Any

from tuyere.reports.ledger_runs import minutes_of, recorded, runs
from tuyere.reports.shift import Shift
from tuyere_models.core.times import MINUTE


def minutes_in(shift: Shift, task: str, field: str, states: Iterable[object]) -> dict[str, Any]:
    """`states` are the values that this field of the ledger's results can have."""
    [found] = runs(shift.stored, recorded(shift.stored, task), [field], shift.start, shift.end)
    return {
        "minutes": {str(each): minutes_of(r for r in found if r.value == each) for each in states},
        "withheld": minutes_of(run for run in found if run.withheld),
        "unrecorded": round(max((shift.end - shift.start) / MINUTE - minutes_of(found), 0), 1),
    }


def minutes_rows(found: dict[str, Any]) -> Iterator[tuple[str, float]]:
    yield from found["minutes"].items()
    yield from ((state, found[state]) for state in ("withheld", "unrecorded"))
