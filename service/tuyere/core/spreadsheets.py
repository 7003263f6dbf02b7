"""Writes CSV with the unit's decimal mark, so that the plant's spreadsheets can open it."""

import csv
from collections.abc import Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import Any, TextIO

from tuyere_models.plant.unit import Unit


def write_rows(file: TextIO, rows: Iterable[Sequence[Any]], unit: Unit) -> int:
    """Into a new UTF-8 file. Returns how many. Pass users' text through `text_cell` first."""
    if commas := unit.decimal == ",":
        rows = (
            [repr(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
            for row in rows
        )
    file.write("\N{BYTE ORDER MARK}")  # which tells Excel that it is UTF-8
    numbers = count()
    counted = map(itemgetter(0), zip(rows, numbers, strict=False))
    csv.writer(file, delimiter=";" if commas else ",").writerows(counted)
    return next(numbers)
