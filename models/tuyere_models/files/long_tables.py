"""Tells a long table, which has a row for each value and a column that names its tag."""

from collections.abc import Iterable, Sequence
from typing import Any

from tuyere_models.files.cells.dates import is_date
from tuyere_models.files.cells.numbers import is_number, is_reading
from tuyere_models.files.cells.times_of_day import is_clock
from tuyere_models.files.columns import (
    QUALITY_NAMES,
    STATUS_NAMES,
    TAG_NAMES,
    VALUE_NAMES,
    cell_text,
    named,
    plain,
)
from tuyere_models.files.source import Row
from tuyere_models.plant.quality import SAID_GOOD, said_code
from tuyere_models.plant.unit import Unit, fold


def long_columns(
    names: Sequence[str],
    columns: list[int],
    sample: Sequence[Sequence[Any]],
    rows: Iterable[Row],
    unit: Unit,
) -> tuple[int, int] | tuple[None, None]:
    """Which of the `columns` hold the tags and the values. Neither, if the table is wide."""

    def called(choices: Sequence[str]) -> int | None:
        found = named([names[column] for column in columns], choices)
        return None if found is None else columns[found]

    def is_mapped(cell: Any) -> bool:
        return isinstance(cell, str) and fold(cell) in unit.tags

    is_wide = any(names[column] in unit.tags for column in columns)
    free = [n for n in columns if plain(names[n]) not in (*QUALITY_NAMES, *STATUS_NAMES)]
    value = called(VALUE_NAMES)
    is_value_named = value is not None
    if value is None:
        numeric = [] if is_wide else [n for n in free if any(map(is_number, sample[n]))]
        # Beside a number of the row or a code, the values are those with decimals.
        numeric = [n for n in numeric if any(map(_has_decimals, sample[n]))] or numeric
        if len(numeric) != 1:
            return None, None
        [value] = numeric
    others = [n for n in free if n != value]
    tag = next((n for n in others if any(map(is_mapped, sample[n]))), None)
    texts = [n for n in others if all(map(_is_name, sample[n][:30]))]
    if tag is None and not is_wide and len(texts) > is_value_named:
        seen = set[Any]()
        cells = ((n, row[n]) for row in rows for n in texts if n < len(row) and row[n] not in seen)
        for column, cell in cells:
            if is_mapped(cell):
                return column, value
            seen.add(cell if len(seen) < 10_000 else "")
    if tag is None:
        tag = called(TAG_NAMES if is_value_named else ("tag", "tagname", "series", "位号"))
    if tag is None and is_value_named and not is_wide and texts:
        tag = texts[0]
    return (None, None) if tag is None or tag == value else (tag, value)


def _has_decimals(cell: Any) -> bool:
    return is_reading(cell) and not cell_text(cell).isdecimal()


def _is_name(cell: Any) -> bool:
    is_other = is_number(cell) or is_date(cell) or is_clock(cell) or said_code(cell) == SAID_GOOD
    return bool(cell_text(cell)) and not is_other
