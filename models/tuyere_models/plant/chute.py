"""A blast furnace's rotating chute: the shape of its matrices, and where the burden lands.

Models take a matrix as a *table* of shape (dumps, 2, positions): the dumps in charging order, their
angles and then their rings, and the wall first, whatever the chute's own order.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.plant.matrix import RINGS, SETTINGS, Matrix, column_name
from tuyere_models.plant.sections import Section, suggestion
from tuyere_models.plant.unit import Name, keyword

Material: TypeAlias = Literal["ore", "coke"]
MATERIALS: tuple[Material, ...] = ("ore", "coke")
MAX_ANGLE, MAX_RINGS = 70, 30  # at one position; no chute goes beyond these
MAX_POSITIONS, MAX_DUMPS = 20, 8
TOLERANCE = 1e-9  # degrees or rings; tenths are not exact in binary

# Typical of a furnace of 2,500 m³. Lengths are taken to grow with the throat's radius, and a
# charge with its area.
_THROAT_RADIUS, _LENGTH, _FALL, _PIVOT_OFFSET = 4.15, 3.6, 6.1, 0.45  # m
_MIN_RADIUS, _MAX_RADIUS = 1, 7
_CHARGE = {"ore": 65.0, "coke": 14.4}  # t
_RPM, _RADIANS_A_SECOND = 8.0, 0.838
FRICTION = 0.5  # of the burden on the chute
_ENTRY_SPEED = 3.0  # m/s
_GRAVITY = 9.81  # m/s²

_Number = Annotated[float, Field(strict=True)]


class Chute(Section):
    """The default is that of Yu, Xing, Zhang, Xiao and Li, doi:10.16383/j.aas.c260347."""

    positions: int = Field(default=11, ge=1, le=MAX_POSITIONS, strict=True)
    order: Annotated[Literal["wall_first", "centre_first"], BeforeValidator(keyword)] = "wall_first"
    angle_step: _Number = Field(default=0.5, ge=0.01, le=3)  # degrees
    ring_step: _Number = 1.0
    # In charging order.
    dumps: dict[Name, Annotated[Material, BeforeValidator(keyword)]] = Field(
        default={"coke": "coke", "ore": "ore"}, max_length=MAX_DUMPS
    )
    masses: dict[Name, Annotated[_Number, Field(gt=0, le=300)]] = Field(default={})  # t, by dump
    throat_radius: _Number = Field(default=_THROAT_RADIUS, ge=_MIN_RADIUS, le=_MAX_RADIUS)  # m
    length: _Number = Field(default=_LENGTH, ge=0.5, le=7)  # m
    fall: _Number = Field(default=_FALL, ge=1, le=15)  # m, pivot to stock
    rpm: _Number = Field(default=_RPM, ge=1, le=20)

    @model_validator(mode="before")
    @classmethod
    def _scale_to_throat(cls, given: Any) -> Any:
        radius = given.get("throat_radius") if isinstance(given, dict) else None
        if not (isinstance(radius, int | float) and _MIN_RADIUS <= radius <= _MAX_RADIUS):
            return given
        scale = radius / _THROAT_RADIUS
        return {"length": round(_LENGTH * scale, 2), "fall": round(_FALL * scale, 2)} | given

    @field_validator("angle_step")
    @classmethod
    def _check_angle_step(cls, step: float) -> float:
        if not on_grid(step, 0.01):
            raise ValueError("it must be whole hundredths of a degree")
        return step

    @field_validator("ring_step")
    @classmethod
    def _check_ring_step(cls, step: float) -> float:
        if not (0.01 <= step <= 1 and on_grid(1, step) and on_grid(step, 0.01)):
            raise ValueError("it must divide a ring evenly, as 1, 0.5, 0.25 and 0.1 do")
        return step

    @field_validator("dumps")
    @classmethod
    def _check_dumps(cls, dumps: dict[str, Material]) -> dict[str, Material]:
        for name in dumps:
            if not re.fullmatch(r"\w{1,32}", name):
                raise ValueError(f"{quoted(name)} must be up to 32 letters, digits and _")
        if set(dumps.values()) != set(MATERIALS):
            raise ValueError("some dump must be of ore, and some of coke")
        return dumps

    @model_validator(mode="after")
    def _check_geometry(self) -> Self:
        for name in self.masses.keys() - self.dumps.keys():
            raise ValueError(f"masses: {quoted(name)} is no dump{suggestion(name, self.dumps)}")
        if self.fall <= self.length:
            raise ValueError(
                f"the fall from the pivot to the stock, {self.fall:g} m, must be more than the "
                f"chute's length, {self.length:g} m"
            )
        return self

    @model_serializer
    def _whole(self) -> dict[str, Any]:
        """Some defaults follow from other keys, so one that is left out may come back changed."""
        return {key: getattr(self, key) for key in type(self).model_fields}

    # Equal dictionaries may differ in order, and that of `dumps` matters.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chute) and self._json == other._json

    def __copy__(self) -> Self:
        """Without what is cached, since `model_copy` goes on to change its keys."""
        return self.model_validate(self.model_dump())

    @cached_property
    def _json(self) -> str:
        return self.model_dump_json()

    def __hash__(self) -> int:
        return hash((self.positions, *self.dumps))

    @cached_property
    def is_default(self) -> bool:
        """Whether its matrices have the paper's form. Its geometry may be any."""
        form = self.positions, self.order, self.angle_step, self.ring_step, self.dumps
        return form == (11, "wall_first", 0.5, 1, {"ore": "ore", "coke": "coke"})

    @cached_property
    def min_gap(self) -> float:
        """Degrees between neighbouring positions. Real chutes may have two at one angle."""
        return self.angle_step if self.is_default else 0.0

    @property
    def geometry(self) -> tuple[float, ...]:
        """All that `landing` depends on."""
        return self.throat_radius, self.length, self.fall, self.rpm

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of a table."""
        return len(self.dumps), len(SETTINGS), self.positions

    @property
    def steps(self) -> Floats:
        """Of the grid, in a shape that goes with a table."""
        return np.array([[self.angle_step], [self.ring_step]])

    @property
    def materials(self) -> tuple[Material, ...]:
        """Of each dump."""
        return tuple(self.dumps.values())

    @cached_property
    def tonnes(self) -> tuple[float, ...]:
        """Of each dump. One that has no stated mass has an equal part of a typical charge."""
        area = (self.throat_radius / _THROAT_RADIUS) ** 2
        return tuple(
            self.masses.get(name, area * _CHARGE[material] / self.materials.count(material))
            for name, material in self.dumps.items()
        )

    @cached_property
    def rows(self) -> tuple[str, ...]:
        """The names of a matrix's rows, as users see them listed."""
        listed = MATERIALS if self.is_default else self.dumps
        return tuple(f"{name}_{setting}" for name in listed for setting in SETTINGS)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of a matrix's entries in a file."""
        return tuple(column_name(row, n + 1) for row in self.rows for n in range(self.positions))

    @property
    def direction(self) -> int:
        """1 if its angles rise from position 1, and -1 if they fall."""
        return 1 if self.order == "centre_first" else -1

    @property
    def wall_first(self) -> slice:
        """Turns a row of a matrix into one of a table, and back."""
        return slice(None, None, -self.direction)

    def number(self, index: int) -> int:
        """The plant's number for a table's position."""
        return range(1, self.positions + 1)[self.wall_first][index]

    def table_of(self, matrix: Mapping[str, Sequence[float]]) -> Floats:
        rows = [[matrix[f"{name}_{setting}"] for setting in SETTINGS] for name in self.dumps]
        return np.array(rows, float)[..., self.wall_first]

    def matrix_of(self, table: Floats) -> Matrix:
        names = (f"{name}_{setting}" for name in self.dumps for setting in SETTINGS)
        rows = table.reshape(-1, self.positions)[:, self.wall_first].tolist()
        named = dict(zip(names, rows, strict=True))
        return Matrix(**{name: named[name] for name in self.rows})

    def fits(self, matrix: Mapping[str, Sequence[float]]) -> bool:
        """False for a matrix of other dumps or positions, as one stored earlier may be."""
        lengths = {name: len(row) for name, row in matrix.items()}
        return lengths == dict.fromkeys(self.rows, self.positions)

    def runs_backwards(self, matrix: Matrix) -> bool:
        """Whether its angles show that its positions are counted from the other end."""
        return matrix.direction() == -self.direction

    def checked(self, rows: Mapping[str, Sequence[float]]) -> Matrix:
        """The matrix, if this chute could run it. It may be off the grid, or outside the bounds."""
        for name in (*rows, *self.rows):
            if fault := self._row_fault(name, rows.get(name)):
                field = f"matrix.{name}" if name in self.rows else "matrix"
                raise InputError(f"{field}: {fault}", field)
        for material in MATERIALS:
            own = [f"{name}_rings" for name, each in self.dumps.items() if each == material]
            if not any(any(rows[name]) for name in own):
                field = f"matrix.{own[0]}"
                raise InputError(f"{field}: some position must have a ring", field)
        return Matrix(**{name: map(_as_meant, rows[name]) for name in self.rows})

    def _row_fault(self, name: str, row: Sequence[float] | None) -> str | None:
        if name not in self.rows or row is None:
            fault = "it is missing" if row is None else f"{quoted(name)} is no row of it"
            return f"{fault}; this unit's chute has {', '.join(self.rows)}"
        if len(row) != self.positions:
            return f"it has {len(row)} positions, not {self.positions}"
        most, unit = (MAX_ANGLE, " degrees") if name.endswith("angles") else (MAX_RINGS, "")
        for position, value in enumerate(row, start=1):
            if not 0 <= value <= most:
                rule = f"a number from 0 to {most}{unit}"
                return f"each must be {rule}, and position {position} is {value:.12g}"
        return None

    def shares(self, tables: Floats) -> Floats:
        """Shape (..., dumps, positions): the share of its material that each position gets.

        Rings divide a dump's mass. A dump without rings is not charged.
        """
        rings = tables[..., RINGS, :]
        total = rings.sum(axis=-1, keepdims=True)
        tonnes = np.array(self.tonnes)[:, None] * (total > 0)
        alike = np.equal.outer(self.materials, self.materials)
        shares: Floats = tonnes / np.maximum(alike @ tonnes, 1e-9) * rings / np.maximum(total, 1e-9)
        return shares

    def landing(self, angles: ArrayLike, friction: ArrayLike = FRICTION) -> Floats:
        """The share of the throat's radius at which the stream meets the stock; 1 is the wall."""
        sin, cos = np.sin(np.radians(angles)), np.cos(np.radians(angles))
        length, rotation = self.length, self.rpm / _RPM * _RADIANS_A_SECOND
        offset, friction = _PIVOT_OFFSET * length / _LENGTH, np.asarray(friction)
        squared = (
            (_ENTRY_SPEED * cos) ** 2
            + 2 * _GRAVITY * length * (cos - friction * sin)
            + (rotation * length) ** 2 * sin * (sin + friction * cos)
        )
        speed = np.sqrt(np.maximum(squared, 0))  # at the tip
        tip = length * sin - offset * cos
        height = np.maximum(self.fall - length * cos - offset * sin, 0)
        flight = (np.sqrt((speed * cos) ** 2 + 2 * _GRAVITY * height) - speed * cos) / _GRAVITY
        radius = np.hypot(tip + speed * flight * sin, rotation * tip * flight)
        share: Floats = np.minimum(radius / self.throat_radius, 1)
        return share


def _as_meant(value: float) -> float:
    """A control system holds 36.1 in single precision, and writes 36.099998."""
    return near if abs(value - (near := round(value, 2))) < 1e-5 else value


def on_grid(values: ArrayLike, step: float) -> Mask:
    given = np.asarray(values)
    near: Mask = np.abs(given - np.rint(given / step) * step) < TOLERANCE
    return near


def grid_floor(values: ArrayLike, step: float | Floats) -> Floats:
    """The greatest multiples of `step` that are not above the values."""
    floor: Floats = (np.floor((np.asarray(values) + TOLERANCE) / step) * step).round(6)
    return floor


DEFAULT_CHUTE = Chute()
