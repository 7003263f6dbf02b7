"""A blast furnace in the plant file: its signals, and the limits on its charging matrix."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from tuyere_models.core.times import HOUR
from tuyere_models.plant import chute
from tuyere_models.plant.chute import ANGLE_STEP, MAX_ANGLE, MAX_RINGS, POSITIONS
from tuyere_models.plant.heat import CoalLimits, HeatGains, Number
from tuyere_models.plant.sections import Duration, Section, whole_minutes
from tuyere_models.plant.signals import DEGREES, FLOWS, GRADE, PRESSURES, SHARES, KnownSignal
from tuyere_models.plant.unit import Unit


class RowBounds(Section):
    lower: Annotated[tuple[float, ...], Field(min_length=POSITIONS, max_length=POSITIONS)]
    upper: Annotated[tuple[float, ...], Field(min_length=POSITIONS, max_length=POSITIONS)]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for position, (low, high) in enumerate(zip(self.lower, self.upper, strict=True), 1):
            if not 0 <= low <= high <= MAX_ANGLE:
                raise ValueError(f"position {position} needs 0 <= lower <= upper <= {MAX_ANGLE}")
        return self


class MatrixBounds(Section):
    """A row that is left out keeps its default bounds."""

    ore_angles: RowBounds | None = None
    ore_rings: RowBounds | None = None
    coke_angles: RowBounds | None = None
    coke_rings: RowBounds | None = None

    @field_validator("ore_rings", "coke_rings")
    @classmethod
    def _check_rings(cls, row: RowBounds | None) -> RowBounds | None:
        whole = range(MAX_RINGS + 1)
        if row and not (all(n in whole for n in row.lower + row.upper) and any(row.upper)):
            raise ValueError(f"rings are whole numbers to {MAX_RINGS}, and some position needs one")
        return row

    @field_validator("ore_angles", "coke_angles")
    @classmethod
    def _check_angles(cls, row: RowBounds | None) -> RowBounds | None:
        highest, limits = math.inf, zip(row.lower, row.upper, strict=True) if row else ()
        for position, (low, high) in enumerate(limits, 1):
            highest = min(highest - ANGLE_STEP, high // ANGLE_STEP * ANGLE_STEP)
            if highest < low:
                raise ValueError(
                    f"no angles in steps of {ANGLE_STEP}° descend from the wall, which is "
                    f"position 1, to position {position} within these"
                )
        return row


class StepLimits(Section):
    """How far and how often advice may change the matrix. A step changes one material."""

    angle: float = Field(default=ANGLE_STEP, ge=0, le=3, multiple_of=ANGLE_STEP)  # degrees
    rings: int = Field(default=1, ge=0, le=2)
    # The burden takes six hours to descend.
    interval: Annotated[Duration, whole_minutes("1h", "24h")] = 8 * HOUR
    centre_rings: bool = False  # one ring at positions 9 to 11 can halve the centre flow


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

    bounds: MatrixBounds = MatrixBounds()
    step_limits: StepLimits = StepLimits()
    targets: Targets = Targets()
    production: Annotated[Number, Field(ge=100, le=20_000)] | None = None  # t of iron a day
    coal: CoalLimits | None = None
    heat_gains: HeatGains = HeatGains()

    @cached_property
    def matrix_bounds(self) -> chute.Bounds:
        default, stated = chute.DEFAULT_BOUNDS, {row: given for row, given in self.bounds if given}
        return chute.Bounds(
            replace(default.lower, **{row: each.lower for row, each in stated.items()}),
            replace(default.upper, **{row: each.upper for row, each in stated.items()}),
        )
