"""The plant file's limits on a charging matrix: its bounds, and the size and pace of a step."""

import math
from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.plant.chute import (
    ANGLE_STEP,
    DEFAULT_BOUNDS,
    MAX_ANGLE,
    MAX_RINGS,
    POSITIONS,
    Bounds,
)
from tuyere_models.plant.sections import Duration, Section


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

    def completed(self) -> Bounds:
        stated = {row: given for row, given in self if given}
        return Bounds(
            replace(DEFAULT_BOUNDS.lower, **{row: each.lower for row, each in stated.items()}),
            replace(DEFAULT_BOUNDS.upper, **{row: each.upper for row, each in stated.items()}),
        )


class StepLimits(Section):
    """How far and how often advice may change the matrix. A step changes one material."""

    angle: float = Field(default=ANGLE_STEP, ge=0, le=3, multiple_of=ANGLE_STEP)  # degrees
    rings: int = Field(default=1, ge=0, le=2)
    interval: Duration = Field(default=8 * HOUR)  # the burden takes six hours to descend
    centre_rings: bool = False  # one ring at positions 9 to 11 can halve the centre flow

    @field_validator("interval")
    @classmethod
    def _check_interval(cls, interval: int) -> int:
        if not HOUR <= interval <= DAY or interval % MINUTE:
            raise ValueError("it must be whole minutes, from 1h to 24h")
        return interval
