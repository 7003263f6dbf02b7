"""Routes by which engineers change models."""

from collections import Counter
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, Field

from tuyere.api import parts
from tuyere.api.access import Anyone, Call, Engineer
from tuyere.api.bodies import BUNDLE_BYTES, JsonReply, body_docs, read_body, read_json
from tuyere.api.schemas import examples
from tuyere.api.schemas.replies import ModelName, Reply
from tuyere.api.schemas.requests import Body, TaskName, Text
from tuyere.lifecycle.deployment import in_one_sentence, objections
from tuyere.storage.models import NO_VERSION, Action, Slot, in_place, promoted
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Name
from tuyere_models.core.times import iso
from tuyere_models.runtime.bundle import Manifest, Score, unpack

router = APIRouter(prefix="/models/{task}", tags=["Models"])

# A report is an upload, so it may run no script and fetch nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


_EXPECTED = (
    f"The version that you believe is in place, or `{NO_VERSION}`. If another is, the reply is 409."
)
_VERSION = r"^[\w-]{0,64}$"
Expected = Annotated[str | None, Query(pattern=_VERSION, description=_EXPECTED)]
Note = Annotated[
    Text, Field(pattern=r"^[^\x00]*$"), AfterValidator(lambda text: text.strip() or None)
]


class _Expecting(Body):
    expected: str | None = Field(
        default=None, pattern=_VERSION, description=f"{_EXPECTED} Null means `{NO_VERSION}`."
    )


class VersionIn(_Expecting):
    version: Annotated[str, Field(max_length=64)]
    override: Note | None = None


class UndoIn(_Expecting):
    note: Note | None = None


class RollbackIn(UndoIn):
    version: str | None = Field(
        default=None, pattern=_VERSION, description="The one that you believe it goes back to"
    )


Shape = TypeVar("Shape", bound=_Expecting)
# The slot, who changes it, the body, and the version that the body or the query expects.
Change: TypeAlias = tuple[Slot, str, Shape, str | None]


def _change(shape: type[Shape]) -> Any:
    async def read(
        call: Engineer, task: TaskName, request: Request, expected: Expected = None
    ) -> Change[Shape]:
        slot, sent = call.slot(task), await read_json(request, shape, if_empty=b"{}")
        given = [sent.expected] * ("expected" in sent.model_fields_set)
        given += [expected] * (expected is not None)
        if len(versions := {each or NO_VERSION for each in given}) > 1:  # null or empty is none
            raise InputError("expected: the body and the query name different versions", "expected")
        return slot, call.key.name, sent, next(iter(versions), None)

    return Depends(read)


NewVersion = Annotated[Change[VersionIn], _change(VersionIn)]
Undo = Annotated[Change[UndoIn], _change(UndoIn)]
Rollback = Annotated[Change[RollbackIn], _change(RollbackIn)]
_EXAMPLE = {"expected": examples.VERSION["version"]}


class VersionOut(Reply):
    version: str


class ComparedTarget(Reply):
    target: str
    measure: Literal["mae", "wrong"] = Field(description="`wrong` is the % of rows, for a class")
    rows: int
    candidate: float
    live: float
    naive: float


class Comparison(Reply):
    verdict: Literal["better", "level", "worse", "unknown"]
    live: str | None = Field(description="The version that it was compared with")
    message: str
    on: Literal["history", "test_predictions"] | None
    rows: int = Field(description="Questions that at least one of the two answered")
    first: str | None
    last: str | None
    scores: list[ComparedTarget]


class Promoted(VersionOut):
    comparison: Comparison | None = Field(description="Null if it was live already")


class ModelVersion(ModelName):
    scores: list[Score]
    lost_to_naive: bool
    objection: str | None = Field(description="Why promoting it needs an `override`")


class Withdrawn(Reply):
    version: str | None = Field(description="Null if none was in place")


class ModelChange(Reply):
    action: Action
    version: str
    who: str
    time: str
    note: str | None
    overrode: str | None = Field(description="The objection that the note set aside")
    comparison: Comparison | None = Field(description="What a promotion rested on")


class NotLoaded(Reply):
    role: Literal["live", "shadow"]
    version: str
    message: str = Field(description="The cause")
    workers: int = Field(description="How many could not load it")
    answering: str | None = Field(description="The version that they answer with meanwhile")


class Models(Reply):
    live: str | None = Field(description="The version that is wanted; see `not_loaded`")
    shadow: str | None
    previous: str | None = Field(description="The one that a rollback returns to")
    workers: int = Field(description="How many are running, on all replicas")
    not_loaded: list[NotLoaded]
    versions: list[ModelVersion]
    history: list[ModelChange]


