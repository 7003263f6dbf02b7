"""Finds a table's header, which may take several rows, and gives each column a name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tuyere_models.files.cells.dates import is_date
from tuyere_models.files.cells.numbers import is_number
from tuyere_models.files.cells.times_of_day import is_clock
from tuyere_models.files.columns import (
    QUALITY_NAMES,
    TAG_NAMES,
    TIME_NAMES,
    VALUE_NAMES,
    cell_text,
    plain,
)
from tuyere_models.files.source import Row
from tuyere_models.plant.unit import Unit, fold

HEADER_WITHIN = 200  # rows from the top
_MAX_ROWS_AROUND = 8  # a recorder writes rows of channels, tags, units and ranges
_STANDARD_NAMES = {*TIME_NAMES, *TAG_NAMES, *VALUE_NAMES, *QUALITY_NAMES, "status"}
# Below a tag's name, these head the column that is the tag itself.
_OWN_VALUE = {*VALUE_NAMES, "valuey", "pv", "actual", "ist", "avg", "average", "mean", "实际"}
_UNIT = re.compile(
    r"[(\[]?(.{0,8}([°%％℃℉³㎥]|/(h|min|s|t|d|cm|ч|мин)).{0,4}|[kmh]?pa.{0,3}|m?bar.{0,3}|deg.{1,2}"
    r"|psi.?|mm(w.|h2o)?|[mkts]|kg|[km]wh?|min|tph|ppm|[км]па)[)\]]?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    main_row: int  # the one with the most known names, from 0
    row: int  # its last
    written: list[str]
    names: list[str]  # folded; empty where a column has none
    score: tuple[int, int]  # how many of its names are known, and how many it has
    lines: set[tuple[str, ...]]  # the folded names in each of its rows
    units: dict[str, str]  # this and the next by name, from its other rows
    descriptions: dict[str, str]


def find_header(rows: Sequence[Row], unit: Unit) -> Header | None:
    """The row with the most known names, completed from the rows of text that touch it."""
    known = {*unit.tags, *unit.time_column, *unit.event_columns}

    def is_known(name: str) -> bool:
        return name in known or plain(name) in _STANDARD_NAMES

    lines, scores = {}, {}
    for number, row in enumerate(rows):
        if any(_is_value(cell) and not is_known(fold(cell_text(cell))) for cell in row):
            continue
        lines[number] = [cell_text(cell) for cell in row]
        if filled := set(map(fold, lines[number])) - {""}:
            # A line such as "Date, Monday" above the table does not outrank a wide header.
            scores[number] = sum(map(is_known, filled)) if len(filled) > 1 else 0, len(filled)
    if not scores:
        return None
    main = last = max(scores, key=scores.__getitem__)
    for number in range(main + 1, min(main + _MAX_ROWS_AROUND, len(rows) - 1)):
        if number not in lines and any(is_date(cell) or is_clock(cell) for cell in rows[number]):
            break
        # Rows of numbers, such as each channel's range, may stand above the time's own heading.
        heads_time = _names_time(lines.get(number, ())) and not _names_time(lines[main])
        if number in scores and (number == last + 1 or heads_time):
            last = number
    block = [number for number in range(main, last + 1) if number in scores]
    for number in range(main - 1, max(main - _MAX_ROWS_AROUND, 0) - 1, -1):
        if not any(map(cell_text, rows[number])) or cell_text(rows[number][0]).startswith("#"):
            break
        if number in scores:
            block.insert(0, number)
    width = max(len(lines[number]) for number in block)
    texts = {number: lines[number] + [""] * (width - len(lines[number])) for number in block}
    written = _completed(texts, main, known) if len(block) > 1 else lines[main]
    while len(written) > len(lines[main]) and not written[-1]:
        written.pop()
    written = [_without_value_word(text, known) for text in written]
    names = [fold(text) for text in written]
    units: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    for number in block:
        if number != main and _reach(texts[number]) > 1:
            for name, text in zip(names, texts[number], strict=False):
                if text and fold(text) not in name:
                    (units if _UNIT.fullmatch(text) else descriptions)[name] = text
                elif _UNIT.fullmatch(text) and number > main:
                    units[name] = text
    folded = {tuple(fold(text) for text in line if text) for line in texts.values()}
    return Header(main, last, written, names, scores[main], folded, units, descriptions)


def _is_value(cell: object) -> bool:
    is_label = str(cell).startswith("(")  # (1) numbers a column more often than it means −1
    return (
        (is_number(cell) and not is_label) or is_date(cell) or (":" in str(cell) and is_clock(cell))
    )


def _names_time(line: Sequence[str]) -> bool:
    return any(plain(fold(text)) in TIME_NAMES for text in line)


def _without_value_word(name: str, known: set[str]) -> str:
    """A trend's export calls the columns of a tag "TAG Time" and "TAG Value"."""
    tag, _, word = name.rpartition(" ")
    is_own = fold(word) in (*VALUE_NAMES, "valuey") and fold(tag) in known
    return tag if is_own and fold(name) not in known else name


