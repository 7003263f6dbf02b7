"""Routes that read back what is stored: samples, and what the models said."""

import re
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import JsonReply
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At, From, TaskName
from tuyere.reports import trends
from tuyere.storage.ledger_blocks import Position
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.core.times import CLOCK_TOLERANCE, DAY, SECOND, iso, iso_each, parse_duration
from tuyere_models.plant.unit import fold

router = APIRouter()

MAX_STEPS = 20_000
# The end of the span, and the position of the entry that was given last.
_CURSOR = re.compile(r"(-?[0-9]{1,15})_" * 4 + r"([0-9a-f]{0,24})")


class LedgerEntry(Reply):
    recorded: str
    subject: str | None
    backfill: bool
    answer: Answer[dict[str, Any]]


class LedgerOut(Reply):
    entries: list[LedgerEntry]
    next: str | None = Field(description="The `cursor` of the next page; null on the last")


@router.get("/ledger/{task}", response_model=LedgerOut, tags=["Answers"])
def get_ledger(
    call: Anyone,
    stored: parts.History,
    task: TaskName,
    start: From = None,
    to: At = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 2000,
    role: Literal["live", "shadow"] = "live",
    cursor: Annotated[str | None, Query(description="The last reply's `next`")] = None,
) -> Response:
    """What the live model, or the shadow, said at the time. Oldest first.

    A page ends at `limit` entries or at about 8 MB. A `cursor` stands in for `from` and `to`.
    """
    slot, after = call.slot(task)._replace(role=role), None
    if cursor is None:
        first, last = call.span(start, to)
    else:
        last, after = _read_cursor(cursor)
        first = after.at
    entries, reached = stored.ledger.page(slot, first, last, limit, after)
    recorded = iso_each(np.array([e.recorded for e in entries], np.int64))
    rows = [
        {"recorded": time, "subject": e.subject, "backfill": e.backfill, "answer": e.answer}
        for time, e in zip(recorded, entries, strict=True)
    ]
    following = reached and "_".join(map(str, (last, *reached)))
    return JsonReply({"entries": rows, "next": following})


def _read_cursor(cursor: str) -> tuple[int, Position]:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise InputError("cursor: it must be the `next` of an earlier reply", "cursor")
    last, at, recorded, number = map(int, match.groups()[:4])
    return last, Position(at, recorded, number, match[5])


class SamplesOut(Reply):
    time: list[str]
    values: dict[str, list[float | None]]


@router.get("/samples", response_model=SamplesOut, tags=["Data"])
def get_samples(
    call: Anyone,
    stored: parts.History,
    start: From = None,
    to: At = None,
    signal: Annotated[list[str] | None, Query(description="By default all")] = None,
    step: Annotated[str | None, Query(description="Such as 1min, for each step's mean")] = None,
) -> Response:
    """Stored samples by signal, in the signal's unit. A bad or absent value is null."""
    first, last = call.span(start, to or iso(call.now() + CLOCK_TOLERANCE))
    known, wanted = call.unit.named_signals, {fold(name) for name in signal or ()}
    for name in wanted - known.keys():
        raise InputError(f"signal: {call.name} has no {quoted(name)}", "signal")
    if step is None:
        time, values = trends.as_sampled(stored, wanted, first, last)
    else:
        last = min(last, call.now() + CLOCK_TOLERANCE)
        time, values = trends.in_steps(stored, wanted, first, last, _read_step(step, last - first))
    return JsonReply({"time": iso_each(time), "values": values})


def _read_step(step: str, span: int) -> int:
    try:
        length = parse_duration(step)
    except ValueError as error:
        raise InputError(f"step: {error}", "step") from None
    if not SECOND <= length <= DAY:
        raise InputError("step: it must be from 1s to 24h", "step")
    if span // length > MAX_STEPS:
        raise TooLargeError(f"step: a span may have {MAX_STEPS:,} of them", "step")
    return length
