"""Writes CSV with the unit's decimal mark, so that the plant's spreadsheets can open it."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from tuyere_models.plant.unit import Unit

ENCODING = "utf-8-sig"  # the mark before the text tells Excel that it is UTF-8


def write_rows(file: TextIO, rows: Iterable[Sequence[Any]], unit: Unit) -> int:
    """Returns the number of rows. Pass users' text through `text_cell` first."""
    if commas := unit.decimal == ",":
        rows = (
            [repr(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
            for row in rows
        )
    written, write = 0, csv.writer(file, delimiter=";" if commas else ",").writerow
    for row in rows:
        write(row)
        written += 1
    return written
