"""The plant file's keys for steering a blast furnace's heat: limits on coal, and stated gains."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tuyere_models.plant.sections import Duration, Section, whole_minutes

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_WARMING, _COOLING = ("coal_rate", "blast_temperature"), ("oxygen_enrichment", "blast_volume")


class CoalLimits(Section):
    """What advice may do with the coal rate. Rates are in t/h."""

    limits: tuple[Number, Number]
    step: Annotated[Number, Field(ge=0.01, le=5)] = 0.5  # by which the set point moves
    max_change: Annotated[Number, Field(gt=0)] | None = None  # in one advice
    min_flame_temperature: Annotated[Number, Field(ge=1700, le=2500)] | None = None  # °C

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        lowest, highest = self.limits
        if not 0 <= lowest < highest <= 200:
            raise ValueError("limits must be [lowest, highest], in t/h, from 0 to 200")
        if self.step > min(highest - lowest, self.max_change or highest):
            raise ValueError(f"limits and max_change must leave room for a step of {self.step:g}")
        return self


class StatedGain(Section):
    """The full effect of one unit more of a cause. What is left out comes from the heat balance."""

    si: Annotated[Number, Field(ge=-1, le=1)] | None = None  # %
    hot_metal_temperature: Annotated[Number, Field(ge=-100, le=100)] | None = None  # K
    dead_time: Annotated[Duration, whole_minutes("1min", "8h")] | None = None
    lag: Annotated[Duration, whole_minutes("30min", "12h")] | None = None


class HeatGains(Section):
    coal_rate: StatedGain = StatedGain()
    blast_temperature: StatedGain = StatedGain()
    oxygen_enrichment: StatedGain = StatedGain()
    blast_volume: StatedGain = StatedGain()

    @model_validator(mode="after")
    def _check_signs(self) -> Self:
        for cause, stated in self:
            gains = [g for g in (stated.si, stated.hot_metal_temperature) if g is not None]
            if cause in _WARMING and any(gain <= 0 for gain in gains):
                raise ValueError(f"more {cause} warms the hearth, so its gains are above 0")
            if cause in _COOLING and any(gain > 0 for gain in gains):
                raise ValueError(
                    f"more {cause} makes more iron from the same coal, so its gains are 0 or less"
                )
        return self
