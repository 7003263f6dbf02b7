"""What the requests and replies of every task that advises have. A task adds its setting."""

from typing import Generic, Literal, TypeVar

from pydantic import Field

from tuyere.advice.decisions import Decision
from tuyere.api.schemas.replies import Estimate, Reply
from tuyere.api.schemas.requests import Body, Text

Row = TypeVar("Row")  # a decision
Pooled = TypeVar("Pooled")  # the effects of many


class Advice(Reply):
    id: str
    action: Literal["hold", "adjust"]
    reasons: list[str]
    issued: str
    expires: str


class DecisionIn(Body):
    decision: Decision
    note: Text | None = None


class Decided(Reply):
    time: str
    who: str = Field(description="The key's name")
    decision: Decision
    note: str | None


class Advised(Reply):
    """In the shift report."""

    id: str
    issued: str
    action: str
    reasons: list[str]
    decisions: list[Decided]


class Mean(Estimate):
    count: int


class DecisionLog(Reply, Generic[Row, Pooled]):
    decisions: list[Row]
    pooled: dict[Literal["followed", "held"], Pooled] = Field(description="Of advice to adjust")
