"""The charging matrix: at which chute angles ore and coke are charged, and in how many rings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message, Name

POSITIONS = 11
ANGLE_STEP = 0.5  # degrees; the finest tilt that a chute is set to
MAX_ANGLE, MAX_RINGS = 70, 30  # at one position; no chute goes beyond these

COLUMNS = tuple(
    f"{row}_{position}"
    for row in ("ore_angle", "ore_rings", "coke_angle", "coke_rings")
    for position in range(1, POSITIONS + 1)
)


@dataclass(frozen=True)
class Matrix:
    """Each row holds 11 positions, the first at the wall. Angles are degrees from the vertical."""

    ore_angles: tuple[float, ...]
    ore_rings: tuple[int, ...]
    coke_angles: tuple[float, ...]
    coke_rings: tuple[int, ...]

    def __post_init__(self) -> None:
        for name, row in vars(self).items():
            if len(row) != POSITIONS:
                raise ValueError(f"{name} has {len(row)} positions, not {POSITIONS}")
            # A row that came from JSON is a list, which could be changed and cannot be hashed.
            object.__setattr__(self, name, tuple(row))

    @classmethod
    def of_columns(cls, values: Sequence[Any]) -> "Matrix":
        return cls(*(tuple(values[n : n + POSITIONS]) for n in range(0, len(values), POSITIONS)))

    def columns(self) -> dict[str, float]:
        """The matrix as one row of a table."""
        values = (*self.ore_angles, *self.ore_rings, *self.coke_angles, *self.coke_rings)
        return dict(zip(COLUMNS, values, strict=True))


def as_body(matrix: Matrix) -> dict[str, Any]:
    """The matrix as JSON, if some chute could run it. It need not be within a unit's bounds."""
    body = dict(vars(matrix))
    for name, row in body.items():
        field = f"matrix.{name}"
        for position, value in enumerate(row, start=1):
            if "angles" in name and not 0 <= value <= MAX_ANGLE:
                rule = f"a number from 0 to {MAX_ANGLE} degrees"
            elif "rings" in name and value not in range(MAX_RINGS + 1):
                rule = f"a whole number to {MAX_RINGS}"
            else:
                continue
            raise InputError(
                f"{field}: each must be {rule}, and position {position} is {value:.12g}", field
            )
        if "rings" in name and not any(row):
            raise InputError(f"{field}: some position must have a ring", field)
    return {name: list(map(int if "rings" in name else float, row)) for name, row in body.items()}


@dataclass(frozen=True)
class Bounds:
    lower: Matrix
    upper: Matrix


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


def violations(matrix: Matrix, bounds: Bounds = DEFAULT_BOUNDS) -> list[Message]:
    """Why the matrix may not be charged. A legal matrix gives an empty list."""
    found = []
    lower, upper = bounds.lower.columns(), bounds.upper.columns()
    for column, value in matrix.columns().items():
        if not lower[column] <= value <= upper[column]:
            fault = Message("outside {} to {}", f"{lower[column]:g}", f"{upper[column]:g}")
        elif "rings" in column and value % 1:
            fault = Message("not a whole number")
        elif value % ANGLE_STEP:
            fault = Message("not a multiple of {}°", ANGLE_STEP)
        else:
            continue
        found.append(Message("{} is {}, {}", _column_name(column), f"{value:.12g}", fault))
    for material, angles in (("ore", matrix.ore_angles), ("coke", matrix.coke_angles)):
        for position, (outer, inner) in enumerate(pairwise(angles), start=2):
            if inner >= outer:
                name = _column_name(f"{material}_angle_{position}")
                found.append(Message("{} is not below the angle before it", name))
    return found


def _column_name(column: str) -> Message:
    material, setting, position = column.split("_")
    return Message("{}_{}_{}", Name(material), Name(setting), position)
