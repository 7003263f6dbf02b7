"""The form in which every task gives a value with its 90 % interval."""

from collections.abc import Iterable
from typing import TypeVar

Figure = TypeVar("Figure")

PARTS = ("value", "low", "high")
COVERAGE = 0.9
Z90 = 1.645  # standard deviations on each side of a normal interval of that coverage


def estimate(three: Iterable[Figure]) -> dict[str, Figure]:
    return dict(zip(PARTS, three, strict=True))


def rounded(figure: float) -> float:
    """To two decimals, and never −0.0."""
    return round(float(figure), 2) + 0.0
