"""Reads finished heats from tables and from JSON rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import EARLIEST, LATEST, UNREADABLE, iso, iso_each
from tuyere_models.data.events import Event, separated, settle_events, stuck_notes
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE
from tuyere_models.files.cells.dates import DateFormat
from tuyere_models.files.columns import cell_text
from tuyere_models.files.samples import (
    MAX_NAME,
    CellNumbers,
    checked_name,
    column_times,
    leave_out_cell,
)
from tuyere_models.files.source import Reading
from tuyere_models.files.table_numbers import TableNumbers
from tuyere_models.files.tables import Table
from tuyere_models.files.timing.time_columns import read_times
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.unit import fold

SEPARATE = "separate_heat"  # a column by which an export keeps heats of one number apart
_HEATS_AT_ONCE = 10_000
_MAX_TEXT = 1000
_NO_KEY = "is too long, or has control characters"
_NO_START = "a heat's start is not a date and time before its tapping"


def holds_heats(table: Table) -> bool:
    if not table.unit.has_heats:
        return False
    unit = ArcFurnace.of(table.unit)
    heat_columns = {unit.heat_column, *unit.signal(TAP_TEMPERATURE).tags}
    if any(tag in table.names for name in unit.staged for tag in unit.signal(name).tags):
        heat_columns.remove(unit.heat_column)  # a time series often says which heat each row is of
    return table.tag_column is None and not heat_columns.isdisjoint(table.names)


def table_heats(table: Table) -> Iterator[list[Event]]:
    """The table's heats, in order of time. Text, such as a steel grade, is kept as it is."""
    unit = ArcFurnace.of(table.unit)
    columns: dict[str, int] = {}
    if len(table.parts) > 1:
        raise InputError(f"{table.name}: a heat has one time, but here are several: keep one")
    used = {
        *unit.tags,
        *unit.event_columns,
        SEPARATE,
        *(table.names if unit.inputs is None else ()),
    }
    for column in table.named_once(table.parts[0].columns, used):
        columns[checked_name(table.names[column])] = column
    key_column = columns.pop(unit.heat_column, None)
    start_column = columns.pop(unit.start_column, None) if unit.staged else None
    separate_column = columns.pop(SEPARATE, None)
    heats: list[Event] = []
    numbers = TableNumbers(table)
    for chunk in table.chunks():
        bodies: list[dict[str, Any]] = [{} for _ in chunk.time]
        if start_column is not None and (dated := chunk.part.timeline):
            written = chunk.columns[start_column]
            starts = _starts(written, chunk.time, dated.form, dated.zone)
            for body, cell, start in zip(bodies, written, starts, strict=True):
                if start:
                    body[unit.start_column] = start
                elif cell_text(cell):
                    table.note(f"{_NO_START}, so it has no stage totals")
        for name, column in columns.items():
            values, filled = numbers.read(chunk, column)
            if filled.any() and np.isnan(values).all():
                table.note(f"column {quoted(name)} holds text, so it is no input")
            cells = zip(bodies, values.tolist(), filled, chunk.columns[column], strict=True)
            for body, value, is_filled, cell in cells:
                if is_filled:
                    body[name] = cell_text(cell) if math.isnan(value) else value
        keys = [""] * len(bodies) if key_column is None else chunk.columns[key_column]
        own = map(partial(_heat, _temperatures(unit)), keys, chunk.time.tolist(), bodies)
        if separate_column is None:
            heats += own
        else:
            marks = zip(own, chunk.columns[separate_column], strict=True)
            heats += (replace(heat, is_separate=cell == "yes") for heat, cell in marks)
    heats.sort(key=attrgetter("time"))  # a log of probes need not be in order
    heats = separated(heats)
    settled = settle_events(heats)
    for note in stuck_notes(settled):
        table.note(note)
    if len(settled) < len(heats):
        table.note("a heat has several rows; the latest time counts, and then the later row")
    for first in range(0, len(heats), _HEATS_AT_ONCE):
        yield heats[first : first + _HEATS_AT_ONCE]


