"""The shapes of the charging routes' requests and replies."""

from typing import Literal

from pydantic import Field

from tuyere.api.schemas import advice
from tuyere.api.schemas.advice import Mean
from tuyere.api.schemas.replies import Estimate, MatrixOut, Reply, Trend, Written
from tuyere.api.schemas.requests import MatrixIn


class Change(Reply):
    material: Literal["ore", "coke"]
    dump: str | None = Field(
        default=None, description="Absent for the default chute", exclude_if=lambda dump: not dump
    )
    setting: Literal["angle", "rings"]
    position: int = Field(description="Counted from 1, in the chute's order")
    before: float = Field(alias="from")
    to: float


class Saving(Reply):
    estimate: Literal[True] = Field(description="A rule of thumb, and only if fuel is then cut")
    coke_kg_per_t: Estimate
    co2_kg_per_t: Estimate


class Forecasts(Reply):
    time: list[str]
    without: dict[str, Trend]
    with_step: dict[str, Trend] = Field(alias="with")


class Expected(Reply):
    settled: dict[str, Estimate] = Field(description="Changes once the burden has descended")
    gain: float = Field(description="Points of η_CO, less the price of all else")
    uncertainty: float = Field(description="The sd of `gain`")
    saving: Saving
    forecast: Forecasts


class Evidence(Reply):
    plant: float = Field(description="The share that rests on the plant's own changes of matrix")
    simulator: float = Field(description="The rest, which rests on simulated furnaces")
    changes: int = Field(description="The plant's changes that the model has learned from")


class Trial(Reply):
    watch_until: str
    go_back_if: list[str]


class Advice(advice.Advice):
    going_back: bool = Field(description="Whether it undoes the last change")
    present: MatrixOut
    matrix: MatrixOut = Field(description="The next step")
    changes: list[Change]
    evidence: Evidence | None = Field(default=None, description="Null for a bundle of recipe 1")
    trial: Trial | None = Field(
        default=None, description="For a step that is mostly the simulator's"
    )


class ChargingResult(Advice):
    target: MatrixOut = Field(description="Where the policy is heading")
    expected: Expected


class DecisionIn(advice.DecisionIn):
    matrix: MatrixIn | None = None


class LoggedAdvice(Advice):
    version: str
    expected_eta_co: float


class ChargedOut(Reply):
    time: str
    matrix: MatrixOut
    as_advised: bool


class After(Reply):
    eta_co_change: float | None = Field(description="The mean, less that of the 8 h before")
    hours_by_grade: dict[str, float] = Field(description="From the ledger of health")
    upset_percent: float | None = Field(description="Of the graded time, at grades 1 to 4")


class DecisionOut(advice.Decided):
    matrix: MatrixOut | None
    advice: LoggedAdvice
    charged: ChargedOut | None = Field(description="The change of matrix that followed")
    after_8h: After | None
    after_24h: After | None


class PooledAfter(Reply):
    eta_co_change: Mean | None = Field(description="Null for fewer than five")
    upset_percent: Mean | None


class Pooled(Reply):
    recommendations: int
    expected_eta_co: Mean | None
    after_8h: PooledAfter
    after_24h: PooledAfter


class DecisionsOut(advice.DecisionLog[DecisionOut, Pooled]):
    pass


class MatrixVersion(Written):
    time: str
    matrix: MatrixOut


class ChargedSince(MatrixVersion):
    replaced: list[MatrixVersion] = Field(description="Sent earlier for this time, oldest first")


class MatricesOut(Reply):
    matrices: list[ChargedSince]


class Advised(advice.Advised):
    changes: list[Change]


class Changed(Reply):
    time: str
    changes: list[Change] = Field(description="Empty for the first matrix that is known")
