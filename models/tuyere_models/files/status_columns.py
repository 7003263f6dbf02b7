"""Finds the columns that give the quality of a table's values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

from tuyere_models.core.errors import quoted
from tuyere_models.files.cells.numbers import is_number
from tuyere_models.files.columns import QUALITY_NAMES, STATUS_NAMES, cell_text, named, plain
from tuyere_models.files.quality_columns import FLAGS, QualityColumn
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import SAID_GOOD, said_code

_WORD = re.compile("|".join(sorted((*QUALITY_NAMES, *STATUS_NAMES), key=len, reverse=True)))
# Words that may as well be said of the furnace, or answer any question.
_ANY_STATE = re.compile(r"true|false|yes|no|wahr|falsch|vrai|faux|norm|正常|异常|異常|정상|норм")
# Verdicts that are as often passed on a stove or a cast as on a reading.
_ANY_VERDICT = re.compile(r"ok|fault|fail|error|not?\b|故障|不")
_STATED_NAMES = (*QUALITY_NAMES, "status")  # of one tag, or in a long table
_MAX_CELLS = 200


def wide_qualities(table: Table, columns: Sequence[int]) -> dict[int, QualityColumn]:
    """For each column of values, the column of its quality."""
    names = table.names
    qualities: dict[int, QualityColumn] = {}
    positions = {plain(names[column]) or "?": column for column in columns}
    alike = defaultdict(list)  # by their name without its number, as Sts_00 and Sts_01 are
    for column in (column for column in columns if names[column] not in table.unit.tags):
        name = _name(table, column)
        word, rest = _WORD.search(name), _WORD.sub("", name, 1)
        owner = positions.get(rest, positions.get(f"{rest}value"))
        if not word or owner is None or rest.isdigit():
            alike[_stem(table, column)].append(column)
        elif (is_stated := word[0] in _STATED_NAMES) or _reads_as_quality(table, column):
            if owner not in qualities or word[0] == QUALITY_NAMES[0]:
                qualities[owner] = QualityColumn(column, is_stated, has_flags=True)
        else:
            _note_unused(table, column)
    # Under any name, Good and Bad are qualities if they stand beside each of several values.
    said = [n for group in alike.values() for n in group if _are_verdicts(_filled(table.sample[n]))]
    unowned = said if said[1:] and all(b - a > 1 for a, b in pairwise(sorted(said))) else []
    for stem, group in alike.items():
        if stem in QUALITY_NAMES or _give_qualities(table, stem, group, len(columns)):
            unowned = sorted({*unowned, *group})
        elif stem in STATUS_NAMES and group[0] not in unowned:
            _note_unused(table, group[0])
    values = set(columns).difference(unowned, (each.column for each in qualities.values()))
    # Of qualities in several schemes, as AVEVA writes them, one is enough.
    stated = [names[column] for column in unowned]
    if len(set(stated)) == len(stated) and all(plain(name) in QUALITY_NAMES for name in stated):
        unowned = [unowned[named(stated, QUALITY_NAMES) or 0]] if unowned else []
    if len(unowned) == 1 and not names[unowned[0]][-1].isdigit():
        return dict.fromkeys(values, _unowned(table, unowned[0])) | qualities
    side = -1 if all(column - 1 in values for column in unowned) else 1
    for column in unowned:
        if column + side in values:
            qualities.setdefault(column + side, _unowned(table, column))
        else:
            table.note(f"column {quoted(names[column])} looks like a quality, but is beside no tag")
    return qualities


def _name(table: Table, column: int) -> str:
    return plain(re.sub(r"[_.]q$", "quality", table.names[column][:200]))


def _stem(table: Table, column: int) -> str:
    return re.sub(r"\d+$", "", _name(table, column))


def _is_status_like(stem: str) -> bool:
    """Whether it is a word for a status or a quality, perhaps cut short."""
    words = (*QUALITY_NAMES, *STATUS_NAMES)
    return stem == "q" or (len(stem) > 2 and any(word.startswith(stem) for word in words))


def _unowned(table: Table, column: int) -> QualityColumn:
    stem = _stem(table, column)
    return QualityColumn(column, stem in QUALITY_NAMES, _is_status_like(stem))


def _give_qualities(table: Table, stem: str, group: list[int], width: int) -> bool:
    """Whether columns that are named alike, and for no tag, give qualities."""
    is_named, is_alone = (
        stem in STATUS_NAMES,
        plain(table.names[group[0]]) == stem and not group[1:],
    )
    # Four stoves' states stand side by side, and a quality after each value.
    if not (is_named or group[1:] or width == 2) or any(b - a == 1 for a, b in pairwise(group)):
        return False
    cells = [cell for column in group for cell in _filled(table.sample[column])]
    cells = cells or (_filled(table.cells(group[0])) if is_alone and not table.parts[1:] else [])
    if is_named and not is_alone:
        return set(cells) <= FLAGS or any(_reads_as_quality(table, n) for n in group)
    if cells and all(map(is_number, cells)):
        return is_named and width == 2 and table.unit.quality is not None
    # A flag marks the exceptions. A letter in every row is rather a shift or a mode.
    is_flagged = set(cells) <= FLAGS and any("" in table.sample[column] for column in group)
    is_judged = _are_verdicts(cells, is_named and width == 2)
    return bool(cells) and ((is_flagged and _is_status_like(stem)) or is_judged)


def _reads_as_quality(table: Table, column: int) -> bool:
    """For a column that is called a tag's state, which may also be "Running" or "Manual"."""
    cells = _filled(table.sample[column])
    if cells and all(map(is_number, cells)):
        return table.unit.quality is not None
    return 2 * len(cells) <= len(table.sample[column]) or SAID_GOOD in map(said_code, cells)


def _are_verdicts(cells: Sequence[str], is_of_reading: bool = False) -> bool:
    """Whether most are words such as Good and Bad. OK and Fault alone may be of anything."""
    said = [cell for cell in cells if said_code(cell) and not _ANY_STATE.match(cell.lower())]
    is_of_reading = is_of_reading or not all(_ANY_VERDICT.match(cell.lower()) for cell in said)
    return is_of_reading and 2 * len(said) > len(cells)


def _note_unused(table: Table, column: int) -> None:
    table.note(
        f"column {quoted(table.names[column])} was not taken for the values' quality; if it is "
        "that, call it `quality`"
    )


def _filled(cells: Any) -> list[str]:
    return list(islice(filter(None, map(cell_text, cells)), _MAX_CELLS))


def long_quality(table: Table, columns: Sequence[int]) -> QualityColumn | None:
    """Which of a long table's other `columns` gives the quality."""
    known = named([table.names[column] for column in columns], _STATED_NAMES)
    if known is not None:
        return QualityColumn(columns[known], is_stated=True)
    for column in columns:
        name, cells = plain(table.names[column]), _filled(table.sample[column])
        if re.search("qual(?!ifier)", name) or name in ("q", "good", "isgood", "valid"):
            return QualityColumn(column, is_stated=True)
        is_state = name in STATUS_NAMES and (
            set(cells) <= FLAGS or _reads_as_quality(table, column)
        )
        if is_state or _are_verdicts(cells):
            return QualityColumn(column, is_stated=False, has_flags=is_state)
    return None
