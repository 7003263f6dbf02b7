"""The shapes of what goes out, for the OpenAPI document. Tests hold the routes to them."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from tuyere_models.bundle import Score

Result = TypeVar("Result")


class _Reply(BaseModel, extra="forbid"):
    pass


class Receipt(_Reply):
    received: int = Field(description="Values, heats or matrices")
    stored: int = Field(description="Those that were new or corrected")
    unmapped: list[str] = Field(description="Tags that are stored, but feed no signal")
    bad: dict[str, dict[str, int]] = Field(description="Values that count as missing, by cause")
    notes: list[str] = Field(description="Suspect units, and parts of a file that were not read")


class SamplesOut(_Reply):
    time: list[str]
    values: dict[str, list[float | None]]


class Reason(_Reply):
    code: str = Field(examples=["stale"])
    message: str = Field(examples=["coal_rate has no sample in the last 4 h."])


class ModelName(_Reply):
    version: str
    method: str
    trained_on: Literal["plant", "simulated"]


class Answer(_Reply, Generic[Result]):
    unit: str
    task: str
    at: str
    status: Literal["ok", "withheld"]
    reason: Reason | None
    model: ModelName | None
    result: Result | None


class HealthResult(_Reply):
    grade: int = Field(ge=1, le=9, description="Not a scale: 5 is off blast")
    label: str
    probabilities: dict[str, float] = Field(description="By grade")
    reasons: list[str]
    method: str = Field(description="`rule` while the history is shorter than 240 minutes")
    ignored: list[str] = Field(description="Signals that were found bad, and not used")


class Estimate(_Reply):
    value: float
    low: float = Field(description="With `high`, a 90 % interval")
    high: float


class Trend(_Reply):
    value: list[float]
    low: list[float] = Field(description="With `high`, a 90 % interval")
    high: list[float]


class ForecastResult(_Reply):
    time: list[str] = Field(description="The end of each step")
    signals: dict[str, Trend]
    persistence: list[str] = Field(description="Signals whose last value is all that is served")
    withheld: dict[str, Reason] = Field(description="The signals that could not be forecast")


class SiliconStep(Estimate):
    time: str = Field(description="The end of the cast period")
    direction: Literal["up", "down", "steady"] = Field(description="From the newest assays")


class SiliconResult(_Reply):
    steps: list[SiliconStep]


class TapTemperatureResult(Estimate):
    contributions: dict[str, float] = Field(description="°C, against a heat with usual inputs")
    missing: list[str] = Field(description="Inputs that the answer had to do without")


class LedgerEntry(_Reply):
    recorded: str
    subject: str | None
    backfill: bool
    answer: Answer[dict[str, Any]]


class LedgerOut(_Reply):
    entries: list[LedgerEntry]


class VersionOut(_Reply):
    version: str


class ModelVersion(ModelName):
    scores: list[Score]


class ModelChange(_Reply):
    action: str
    version: str
    who: str
    time: str
    note: str | None


class Models(_Reply):
    live: str | None
    versions: list[ModelVersion]
    history: list[ModelChange]


class UnitOut(_Reply):
    name: str
    kind: str
    timezone: str
    simulated: bool
    tasks: list[str]