@router.post("", openapi_extra=body_docs(None))
async def upload(
    call: Engineer, deployment: parts.Deployment, task: TaskName, request: Request
) -> VersionOut:
    """Check and store a bundle. It does not answer until it is promoted."""
    slot, content = call.slot(task), await read_body(request, BUNDLE_BYTES)
    version = await run_in_threadpool(deployment.upload, slot, content, call.key.name)
    return VersionOut(version=version)


@router.get("", response_model=Models)
def list_versions(
    call: Anyone, models: parts.Models, leases: parts.Leases, task: TaskName
) -> Response:
    """The uploaded versions with their scores, and who changed what when. Oldest first."""
    changes = models.changes(slot := call.slot(task))
    uploads = [change.version for change in changes if change.action == "upload"]
    manifests = models.manifests(uploads)
    wanted = {each: in_place(each, changes) for each in (slot, slot.shadow)}
    workers = leases.refusals()
    refused = Counter(r for own in workers for r in own if wanted.get(r.slot) == r.version)
    return JsonReply(
        {
            "live": wanted[slot],
            "shadow": wanted[slot.shadow],
            "previous": next(reversed(promoted(changes)[:-1]), None),
            "workers": len(workers),
            "not_loaded": [
                {"role": own.role, "version": v, "message": why, "workers": n, "answering": other}
                for (own, v, why, other), n in refused.items()
            ],
            "versions": [_version_row(each, manifests[each], call) for each in uploads],
            "history": [vars(change) | {"time": iso(change.time)} for change in changes],
        }
    )


def _version_row(version: str, manifest: Manifest, call: Call) -> dict[str, Any]:
    """A bundle holds its scores' names as plain text, so they are translated as names."""
    return {
        "version": version,
        "method": manifest.method,
        "trained_on": manifest.trained_on,
        "scores": [
            dict(each) | {"target": Name(each.target), "measure": Name(each.measure)}
            for each in manifest.scores
        ],
        "lost_to_naive": manifest.lost_to_naive,
        "objection": in_one_sentence(objections(manifest, call.name, call.unit)),
    }


@router.put("/live", response_model=Promoted, openapi_extra=body_docs(VersionIn, examples.VERSION))
def promote(change: NewVersion, deployment: parts.Deployment) -> Response:
    """Make an uploaded version the one that answers.

    One that is clearly worse than the live version, lost to its naive answer, was trained for
    another unit, rests mostly on the simulator, or is simulated and meant for a real unit, gets a
    409 unless `override` gives a reason, which is recorded.
    """
    slot, who, sent, expected = change
    comparison = deployment.promote(slot, sent.version, who, sent.override, expected)
    return JsonReply({"version": sent.version, "comparison": comparison and vars(comparison)})


@router.delete("/live", openapi_extra=body_docs(UndoIn, _EXAMPLE, required=False))
def withdraw(change: Undo, deployment: parts.Deployment) -> Withdrawn:
    """Take the live version out of service. The task answers `no_model` until one is promoted."""
    slot, who, sent, expected = change
    return Withdrawn(version=deployment.withdraw(slot, who, sent.note, expected))


@router.put("/shadow", openapi_extra=body_docs(VersionIn, examples.VERSION))
def shadow(change: NewVersion, deployment: parts.Deployment) -> VersionOut:
    """Let an uploaded version answer the same data, into the ledger alone."""
    slot, who, sent, expected = change
    deployment.shadow(slot, sent.version, who, sent.override, expected)
    return VersionOut(version=sent.version)


@router.delete("/shadow", openapi_extra=body_docs(UndoIn, _EXAMPLE, required=False))
def unshadow(change: Undo, deployment: parts.Deployment) -> Withdrawn:
    """Stop the shadow. Its entries stay in the ledger."""
    slot, who, sent, expected = change
    return Withdrawn(version=deployment.withdraw(slot.shadow, who, sent.note, expected))


@router.post("/rollback", openapi_extra=body_docs(RollbackIn, _EXAMPLE, required=False))
def roll_back(change: Rollback, deployment: parts.Deployment) -> VersionOut:
    """Go back to the version that was live before. Each further call goes back one more.

    `expected` is the live version, not the one to go back to.
    """
    slot, who, sent, expected = change
    return VersionOut(version=deployment.roll_back(slot, sent.version, who, sent.note, expected))


@router.get("/{version}/comparison", response_model=Comparison)
def compare(call: Engineer, deployment: parts.Deployment, task: TaskName, version: str) -> Response:
    """A version against the live one, as its promotion would find it now. It changes nothing."""
    return JsonReply(vars(deployment.compare(call.slot(task), version)))


@router.get("/{version}/report", response_class=HTMLResponse)
def report(call: Anyone, models: parts.Models, task: TaskName, version: str) -> Response:
    """A version's training report."""
    page = unpack(models.content(call.slot(task), version)).report
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})
