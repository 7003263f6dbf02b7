"""Finds the columns that give the quality of a table's values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from tuyere_models.core.errors import quoted
from tuyere_models.files.columns import QUALITY_NAMES, STATUS_NAMES, cell_text, named, plain
from tuyere_models.files.numbers import is_number
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import said_code

_WORD = re.compile("|".join(sorted((*QUALITY_NAMES, *STATUS_NAMES), key=len, reverse=True)))
# Words that may as well be said of the furnace, or answer any question.
_ANY_STATE = re.compile(r"true|false|yes|no|wahr|falsch|vrai|faux|norm|正常|异常|異常|정상|норм")
_MAX_CELLS = 200


def wide_qualities(table: Table, columns: Sequence[int]) -> dict[int, int]:
    """For each column of values, the column of its quality."""
    names, qualities = table.names, {}
    positions = {plain(names[column]): column for column in columns}
    free = [column for column in columns if names[column] not in table.unit.tags]
    stems = {column: re.sub(r"\d+$", "", plain(names[column])) for column in free}
    counts, unowned = Counter(stems.values()), []
    for column in free:
        rest, has_word = _WORD.subn("", plain(re.sub(r"[_.]q$", "quality", names[column][:200])), 1)
        owner = positions.get(rest, positions.get(f"{rest}value"))
        if has_word and owner is not None and not rest.isdigit():
            qualities[owner] = column
        elif _is_status(table, column, stems[column], counts[stems[column]] > 1):
            unowned.append(column)
        elif has_word and stems[column] in STATUS_NAMES:
            table.note(
                f"column {quoted(names[column])} was not taken for the values' quality; if it is "
                "that, call it `quality`, or give the unit a `quality` in the plant file"
            )
    values = [column for column in columns if column not in (*unowned, *qualities.values())]
    if len(unowned) == 1 and plain(names[unowned[0]]) == stems[unowned[0]]:
        return dict.fromkeys(values, unowned[0]) | qualities
    side = -1 if all(column - 1 in values for column in unowned) else 1
    for column in unowned:
        if column + side in values:
            qualities.setdefault(column + side, column)
        else:
            table.note(f"column {quoted(names[column])} looks like a quality, but is beside no tag")
    return qualities


def _is_status(table: Table, column: int, stem: str, is_repeated: bool) -> bool:
    """Whether a column that names no tag gives a quality, by its name and its first cells."""
    if stem in QUALITY_NAMES:
        return is_repeated or stem == plain(table.names[column]) or column > 1
    is_named = stem in STATUS_NAMES
    if not is_named and not is_repeated:
        return False
    is_alone = not is_repeated and stem == plain(table.names[column])
    cells = _filled(table.sample[column]) or (_filled(table.cells(column)) if is_alone else [])
    if cells and all(map(is_number, cells)):
        # Four stoves' states stand side by side, and a quality after each value.
        is_apart = not re.fullmatch(rf"{re.escape(stem)}\d*", plain(table.names[column - 1]))
        has_next = any(
            plain(name).startswith(stem) for name in table.names[column + 1 : column + 2]
        )
        is_own = is_apart and not has_next and (not is_alone or len(table.parts[0].columns) == 2)
        return is_named and is_own and table.unit.quality is not None
    said = [
        c
        for c in cells
        if said_code(c) and not (_ANY_STATE.match(c.lower()) and (is_alone or not is_named))
    ]
    flags = [c for c in cells if c in "EUDS" or (not is_alone and len(c) == 1 and not c.isdigit())]
    # A flag marks the exceptions. A letter in every row is rather a shift or a mode.
    is_flagged = len(flags) == len(cells) and (not cells or len(cells) < len(table.sample[column]))
    return 2 * len(said) > len(cells) or (
        is_flagged
        and (bool(cells) or (is_named and not is_alone))
        and (is_named or set(flags) <= set("EUDS"))
    )


def _filled(cells: Any) -> list[str]:
    return list(islice(filter(None, map(cell_text, cells)), _MAX_CELLS))


def long_quality(table: Table, columns: Sequence[int]) -> int | None:
    """Which of a long table's other `columns` gives the quality."""

    def looks_like_quality(column: int) -> bool:
        name, cells = plain(table.names[column]), _filled(table.sample[column])
        said = [cell for cell in cells if said_code(cell) and not _ANY_STATE.match(cell.lower())]
        is_named = "qual" in name or name in ("q", "good", "isgood", "valid", *STATUS_NAMES)
        return is_named or 2 * len(said) > len(cells)

    known = named([table.names[column] for column in columns], (*QUALITY_NAMES, "status"))
    return next(filter(looks_like_quality, columns), None) if known is None else columns[known]
