"""The shapes of what goes out, for the OpenAPI document. Tests hold the routes to them."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from tuyere_models.bundle import Score

Result = TypeVar("Result")


class Reply(BaseModel, extra="forbid"):
    pass


class Receipt(Reply):
    received: int = Field(description="Values, heats or matrices")
    stored: int = Field(description="Those that were new or corrected")
    unmapped: list[str] = Field(description="Tags that are stored, but feed no signal")
    bad: dict[str, dict[str, int]] = Field(description="Values that count as missing, by cause")
    notes: list[str] = Field(description="Suspect units, and parts of a file that were not read")


class Reason(Reply):
    code: str = Field(examples=["stale"])
    message: str = Field(examples=["coal_rate has no sample in the last 4 h."])


class ModelName(Reply):
    version: str
    method: str
    trained_on: Literal["plant", "simulated"]


class Answer(Reply, Generic[Result]):
    unit: str
    task: str
    at: str
    status: Literal["ok", "withheld"]
    reason: Reason | None
    model: ModelName | None
    result: Result | None


class Estimate(Reply):
    value: float
    low: float = Field(description="With `high`, a 90 % interval")
    high: float


class LedgerEntry(Reply):
    recorded: str
    subject: str | None
    backfill: bool
    answer: Answer[dict[str, Any]]


class LedgerOut(Reply):
    entries: list[LedgerEntry]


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
