"""Reply shapes that several routes use, for the API docs. Tests check replies against them."""

from typing import Annotated, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field

from tuyere_models.runtime.bundle import TrainedOn

Result = TypeVar("Result")


class Reply(BaseModel, extra="forbid"):
    pass


class Reason(Reply):
    code: str = Field(examples=["stale"])
    message: str = Field(examples=["coal_rate has no sample in the last 4 h."])


class ModelName(Reply):
    version: str
    method: str
    trained_on: TrainedOn


class Answer(Reply, Generic[Result]):
    unit: str
    task: str
    at: str
    status: Literal["ok", "withheld"]
    reason: Reason | None
    model: ModelName | None
    result: Result | None


class Sourced(Reply):
    source: Literal["ledger", "replay"] = Field(description="Said then, or by today's live model")
    backfill: bool = Field(description="The ledger's entry was made later, with hindsight")
    learned: bool = Field(description="The replayed model was trained on this time")


class Estimate(Reply):
    value: float
    low: float = Field(description="With `high`, a 90 % interval")
    high: float


class Trend(Reply):
    value: list[float]
    low: list[float] = Field(description="With `high`, a 90 % interval")
    high: list[float]


MATRIX_ROWS = (
    "`NAME_angles` and `NAME_rings` for each dump of the unit's chute, in its order of positions. "
    "The default chute has the dumps `ore` and `coke`, and 11 positions from the wall."
)
MatrixOut: TypeAlias = Annotated[dict[str, list[int | float]], Field(description=MATRIX_ROWS)]


class Band(Reply):
    low: float
    high: float
    source: Literal["plant", "training"] = Field(
        description="The plant file's `targets`, or else the usual range of the training data"
    )


class MinutesIn(Reply):
    minutes: dict[str, float] = Field(description="By grade or state")
    withheld: float
    unrecorded: float = Field(description="Minutes with no model, or with the service down")


class Written(Reply):
    who: str | None = Field(description="The key's name, or `import (USER)`; null if not known")
    recorded: str | None = Field(description="When it arrived")


class AlarmOut(Reply):
    id: int
    unit: str
    alarm: str = Field(description="Its name", examples=["upset"])
    state: Literal["raised", "acknowledged", "cleared", "shelved"]
    priority: Literal["low", "medium", "high", "critical"]
    message: str
    instruction: str = Field(description="What to do")
    at: str = Field(description="When it was raised")
    cleared: str | None
    acknowledged: str | None
    acknowledged_by: str | None
    shelved_until: str | None
