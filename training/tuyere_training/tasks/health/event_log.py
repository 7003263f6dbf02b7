"""A plant's log of its upsets: a row for each stretch, with its start, end and condition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import LATEST
from tuyere_models.files.cells.dates import DateFormat, is_date
from tuyere_models.files.cells.days import AmbiguousDateError, date_order
from tuyere_models.files.columns import cell_text, named
from tuyere_models.files.headers import find_header
from tuyere_models.files.sheets import read_sheets
from tuyere_models.files.source import Reading, Row, Source
from tuyere_models.files.timing.time_columns import read_times
from tuyere_models.plant.unit import Unit, fold

_COLUMNS = {
    "start": ("start", "starttime", "from", "begin", "beginn", "von", "开始时间", "开始"),
    "end": ("end", "endtime", "to", "until", "ende", "bis", "结束时间", "结束"),
    "condition": ("condition", "event", "state", "status", "type", "zustand", "炉况", "事件"),
}


class Condition(Enum):
    """Each value is a pattern of the words for it. The first that matches decides."""

    UPSET = (
        r"\b(hang|slip|channel|chill|cold hearth|overheat|scaffold|upset|abnormal|unstable|not )"
        "|悬料|崩料|滑料|管道|炉凉|异常|不正常|不顺"
    )
    STOP = r"\b(stop|off.?blast|shut.?down|maintenance)|休风|检修"
    NORMAL = r"\b(normal|stable|steady|ok\b)|正常|顺行"
    UNKNOWN = ""


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    condition: Condition
    words: str


def read_event_log(path: Path, unit: Unit) -> list[Stretch]:
    if path.is_dir():
        raise InputError(f"--events: {path} is a folder, not a file")
    [source] = Source.at(path)
    # The reader tells the separator and the header by the names that it knows.
    names: dict[str, Any] = {name: {} for choices in _COLUMNS.values() for name in choices}
    as_log = type(unit).model_validate(
        {"kind": unit.kind, "timezone": unit.timezone, "encoding": unit.encoding, "signals": names}
    )
    stretches, found = [], False
    for sheet in read_sheets(source, as_log, Reading()):
        rows = list(sheet.rows())
        header = find_header(rows, as_log)
        columns = [named(header.names if header else [], each) for each in _COLUMNS.values()]
        if header and None not in columns:
            found = True
            body = dict(_entries(rows, header.row, [n for n in columns if n is not None]))
            stretches += _stretches(sheet.name, body, unit)
    if not found:
        raise InputError(f"{path} needs a header with the columns {', '.join(_COLUMNS)}")
    return stretches


def _entries(rows: Sequence[Row], header: int, columns: list[int]) -> Iterator[tuple[int, Row]]:
    """Start, end and condition by row number. Blank rows, units and notes have no time."""
    for number, row in enumerate(rows[header + 1 :], header + 2):
        start, end, condition = (row[n] if n < len(row) else "" for n in columns)
        numbered = all(any(map(str.isdigit, str(cell))) for cell in (start, end))
        if numbered or (cell_text(condition) and (is_date(start) or is_date(end))):
            yield number, (start, end, condition)


def _stretches(where: str, entries: dict[int, Row], unit: Unit) -> list[Stretch]:
    cells: list[Any] = [cell for entry in entries.values() for cell in entry[:2]]
    form = DateFormat.of_pattern(unit.time_format, numbers=True)
    if not unit.time_format:
        try:
            form = DateFormat(date_order(cells), numbers=True)
        except AmbiguousDateError as error:
            raise InputError(
                f"{where}: the date {quoted(error)} can be read in more than one way: write the "
                "year first, or give the unit a `time_format` in the plant file"
            ) from None
    stretches = []
    for number, (*ends, condition) in entries.items():
        # Each by itself: a log is not in time order, so its order cannot settle a repeated hour.
        read = [read_times([cell], form, unit.zone, LATEST) for cell in ends]
        for cell, (_, causes) in zip(ends, read, strict=True):
            if causes:
                raise InputError(f"{where}, row {number}, {quoted(cell)}: {causes[0]}")
        start, end = (int(time[0]) for time, _ in read)
        if end < start:
            raise InputError(f"{where}, row {number}: it ends before it starts")
        words = re.sub(r"[\W_]+", " ", fold(cell_text(condition))).strip()
        meant = next(each for each in Condition if re.search(each.value, words))
        stretches.append(Stretch(start, end, meant, words))
    return stretches