def row_heats(rows: Sequence[Mapping[str, Any]], unit: ArcFurnace, reading: Reading) -> list[Event]:
    """Heats from JSON rows, which have the columns of a heat table."""
    heats, numbers = [], CellNumbers(unit, reading)
    folded = [_usable_cells(number, row, unit, numbers, reading) for number, row in enumerate(rows)]
    reading.written.update((fold(name), name) for name in {name for row in rows for name in row})
    cells = [
        next((row.pop(name) for name in (*unit.time_column, "time") if name in row), "")
        for row in folded
    ]
    times = column_times(cells, unit, reading, "{}.time")
    if unit.staged:
        written = [row.pop(unit.start_column, None) or row.pop("start", None) for row in folded]
        form = DateFormat.of_pattern(unit.time_format)
        starts = _starts([cell or "" for cell in written], times, form, unit.zone)
        for number, (row, cell, start) in enumerate(zip(folded, written, starts, strict=True)):
            if start:
                row[unit.start_column] = start
            elif cell and times[number] != UNREADABLE:
                reading.leave_out(f"{number}.start, {quoted(cell)}", _NO_START, f"{number}.start")
    for number, (row, time) in enumerate(zip(folded, times.tolist(), strict=True)):
        key = row.pop(unit.heat_column if unit.heat_column in row else "heat", "")
        try:
            if time != UNREADABLE:
                heats.append(_heat(_temperatures(unit), key, time, row))
        except InputError:
            reading.leave_out(f"{number}.heat, {quoted(key)}", f"it {_NO_KEY}", "heat")
    return separated(heats)


def _usable_cells(
    number: int, row: Mapping[str, Any], unit: ArcFurnace, numbers: CellNumbers, reading: Reading
) -> dict[str, Any]:
    """A JSON row's numbers and texts, by folded name."""
    cells = {}
    for written, cell in row.items():
        try:
            name = checked_name(written)
        except InputError:
            reading.leave_out(f"{number}, {quoted(written)}", "the name is empty or does not print")
            continue
        is_text = isinstance(cell, str) and len(cell) <= _MAX_TEXT
        if (is_text and name not in unit.tags) or (type(cell) is int and abs(cell) < 2**63):
            cells[name] = cell
        elif (value := numbers.read(cell, name)) is not None:
            cells[name] = value
        elif cell is not None:
            leave_out_cell(f"{number}.{name}", cell, reading)
            if name in unit.tags:  # as in a file, so that it counts as bad and not as absent
                cells[name] = cell if is_text else "No Data"
    return cells


def heat_key(cell: Any) -> str:
    """A heat's number as text, the same from CSV, Excel and JSON."""
    key = cell_text(cell)
    if len(key) > MAX_NAME or not key.isprintable():
        raise InputError(f"heat {quoted(key)} {_NO_KEY}", "heat")
    return key


def _starts(cells: Sequence[Any], ends: Times, form: DateFormat, zone: tzinfo) -> list[str | None]:
    """Each heat's start as ISO text, or None. As text, it cannot be mistaken for an input."""
    times, causes = read_times(cells, form, zone, LATEST)
    texts = iso_each(times.clip(EARLIEST, LATEST))
    return [None if n in causes or times[n] >= ends[n] else text for n, text in enumerate(texts)]


def _temperatures(unit: ArcFurnace) -> tuple[str, ...]:
    return TAP_TEMPERATURE, *unit.signal(TAP_TEMPERATURE).tags


def _heat(finished_by: Sequence[str], key: Any, time: int, body: dict[str, Any]) -> Event:
    number = heat_key(key)  # a dash, like an empty cell, is no number
    own = number if any(map(str.isalnum, number)) else iso(time)
    return Event(HEAT, own, time, body, finished_by=finished_by)
