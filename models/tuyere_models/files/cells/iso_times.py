"""Reads a column of ISO times at once. pandas takes twice as long, and 0.1 ms to start."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.times import SECOND

_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?", re.ASCII
)
_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# numpy crashes the process on a day that does not exist, if it converts over 500 cells at once.
_MAX_AT_ONCE = 400


def read_iso(cells: Sequence[Any]) -> tuple[Times, Mask] | None:
    """A fast path for ISO times. None for other cells."""
    if not (isinstance(cells[0], str) and _ISO.fullmatch(cells[0])):
        return None
    if read := _read_uniform_iso(cells):
        return read
    # Many programs leave out a fraction's last zeros, and an offset changes with the clocks.
    rows_by_kind = defaultdict(list)
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            return None
        rows_by_kind[len(cell), cell[-6:] if cell[-6:-5] in "+-" else ""].append(row)
    times, local = np.empty(len(cells), np.int64), np.empty(len(cells), bool)
    for rows in rows_by_kind.values():
        if not (read := _read_uniform_iso([cells[row] for row in rows])):
            return None
        at = np.array(rows)
        times[at], local[at] = read
    return times, local


def _read_uniform_iso(cells: Sequence[Any]) -> tuple[Times, Mask] | None:
    """None unless the cells are ISO times that differ only in their digits."""
    if not (found := _ISO.fullmatch(cells[0])):
        return None
    wall, zone, width = found[1], found[2] or "", len(cells[0]) + 1
    try:
        text = ("\n".join(cells) + "\n").encode()
        is_alike = text.translate(_AS_ZEROS) == text[:width].translate(_AS_ZEROS) * len(cells)
        if not is_alike:
            return None
        if len(zone) > 1:
            zones = np.ndarray(len(cells), f"S{len(zone)}", text, len(wall), width)
            if zones.tobytes() != zone.encode() * len(cells):
                return None
        walls = np.ndarray(len(cells), f"S{len(wall)}", text, strides=width)
        times = np.empty(len(cells), "datetime64[ms]")
        for first in range(0, len(cells), _MAX_AT_ONCE):
            times[first : first + _MAX_AT_ONCE] = walls[first : first + _MAX_AT_ONCE]
        ahead = datetime.fromisoformat(cells[0]).utcoffset() or timedelta()
    except (TypeError, ValueError):  # a cell that is no text, or a day that does not exist
        return None
    utc = times.view(np.int64) - SECOND * int(ahead.total_seconds())
    return utc, np.full(len(cells), not zone)
