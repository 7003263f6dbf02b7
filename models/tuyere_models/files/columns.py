"""Finds a table's header, and lists the names that historians give their columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tuyere_models.files.dates import is_date
from tuyere_models.files.numbers import is_number
from tuyere_models.plant.unit import Unit, fold

HEADER_WITHIN = 200  # rows from the top
# A column or tag of this name marks a file as simulated, and so also every model trained on it.
SIMULATED = "simulated"

# Each in order of preference, in the form that `plain` gives.
TIME_NAMES = (
    *("time", "sourcetimestamp", "sourcetime", "timestamp", "datetime", "timestring", "timems"),
    *("iptrendtime", "ts", "date", "timeutc", "timestamputc", "时间", "日期", "zeit", "datum"),
)
TAG_NAMES = (
    *("tag", "tagname", "varname", "itemid", "item", "nodeid", "signal", "variable", "name"),
    *("位号", "点名", "测点"),
)
VALUE_NAMES = ("value", "varvalue", "iptrendvalue", "val", "值", "数值", "wert")
QUALITY_NAMES = (
    *("quality", "qualitycode", "validity", "statuscode", "iptrendqlevel", "iptrendqstatus"),
    *("opcquality", "dataquality"),
    *("质量", "质量码", "status"),
)
_FORMULA = re.compile(r"'*[=+@-]")
_STANDARD_NAMES = {*TIME_NAMES, *TAG_NAMES, *VALUE_NAMES, *QUALITY_NAMES}


def plain(name: str) -> str:
    """The name's letters and digits only."""
    return re.sub(r"[\W_]", "", name)


def named(names: Sequence[str], choices: Sequence[str]) -> int | None:
    """The position of the first of the `choices` that is among the folded `names`."""
    positions = {plain(name): column for column, name in enumerate(names)}
    return next((positions[choice] for choice in choices if choice in positions), None)


def tag_column(names: Sequence[str], sample: Sequence[Sequence[Any]], unit: Unit) -> int | None:
    """A long table has a row for each value, and a column that names its tag. None if wide."""
    if named(names, VALUE_NAMES) is None:
        return None
    for column, cells in enumerate(sample):
        if any(isinstance(cell, str) and fold(cell) in unit.tags for cell in cells):
            return column
    return named(names, TAG_NAMES)


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: Excel holds heat 12 as 12.0, and the text =A1 as '=A1."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def text_cell(text: str) -> str:
    """The inverse of `cell_text`: escapes text that a spreadsheet would take for a formula."""
    return f"'{text.strip()}" if _FORMULA.match(text.strip()) else text


@dataclass(frozen=True)
class Header:
    row: int  # from 0
    written: list[str]
    names: list[str]  # folded; empty where a column has none
    score: tuple[int, int]  # how many of its names are known, and how many it has


def find_header(rows: Sequence[Sequence[Any]], unit: Unit) -> Header | None:
    """The row with the most known names. Rows of titles or units of measure have fewer."""
    known = {*unit.tags, *unit.time_column, *unit.event_columns}

    def is_known(name: str) -> bool:
        return name in known or plain(name) in _STANDARD_NAMES

    best = None
    for number, row in enumerate(rows):
        texts = map(cell_text, row)
        if any((is_number(text) or is_date(text)) and not is_known(fold(text)) for text in texts):
            continue
        written = [cell_text(cell) for cell in row]
        names = [fold(text) for text in written]
        if not (filled := set(names) - {""}):
            continue
        # A line such as "Date, Monday" above the table does not outrank a wide header.
        score = (sum(map(is_known, filled)) if len(filled) > 1 else 0, len(filled))
        if best is None or score > best.score:
            best = Header(number, written, names, score)
    return best
