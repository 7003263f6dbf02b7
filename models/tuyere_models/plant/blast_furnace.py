"""A blast furnace in the plant file: its signals, and the limits on its charging matrix."""

from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from tuyere_models.core.times import DAY, HOUR
from tuyere_models.plant.chute import DEFAULT_CHUTE, Chute, grid_floor, on_grid
from tuyere_models.plant.heat import CoalLimits, HeatGains, Number
from tuyere_models.plant.matrix_bounds import Bounds, RowBounds, stated_bounds
from tuyere_models.plant.sections import Duration, Section, whole_minutes, with_known_keys
from tuyere_models.plant.signals import DEGREES, FLOWS, GRADE, PRESSURES, SHARES, KnownSignal
from tuyere_models.plant.unit import Unit

MAX_INTERVAL = 30 * DAY  # between steps of the matrix
_LEAST_TILT = 0.5  # degrees; a smaller one cannot be told from the furnace's wander


def least_tilt(chute: Chute) -> float:
    """The smallest change of angle that is worth making, on the chute's grid."""
    return -float(grid_floor(-_LEAST_TILT, chute.angle_step))


class StepLimits(Section):
    """How far and how often advice may change the matrix. A step changes one material."""

    angle: float = Field(default=_LEAST_TILT, ge=0, le=3)  # degrees
    rings: float = Field(default=1, ge=0, le=2)
    # The burden takes six hours to descend.
    interval: Annotated[Duration, whole_minutes("1h", f"{MAX_INTERVAL // DAY}d")] = 8 * HOUR
    centre_rings: bool = False  # one ring near the centre can halve the centre flow


class Targets(Section):
    """The bands that the plant aims for: the lowest and highest of each signal."""

    si: tuple[float, float] | None = None
    hot_metal_temperature: tuple[float, float] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _check_band(cls, band: object, info: ValidationInfo) -> object:
        if band is None:
            return None
        pair = band if isinstance(band, list | tuple) else ()
        if len(pair) != 2 or any(type(each) not in (int, float) for each in pair):
            raise ValueError("it must be two numbers: [lowest, highest]")
        known = BlastFurnace.known[str(info.field_name)]
        least, most = known.possible
        if not all(least <= each <= most for each in pair):
            raise ValueError(f"it must be in {known.unit}, from {least:g} to {most:g}")
        if pair[0] >= pair[1]:
            raise ValueError("it must be [lowest, highest]")
        return pair


class BlastFurnace(Unit):
    kind_name = "blast_furnace"
    has_matrices = True
    known: ClassVar[dict[str, KnownSignal]] = {
        "blast_volume": KnownSignal("m³/min", (-50, 15_000), (400, 10_000), FLOWS),
        "blast_pressure": KnownSignal("kPa", (-10, 700), (80, 550), PRESSURES),
        "top_pressure": KnownSignal("kPa", (-10, 450), (10, 320), PRESSURES),
        "pressure_drop": KnownSignal("kPa", (-20, 400), (50, 250), PRESSURES),
        "permeability": KnownSignal("m³/min/kPa", (0, 200), (4, 70), ("m^3/h/kPa",)),
        "co": KnownSignal("%", (0, 60), (15, 35), SHARES),
        "co2": KnownSignal("%", (0, 60), (10, 35), SHARES),
        "h2": KnownSignal("%", (0, 30), (0.3, 15), SHARES),
        "eta_co": KnownSignal("%", (10, 70), (30, 58), SHARES),
        "top_temperature": KnownSignal("°C", (1, 1300), (60, 350), DEGREES),
        "blast_temperature": KnownSignal("°C", (1, 1500), (750, 1350), DEGREES),
        "oxygen_enrichment": KnownSignal("%", (-0.5, 40), (0.2, 18), SHARES),
        "coal_rate": KnownSignal("t/h", (-0.5, 200), (1, 130), ("kg/h",)),
        "stock_line": KnownSignal("m", (-2, 35), (0.3, 4), ("mm", "cm")),
        "cooling_water_rise": KnownSignal("K", (-2, 60), (0.3, 15)),
        "si": KnownSignal("%", (0.01, 6), (0.1, 2.5), SHARES, sampled=True),
        "s": KnownSignal("%", (0.0005, 1), (0.005, 0.2), SHARES, sampled=True),
        "hot_metal_temperature": KnownSignal(
            "°C", (1150, 1700), (1350, 1580), DEGREES, sampled=True
        ),
        GRADE: KnownSignal("", (1, 9), (1, 9), sampled=True),
    }

    chute: Chute = DEFAULT_CHUTE
    bounds: dict[str, RowBounds | None] = Field(default={})
    step_limits: StepLimits = Field(default=StepLimits(), validate_default=True)
    targets: Targets = Targets()
    production: Annotated[Number, Field(ge=100, le=20_000)] | None = None  # t of iron a day
    coal: CoalLimits | None = None
    heat_gains: HeatGains = HeatGains()

    @field_validator("bounds", mode="before")
    @classmethod
    def _check_rows(cls, given: object, info: ValidationInfo) -> object:
        return with_known_keys(given, info.data["chute"].rows) if "chute" in info.data else given

    @field_validator("step_limits")
    @classmethod
    def _suit_limits_to_chute(cls, limits: StepLimits, info: ValidationInfo) -> StepLimits:
        if not (chute := info.data.get("chute")):
            return limits
        if "angle" not in limits.model_fields_set:
            limits = limits.model_copy(update={"angle": least_tilt(chute)})
        for name, step in (("angle", chute.angle_step), ("rings", chute.ring_step)):
            if not on_grid(getattr(limits, name), step):
                raise ValueError(f"{name} must be a multiple of {step:g}, the chute's step")
        return limits

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        _ = self.matrix_bounds
        return self

    @cached_property
    def matrix_bounds(self) -> Bounds | None:
        """None for a chute other than the default, until all its rows have bounds."""
        return stated_bounds(self.chute, self.bounds)
