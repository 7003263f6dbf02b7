"""Routes to the record itself: samples as they were sent, and the withdrawal of wrong ones."""

from itertools import chain, islice
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import Anyone, Call, Engineer
from tuyere.api.bodies import JsonReply
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import At, From
from tuyere.reports.sample_versions import sample_versions
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.plant.unit import fold

router = APIRouter(tags=["Data"])

MAX_SHOWN = 50_000  # tags and times

Tags = Annotated[list[str] | None, Query(description="As they were sent. By default all.")]


class SampleVersion(Reply):
    value: float | None = Field(description="As it was sent, in the tag's unit")
    quality: int | str | None = Field(description="A code, or good, bad or withdrawn")
    who: str | None
    recorded: str
    given_time: str | None = Field(None, description="Only if its sender's clock was wrong")


class SampleVersions(Reply):
    tag: str
    time: str
    versions: list[SampleVersion]


class VersionsOut(Reply):
    samples: list[SampleVersions]


class Withdrawal(Reply):
    id: int = Field(description="As `tuyere imports list` shows it")
    withdrawn: int = Field(description="Values")


@router.get("/samples/versions", response_model=VersionsOut)
def get_sample_versions(
    call: Anyone,
    stored: parts.History,
    start: From = None,
    to: At = None,
    tag: Tags = None,
    corrected: Annotated[bool, Query(description="Only those with several versions")] = False,
) -> Response:
    """Samples as they were sent, with quality, author and arrival. The last version stands."""
    span, tags = call.span(start, to, max_days=31), _stored_tags(call, stored, tag)
    with stored.samples.snapshot(call.name, *span) as snapshot:
        # Tag by tag, so that a span which is refused has not been read whole.
        names = sorted(tags or snapshot.tag_names.values())
        found = chain.from_iterable(sample_versions(snapshot, [n], corrected) for n in names)
        shown = list(islice(found, MAX_SHOWN + 1))
    if len(shown) > MAX_SHOWN:
        raise TooLargeError(f"that span holds more than {MAX_SHOWN:,} values: ask for it in parts")
    return JsonReply({"samples": shown})


@router.delete("/samples", response_model=Withdrawal)
def withdraw_samples(
    call: Engineer,
    stored: parts.History,
    changes: parts.DataChanges,
    request: Request,
    start: Annotated[str, Query(alias="from", description="The first time to withdraw")],
    to: Annotated[str, Query(description="The last")],
    tag: Tags = None,
) -> Response:
    """Withdraw wrong values. No answer or export uses them, and they stay on record as versions."""
    for name in request.query_params.keys() - {
        "from",
        "to",
        "tag",
    }:  # a slip must not mean all tags
        raise InputError(f"{quoted(name)} is not one of from, to and tag")
    span, tags = call.span(start, to), _stored_tags(call, stored, tag)
    change = changes.withdraw(call.name, tags, span, call.key.name, call.now())
    return JsonReply({"id": change.id, "withdrawn": change.count})


def _stored_tags(call: Call, stored: UnitHistory, asked: list[str] | None) -> set[str]:
    tags = {fold(name) for name in asked or ()}
    for name in sorted(tags - stored.samples.tags(call.name)):
        signal = call.unit.named_signals.get(name)
        own = f"; that signal's tags are {', '.join(signal.tags)}" if signal else ""
        raise InputError(f"tag: {call.name} has stored no {quoted(name)}{own}", "tag")
    return tags