def _reach(line: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((n for n, text in enumerate(line, 1) if text), default=0)


def _completed(texts: dict[int, list[str]], main: int, known: set[str]) -> list[str]:
    """A name for each column, from rows of equal length, which `texts` has by their numbers."""
    own = texts[main]
    names = list(own)
    for upper, lower in ((main, main + 1), (main - 1, main)):
        if upper in texts and lower in texts:
            for column, name in _grouped(texts[upper], texts[lower], upper == main, known).items():
                if names[column] == own[column]:
                    names[column] = name

    def rank(line: list[str]) -> tuple[int, bool]:
        folded = list(map(fold, line))
        return len(known.intersection(folded)), any(plain(name) in TAG_NAMES for name in folded)

    others = [
        line
        for number, line in texts.items()
        if number > main or (_reach(line) >= _reach(own) and sum(map(bool, line)) > 1)
    ]
    others.sort(key=rank, reverse=True)
    for column, name in enumerate(names):
        below = (line[column] for number, line in texts.items() if number > main)
        times = [text for text in below if plain(fold(text)) in TIME_NAMES]
        if times and plain(fold(name)) not in TIME_NAMES and fold(name) not in known - {*own}:
            names[column] = times[0]
        elif not name:
            stack = (line[column] for line in others if not _UNIT.fullmatch(line[column]))
            names[column] = next(filter(None, stack), "")
    return names


def _grouped(upper: list[str], lower: list[str], is_main: bool, known: set[str]) -> dict[int, str]:
    """Names for the columns under groups, as Blast stands over Pressure and Temperature.

    `is_main` says that the upper row is the one with the most known names.
    """
    own = upper if is_main else lower
    counts, groups = Counter(map(fold, own)), list(upper)
    for column in range(1, len(groups)):
        if not groups[column] and lower[column]:
            groups[column] = groups[column - 1]
    sizes = Counter(group for group, part in zip(groups, lower, strict=True) if part)
    valued = {g for g, part in zip(groups, lower, strict=True) if plain(fold(part)) in _OWN_VALUE}
    is_title = sum(map(bool, upper)) < 2
    names = {}
    for column, (group, part) in enumerate(zip(groups, lower, strict=True)):
        if not group or not part or plain(fold(part)) in TIME_NAMES:
            continue
        joined = [group + joint + part for joint in (" ", "", ".", "/", "-")] + [f"{part} {group}"]
        is_shared = sizes[group] > 1 if is_main else counts[fold(part)] > 1 and not is_title
        if fitting := [name for name in joined if fold(name) in known]:
            names[column] = fitting[0]
        elif plain(fold(part)) in _OWN_VALUE and (is_shared or fold(group) in known):
            names[column] = group
        elif is_shared and (fold(own[column]) not in known or (is_main and group in valued)):
            names[column] = joined[0]
    return names
