"""Routes by which engineers change models."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import Field

from tuyere.api import examples
from tuyere.api.access import Anyone, Engineer
from tuyere.api.bodies import BUNDLE_BYTES, SMALL_BYTES, documented, parsed, read_body
from tuyere.api.replies import ModelName, Reply
from tuyere.api.requests import Body, TaskName, Text
from tuyere.deployment import objection
from tuyere.storage.models import promoted, shadowed
from tuyere_models.bundle import Score, unpack
from tuyere_models.times import iso

router = APIRouter(prefix="/models/{task}", tags=["Models"])

# A report is an upload, so it may run no script and fetch nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class VersionIn(Body):
    version: Annotated[str, Field(max_length=64)]
    override: Annotated[Text, Field(pattern=r"^[^\x00]*$")] | None = None


class VersionOut(Reply):
    version: str


class ModelVersion(ModelName):
    scores: list[Score]
    lost_to_naive: bool
    objection: str | None = Field(description="Why promoting it needs an `override`")


class ShadowEnded(Reply):
    version: str | None = Field(description="Null if there was no shadow")


class ModelChange(Reply):
    action: Literal["upload", "promote", "rollback", "shadow", "unshadow"]
    version: str
    who: str
    time: str
    note: str | None
    overrode: str | None = Field(description="The objection that the note set aside")


class Models(Reply):
    live: str | None
    shadow: str | None
    versions: list[ModelVersion]
    history: list[ModelChange]


@router.post("", openapi_extra=documented(None))
async def upload(call: Engineer, task: TaskName, request: Request) -> VersionOut:
    """Check and store a bundle. It does not answer until it is promoted."""
    slot, content = call.slot(task), await read_body(request, BUNDLE_BYTES)
    version = await run_in_threadpool(call.service.deployment.upload, slot, content, call.key.name)
    return VersionOut(version=version)


@router.get("")
def list_versions(call: Anyone, task: TaskName) -> Models:
    """The uploaded versions with their scores, and who changed what when. Oldest first."""
    changes = call.service.models.changes(call.slot(task))
    uploads = [change.version for change in changes if change.action == "upload"]
    manifests = call.service.models.manifests(uploads)
    shown = {"method", "trained_on", "scores", "lost_to_naive"}
    return Models(
        live=next(reversed(promoted(changes)), None),
        shadow=shadowed(changes),
        versions=[
            ModelVersion(
                version=v,
                objection=objection(manifests[v], call.unit),
                **manifests[v].model_dump(include=shown),
            )
            for v in uploads
        ],
        history=[ModelChange(**vars(change) | {"time": iso(change.time)}) for change in changes],
    )


@router.put("/live", openapi_extra=documented(VersionIn, examples.VERSION))
async def promote(call: Engineer, task: TaskName, request: Request) -> VersionOut:
    """Make an uploaded version the one that answers.

    One that lost to its naive answer, or is simulated and meant for a real unit, gets a 409 unless
    `override` gives a reason, which is recorded.
    """
    slot, wanted = call.slot(task), parsed(VersionIn, await read_body(request, SMALL_BYTES))
    change = call.service.deployment.promote
    await run_in_threadpool(change, slot, wanted.version, call.key.name, wanted.override)
    return VersionOut(version=wanted.version)


@router.put("/shadow", openapi_extra=documented(VersionIn, examples.VERSION))
async def shadow(call: Engineer, task: TaskName, request: Request) -> VersionOut:
    """Let an uploaded version answer the same data, into the ledger alone."""
    slot, wanted = call.slot(task), parsed(VersionIn, await read_body(request, SMALL_BYTES))
    change = call.service.deployment.shadow
    await run_in_threadpool(change, slot, wanted.version, call.key.name, wanted.override)
    return VersionOut(version=wanted.version)


@router.delete("/shadow")
def unshadow(call: Engineer, task: TaskName) -> ShadowEnded:
    """Stop the shadow. Its entries stay in the ledger."""
    return ShadowEnded(version=call.service.deployment.unshadow(call.slot(task), call.key.name))


@router.post("/rollback")
def roll_back(call: Engineer, task: TaskName) -> VersionOut:
    """Undo the latest promotion. Each further call undoes the one before."""
    return VersionOut(version=call.service.deployment.roll_back(call.slot(task), call.key.name))


@router.get("/{version}/report", response_class=HTMLResponse)
def report(call: Anyone, task: TaskName, version: str) -> Response:
    """A version's training report."""
    page = unpack(call.service.models.content(call.slot(task), version)).report
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})
