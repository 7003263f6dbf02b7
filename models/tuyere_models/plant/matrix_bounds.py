"""The bounds on a unit's charging matrix, and how a matrix breaks them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name
from tuyere_models.plant.chute import (
    DEFAULT_CHUTE,
    MAX_ANGLE,
    MAX_POSITIONS,
    MAX_RINGS,
    TOLERANCE,
    Chute,
    grid_floor,
    on_grid,
)
from tuyere_models.plant.matrix import Matrix, column_name
from tuyere_models.plant.sections import Section


@dataclass(frozen=True)
class Bounds:
    lower: Matrix
    upper: Matrix
    chute: Chute = DEFAULT_CHUTE

    @cached_property
    def tables(self) -> Floats:
        """The lower and the upper."""
        tables = np.array([self.chute.table_of(self.lower), self.chute.table_of(self.upper)])
        tables.flags.writeable = False
        return tables


# Table 1 of Yu, Xing, Zhang, Xiao and Li, Acta Automatica Sinica, doi:10.16383/j.aas.c260347.
DEFAULT_BOUNDS = Bounds(
    lower=Matrix(
        ore_angles=(36, 35, 34, 33, 32, 31, 28.5, 26, 24, 21, 18),
        ore_rings=(1, 2, 3, 0, 0, 1, 1, 1, 0, 0, 0),
        coke_angles=(36, 35, 34, 33, 32, 31, 28.5, 26, 24, 21, 18),
        coke_rings=(1, 2, 3, 0, 0, 1, 1, 1, 1, 0, 0),
    ),
    upper=Matrix(
        ore_angles=(41, 40, 39, 38, 37, 36, 33.5, 31, 29, 26, 23),
        ore_rings=(2, 3, 4, 1, 1, 1, 1, 1, 1, 1, 1),
        coke_angles=(42, 41, 40, 39, 38, 37, 34.5, 32, 30, 27, 24),
        coke_rings=(2, 3, 4, 1, 1, 1, 1, 1, 1, 1, 1),
    ),
)

_Row = Annotated[tuple[float, ...], Field(max_length=MAX_POSITIONS)]


class RowBounds(Section):
    """One row's entry in the plant file, in the chute's order of positions."""

    lower: _Row
    upper: _Row

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for position, (low, high) in enumerate(zip(self.lower, self.upper, strict=False), 1):
            if not 0 <= low <= high <= MAX_ANGLE:
                raise ValueError(f"position {position} needs 0 <= lower <= upper <= {MAX_ANGLE}")
        return self


def stated_bounds(chute: Chute, stated: Mapping[str, RowBounds | None]) -> Bounds | None:
    """None until every row is stated. But a row of the default chute keeps Table 1's."""
    lower, upper = Matrix(), Matrix()
    if chute.is_default:
        lower, upper = DEFAULT_BOUNDS.lower, DEFAULT_BOUNDS.upper
    for name, row in stated.items():
        if row:
            if fault := _row_fault(chute, name, row, stated):
                raise ValueError(f"bounds.{name}: {fault}")
            lower, upper = lower | {name: row.lower}, upper | {name: row.upper}
    return Bounds(lower, upper, chute) if chute.fits(lower) else None


def _row_fault(
    chute: Chute, name: str, row: RowBounds, stated: Mapping[str, RowBounds | None]
) -> str | None:
    if {len(row.lower), len(row.upper)} != {chute.positions}:
        return f"lower and upper need {chute.positions} numbers each, one for each position"
    if name.endswith("rings"):
        step = chute.ring_step
        if on_grid(row.lower + row.upper, step).all() and 0 < max(row.upper) <= MAX_RINGS:
            return None
        kind = "whole numbers" if step == 1 else f"multiples of {step:g}"
        return f"rings are {kind} to {MAX_RINGS}, and some position needs one"
    rings, highest = stated.get(name.removesuffix("angles") + "rings"), math.inf
    for n in range(chute.positions)[chute.wall_first]:
        may_be_used = row.upper[n] and (not rings or any(rings.upper[n : n + 1]))
        if may_be_used or chute.is_default:
            highest = min(
                highest - chute.min_gap, float(grid_floor(row.upper[n], chute.angle_step))
            )
            if highest < row.lower[n] - TOLERANCE:
                return (
                    f"no angles in steps of {chute.angle_step:g}° descend from the wall, which is "
                    f"position {chute.number(0)}, to position {n + 1} within these"
                )
    return None


def violations(matrix: Matrix, bounds: Bounds = DEFAULT_BOUNDS) -> list[Message]:
    """Why a matrix that fits the chute may not be charged. A legal one gives an empty list.

    The angle of a position without rings counts only on the default chute.
    """
    chute, outside, disordered = bounds.chute, [], []
    for name in chute.rows:
        dump, _, setting = name.rpartition("_")
        row, rings, is_angles = matrix[name], matrix[f"{dump}_rings"], setting == "angles"
        step = chute.angle_step if is_angles else chute.ring_step
        counted = [n for n in range(len(row)) if rings[n] or chute.is_default or not is_angles]
        exact = on_grid(row, step).tolist()
        for n in counted:
            low, high = bounds.lower[name][n], bounds.upper[name][n]
            if not low - TOLERANCE <= row[n] <= high + TOLERANCE:
                fault = Message("outside {} to {}", f"{low:g}", f"{high:g}")
            elif exact[n]:
                continue
            elif is_angles:
                fault = Message("not a multiple of {}°", f"{step:g}")
            elif step == 1:
                fault = Message("not a whole number")
            else:
                fault = Message("not a multiple of {}", f"{step:g}")
            outside.append(Message("{} is {}, {}", _entry(name, n), f"{row[n]:.12g}", fault))
        if is_angles:
            disordered += _disorder(chute, name, row, counted)
    return outside + disordered


def _disorder(chute: Chute, name: str, row: tuple[float, ...], used: list[int]) -> list[Message]:
    found = []
    for before, n in pairwise(used):
        rise = row[n] - row[before]
        if chute.order == "centre_first":
            if rise < -TOLERANCE:
                found.append(Message("{} is below the angle before it", _entry(name, n)))
        elif rise > TOLERANCE or (chute.min_gap and rise >= 0):
            found.append(Message("{} is not below the angle before it", _entry(name, n)))
    return found


def _entry(row: str, index: int) -> Message:
    dump, setting, position = column_name(row, index + 1).rsplit("_", 2)
    return Message("{}_{}_{}", Name(dump), Name(setting), position)
