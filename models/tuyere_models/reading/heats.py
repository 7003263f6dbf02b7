"""Finished heats, from tables and from JSON rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tuyere_models.errors import InputError, quoted
from tuyere_models.events import Event, settle_events
from tuyere_models.heats import HEAT, TAP_TEMPERATURE
from tuyere_models.plant import Unit
from tuyere_models.reading.columns import cell_text
from tuyere_models.reading.dates import Spelling
from tuyere_models.reading.samples import LONGEST_NAME, checked_name
from tuyere_models.reading.source import Reading
from tuyere_models.reading.stamps import read_times
from tuyere_models.reading.tables import Table
from tuyere_models.text import fold
from tuyere_models.times import iso


def holds_heats(table: Table, unit: Unit) -> bool:
    marks = {unit.heat_column, *unit.signal(TAP_TEMPERATURE).tags}
    return unit.kind == "eaf" and table.tag_column is None and not marks.isdisjoint(table.names)


def table_heats(table: Table, unit: Unit, reading: Reading) -> Iterator[list[Event]]:
    """The table's heats, a chunk at a time. Text, such as a steel grade, is kept as it is."""
    columns: dict[str, int] = {}
    for column in table.data_columns():
        if columns.setdefault(name := checked_name(table.names[column]), column) != column:
            raise InputError(f"{table.name}: two columns are called {quoted(name)}: rename one")
    key_column = columns.pop(unit.heat_column, None)
    for chunk in table.chunks():
        bodies: list[dict[str, Any]] = [{} for _ in chunk.time]
        for name, column in columns.items():
            values, filled = table.numbers(chunk, column)
            if filled.any() and np.isnan(values).all():
                reading.note(f"{table.name}: column {quoted(name)} holds text, so it is no input")
            cells = zip(bodies, values.tolist(), filled, chunk.columns[column], strict=True)
            for body, value, is_filled, cell in cells:
                if is_filled:
                    body[name] = cell_text(cell) if math.isnan(value) else value
        keys = [""] * len(bodies) if key_column is None else chunk.columns[key_column]
        heats = list(map(_heat, keys, chunk.time.tolist(), bodies))
        if len(settle_events(heats)) < len(heats):
            reading.note(f"{table.name}: a heat is there twice; the later row corrects the earlier")
        yield heats


def row_heats(rows: Sequence[Mapping[str, Any]], unit: Unit, reading: Reading) -> list[Event]:
    """Heats from JSON rows, which have the columns of a heat table."""
    heats = []
    folded = [{checked_name(name): cell for name, cell in row.items()} for row in rows]
    reading.written.update((fold(name), name) for name in {name for row in rows for name in row})
    cells = [
        next((row.pop(name) for name in (*unit.time_column, "time") if name in row), "")
        for row in folded
    ]
    times, causes = read_times(
        cells, Spelling.of_pattern(unit.time_format), unit.zone, reading.latest
    )
    for number, cause in causes.items():
        raise InputError(f"{number}.time, {quoted(cells[number])}: {cause}", f"{number}.time")
    for number, (row, time) in enumerate(zip(folded, times.tolist(), strict=True)):
        key = row.pop(unit.heat_column if unit.heat_column in row else "heat", None)
        body = {name: cell for name, cell in row.items() if cell is not None}
        for name in unit.tags.intersection(body):
            if isinstance(body[name], str):
                field = f"{number}.{name}"
                raise InputError(f"{field}: {quoted(body[name])} is not a number or null", field)
        heats.append(_heat("" if key is None else key, time, body))
    return heats


def heat_key(cell: Any) -> str:
    """A heat's number as text, the same from CSV, Excel and JSON."""
    key = cell_text(cell)
    if len(key) > LONGEST_NAME or not key.isprintable():
        raise InputError(f"heat {quoted(key)} is too long, or has control characters", "heat")
    return key


def _heat(key: Any, time: int, body: dict[str, Any]) -> Event:
    number = heat_key(key)  # a dash, like an empty cell, is no number
    return Event(HEAT, number if any(map(str.isalnum, number)) else iso(time), time, body)
