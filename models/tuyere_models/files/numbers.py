"""Reads cells as numbers, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask

_NUMBER_BY_MARK = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}


class AmbiguousNumberError(ValueError):
    """Raised with a cell such as 1,234, when nothing says what its comma means."""


def _values_by_mark(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").removesuffix("%").strip()
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
        for mark, spelling in _NUMBER_BY_MARK.items()
        if len(text) < 60 and spelling.fullmatch(text)
    }


def is_number(cell: Any) -> bool:
    return bool(_values_by_mark(cell)) if isinstance(cell, str) else isinstance(cell, int | float)


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The decimal mark that most cells show. 12,5 shows a comma; 1,250 could have either."""
    readings = (_values_by_mark(cell) for cell in set(cells) if isinstance(cell, str))
    votes = Counter(mark for each in readings if len(each) == 1 for mark in each)
    return max(".,", key=lambda mark: votes[mark]) if votes else None


def read_numbers(
    cells: Sequence[Any], mark: str | None, doubt_points: bool = False
) -> tuple[Floats, Mask]:
    """The values, NaN where there is none, and which of the cells were filled.

    Without a `mark`, 1.234 has a decimal point; with `doubt_points` it is ambiguous.
    """
    if mark == "." or not (mark or doubt_points):
        try:
            values = np.array(cells, np.float64)
        except (ValueError, TypeError):
            pass
        else:
            return np.where(np.isfinite(values), values, np.nan), np.ones(len(cells), bool)
    distinct = {cell: _number(cell, mark, doubt_points) for cell in set(cells)}
    blank = {cell for cell in distinct if isinstance(cell, str) and not cell.strip()}
    values = np.array([distinct[cell] for cell in cells], np.float64)
    filled = np.array([cell not in blank for cell in cells], bool)
    return np.where(np.isfinite(values), values, np.nan), filled


def _number(cell: Any, mark: str | None, doubt_points: bool) -> float:
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else math.nan
    readings = _values_by_mark(cell)
    if len(set(readings.values())) < 2:
        return next(iter(readings.values()), math.nan)
    if mark is None and (doubt_points or "," in cell):
        raise AmbiguousNumberError(cell)
    return readings[mark or "."]
