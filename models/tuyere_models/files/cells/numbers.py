"""Reads cells as numbers, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson

from tuyere_models.core.arrays import Floats, Mask

_MAX_CHARACTERS = 60
_GROUP_MARKS = {".": ",", ",": "."}  # by decimal mark
_NUMBER_BY_MARK = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in _GROUP_MARKS.items()
}
_FOR_FLOAT = {mark: str.maketrans(mark, ".", f"{group} '") for mark, group in _GROUP_MARKS.items()}
# A number with a bound before it, as in <0.10, or a unit of measure after it.
_QUANTITY = re.compile(
    r"([<>≤≥＜＞]=?)? ?('?[+−-]?(?:[\d.,]|\s\d{3}){1,30})"
    r"\s?((?:[^\W\d_]|[°℃℉%㎥])(?:[\w/°%() ]|\^\d\b){0,15})?"
)
_AS_JSON = bytes.maketrans(b",\n", b".,")


class AmbiguousNumberError(ValueError):
    """Raised with a cell such as 1,234, when nothing says what its comma means."""


def _spelling(cell: str) -> tuple[str, list[str]]:
    """The cell in plain characters, and each decimal mark with which it is a number."""
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
    # An apostrophe before a number keeps a spreadsheet from taking it for a formula.
    text = text.removesuffix("%").strip().removeprefix("'")
    if len(text) >= _MAX_CHARACTERS:
        return text, []
    if text.endswith((")", "-")):  # as accounts and SAP write a negative number
        text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    return text, [mark for mark, spelling in _NUMBER_BY_MARK.items() if spelling.fullmatch(text)]


def _values_by_mark(cell: str) -> dict[str, float]:
    text, marks = _spelling(cell)
    return {mark: float(text.translate(_FOR_FLOAT[mark])) for mark in marks}


def is_number(cell: Any) -> bool:
    return bool(_spelling(cell)[1]) if isinstance(cell, str) else isinstance(cell, int | float)


def quantity(cell: Any) -> tuple[str, str, str] | None:
    """The bound, number and unit of measure of a cell such as <0.10 or 221.4 kPa."""
    found = isinstance(cell, str) and _QUANTITY.fullmatch(cell.strip())
    return (found[1] or "", found[2], found[3] or "") if found and is_number(found[2]) else None


def is_reading(cell: Any) -> bool:
    return is_number(cell) or quantity(cell) is not None


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The decimal mark that most cells show. 12,5 shows a comma; 1,250 could have either."""
    texts = (cell for cell in set(cells) if isinstance(cell, str))
    fitting = (_spelling(text)[1] or _spelling((quantity(text) or "  ")[1])[1] for text in texts)
    votes = Counter(marks[0] for marks in fitting if len(marks) == 1)
    return max(".,", key=lambda mark: votes[mark]) if votes else None


def read_numbers(
    cells: Sequence[Any], mark: str | None, doubt_points: bool = False
) -> tuple[Floats, Mask]:
    """The values, NaN where there is none, and which of the cells were filled.

    Without a `mark`, 1.234 has a decimal point; with `doubt_points` it is ambiguous.
    """
    read = None
    if mark == ",":
        read = _read_as_json(cells, ",")
    elif mark or not doubt_points:
        read = _read_as_json(cells, ".") or _read_as_floats(cells)
    values, filled = read or _read_each(cells, mark, doubt_points)
    return np.where(np.isfinite(values), values, np.nan), filled


def _read_as_json(cells: Sequence[Any], mark: str) -> tuple[Floats, Mask] | None:
    """None unless all cells are bare numbers or empty. A JSON parser is far faster than `float`."""
    try:
        lines = "\n".join(["", *cells, ""]).encode("ascii")
        # JSON takes -0 for an integer, and so loses its sign.
        if lines.translate(None, b"0123456789eE+-\n" + mark.encode()) or b"-0\n" in lines:
            return None
        # Twice, since two empty lines in a row share a line break.
        lines = lines.replace(b"\n\n", b"\nnull\n").replace(b"\n\n", b"\nnull\n")
        numbers = orjson.loads(b"[%b]" % lines[1:-1].translate(_AS_JSON))
    except (TypeError, ValueError):
        return None
    values = np.fromiter(numbers, np.float64, len(numbers))
    return (values, ~np.isnan(values)) if len(values) == len(cells) else None


def _read_as_floats(cells: Sequence[Any]) -> tuple[Floats, Mask] | None:
    """For Excel's numbers, and spellings such as +1 and .5."""
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells)), np.ones(len(cells), bool)
    except (TypeError, ValueError):
        return None


def _read_each(cells: Sequence[Any], mark: str | None, doubt_points: bool) -> tuple[Floats, Mask]:
    distinct = {cell: read_number(cell, mark, doubt_points) for cell in set(cells)}
    blank = {cell for cell in distinct if isinstance(cell, str) and not cell.strip()}
    values = np.array([distinct[cell] for cell in cells], np.float64)
    return values, np.array([cell not in blank for cell in cells], bool)


def read_number(cell: Any, mark: str | None, doubt_points: bool = False) -> float:
    """As `read_numbers`, for one cell."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else math.nan
    readings = _values_by_mark(cell)
    if len(set(readings.values())) < 2:
        return next(iter(readings.values()), math.nan)
    if mark is None and (doubt_points or "," in cell):
        raise AmbiguousNumberError(cell)
    return readings[mark or "."]
