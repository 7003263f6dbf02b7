"""The charging matrix: at which chute angles each dump is charged, and in how many rings."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

SETTINGS = ("angles", "rings")  # a dump's two rows, in the order of a table's
ANGLES, RINGS = range(2)


class Matrix(Mapping[str, tuple[float, ...]]):
    """The rows `NAME_angles` and `NAME_rings` of each dump, in its chute's order of positions.

    Angles are degrees from the vertical. It cannot be changed: `matrix | rows` makes another.
    """

    def __init__(self, **rows: Iterable[float]) -> None:
        self._rows = {name: tuple(row) for name, row in rows.items()}

    def __getitem__(self, name: str) -> tuple[float, ...]:
        return self._rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __hash__(self) -> int:
        return hash(frozenset(self._rows.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self._rows == other._rows

    def __or__(self, rows: Mapping[str, Iterable[float]]) -> "Matrix":
        return Matrix(**{**self._rows, **rows})

    def __repr__(self) -> str:
        return f"Matrix(**{self._rows})"

    def body(self) -> dict[str, Any]:
        """As JSON."""
        return {name: [as_json(name, each) for each in row] for name, row in self._rows.items()}

    def columns(self) -> dict[str, float]:
        """As one row of a table."""
        return {
            column_name(name, position): value
            for name, row in self._rows.items()
            for position, value in enumerate(row, start=1)
        }

    def direction(self) -> int:
        """1 if the angles in use rise from the first position, -1 if they fall, else 0."""
        rises = set()
        for name, angles in self._rows.items():
            if name.endswith("_angles"):
                rings = self._rows[name.removesuffix("angles") + "rings"]
                used = [angle for angle, count in zip(angles, rings, strict=True) if count]
                rises |= {b > a for a, b in pairwise(used) if a != b}
        return (True in rises) - (False in rises)

    def turned(self) -> "Matrix":
        """With its positions counted from the other end."""
        return Matrix(**{name: row[::-1] for name, row in self._rows.items()})


def as_json(row: str, value: float) -> float:
    """Whole rings are integers."""
    return int(value) if row.endswith("rings") and not value % 1 else float(value)


def column_name(row: str, position: int) -> str:
    return f"{row.removesuffix('s') if row.endswith('angles') else row}_{position}"
