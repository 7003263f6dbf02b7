"""The route to what the models said."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from tuyere.api import parts
from tuyere.api.access import Anyone
from tuyere.api.bodies import reply
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At, From, TaskName
from tuyere_models.core.times import iso

router = APIRouter(tags=["Answers"])


class LedgerEntry(Reply):
    recorded: str
    subject: str | None
    backfill: bool
    answer: Answer[dict[str, Any]]


class LedgerOut(Reply):
    entries: list[LedgerEntry]


@router.get("/ledger/{task}", response_model=LedgerOut)
def get_ledger(
    call: Anyone,
    ledger: parts.Ledger,
    task: TaskName,
    start: From = None,
    to: At = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 2000,
    role: Literal["live", "shadow"] = "live",
) -> Response:
    """What the live model, or the shadow, said at the time. Oldest first."""
    slot = call.slot(task)._replace(role=role)
    entries = ledger.entries(slot, *call.span(start, to), limit)
    rows = [
        {
            "recorded": iso(e.recorded),
            "subject": e.subject,
            "backfill": e.backfill,
            "answer": e.answer,
        }
        for e in entries
    ]
    return reply({"entries": rows})
