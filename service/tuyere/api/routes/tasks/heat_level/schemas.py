"""The shapes of the heat level's requests and replies."""

from typing import Literal, TypeAlias

from pydantic import Field

from tuyere.api.schemas.advice import Advice, Advised, Decided, DecisionIn, DecisionLog, Mean
from tuyere.api.schemas.replies import Band, Reason, Reply, Trend

State: TypeAlias = Literal["cold", "normal", "hot"]
Measurement: TypeAlias = Literal["si", "hot_metal_temperature"]
Basis: TypeAlias = Literal["heat_balance", "plant", "data"]


class Course(Trend):
    last: float = Field(description="The mean of the newest span that has a reading")
    now: float = Field(description="The level now, without the readings' noise")
    band: Band
    p_low: list[float] = Field(description="The chance of a mean below the band")
    p_high: list[float] = Field(description="The chance of a mean above the band")


class OnItsWay(Reply):
    cause: str = Field(description="A signal", examples=["coal_rate"])
    change: float = Field(description="Its present value less its mean of the last 8 h")
    effect: dict[Measurement, float] = Field(description="All that is still to come")
    course: dict[Measurement, list[float]] = Field(description="What has come by each `time`")
    basis: Basis = Field(description="What its gain rests on")


class CoalStep(Advice):
    present: float = Field(description="t/h")
    coal_rate: float = Field(description="The advised rate, t/h")
    change: float
    basis: Basis = Field(description="What coal's gain rests on")


class CoalExpected(Reply):
    time: list[str]
    without: dict[Measurement, Trend]
    with_change: dict[Measurement, Trend] = Field(alias="with")
    effect: dict[Measurement, float] = Field(description="The change's full effect")
    flame_temperature: float | None = Field(description="Estimated, with the change, in °C")


class CoalLimits(Reply):
    low: float
    high: float
    step: float


class CoalAdvice(CoalStep):
    limits: CoalLimits = Field(description="t/h")
    gain: dict[Measurement, float] = Field(description="The full effect of 1 t/h")
    expected: CoalExpected


class HeatLevelResult(Reply):
    state: State
    heading: Literal["cooling", "steady", "warming"]
    expected_state: State = Field(description="At the last `time`, if nothing is changed")
    judged_by: Measurement
    chill: bool = Field(description="The hearth needs coke, and more coal is never advised")
    time: list[str] = Field(description="A value is the mean of the span that ends at its time")
    span_minutes: int
    signals: dict[Measurement, Course]
    withheld: dict[Measurement, Reason] = Field(description="Why a measurement is left out")
    on_its_way: list[OnItsWay]
    flame_temperature: float | None = Field(description="Estimated, in °C")
    advice: CoalAdvice | None
    no_advice: Reason | None
    warnings: list[str]


class CoalDecisionIn(DecisionIn):
    coal_rate: float | None = Field(None, description="t/h. A `modified` decision needs it.")


class LoggedCoalAdvice(CoalStep):
    version: str
    size: float = Field(description="Of the change, up or down")
    effect: dict[Measurement, float] = Field(description="The full effect that was expected")


class CoalApplied(Reply):
    time: str
    coal_rate: float
    as_advised: bool


class HearthAfter(Reply):
    """The readings from 4 to 8 h afterwards. A change is from the mean of the 4 h before."""

    on_target_percent: float | None = Field(description="Of the readings that have a target")
    si_change: float | None
    hot_metal_temperature_change: float | None
    si_nearer: float | None = Field(description="How much nearer to the middle of its target")
    hot_metal_temperature_nearer: float | None


class CoalDecisionOut(Decided):
    coal_rate: float | None
    advice: LoggedCoalAdvice
    applied: CoalApplied | None = Field(description="The change that the coal rate then showed")
    after_8h: HearthAfter | None


class PooledHearthAfter(Reply):
    on_target_percent: Mean | None = Field(description="Null for fewer than five")
    si_nearer: Mean | None
    hot_metal_temperature_nearer: Mean | None


class CoalPooled(Reply):
    recommendations: int
    size: Mean | None
    after_8h: PooledHearthAfter


class CoalDecisionsOut(DecisionLog[CoalDecisionOut, CoalPooled]):
    pass


class CoalAdvised(Advised):
    present: float
    coal_rate: float
