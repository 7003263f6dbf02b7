"""Reads charging matrices from a wide table, which has a column for each entry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import iso
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import BACKWARDS, charged
from tuyere_models.files.matrix_words import (
    ANGLE_WORDS,
    RowName,
    chute_dumps,
    dump_name,
    entry_name,
    material_of,
)
from tuyere_models.files.table_numbers import TableNumbers
from tuyere_models.files.tables import Chunk, Table
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix import SETTINGS, column_name
from tuyere_models.plant.unit import Unit

NO_MATRIX = "it is no charging matrix"
_NO_NUMBER = re.compile(r"[-–—－/×xX\s]*$|[°度圈]\s*$")  # marks an unused position, or a unit


def chute_of(unit: Unit) -> Chute | None:
    return BlastFurnace.of(unit).chute if unit.has_matrices else None


def bare_cell(cell: Any) -> Any:
    """38° is 38, and a dash is an empty cell."""
    return _NO_NUMBER.sub("", cell[:80]) if isinstance(cell, str) else cell


def named_entries(names: Sequence[str], dumps: Sequence[str]) -> dict[tuple[RowName, int], str]:
    """The names of a matrix's entries, by row and position. It knows `dumps` and the usual ones."""
    if not re.search(ANGLE_WORDS, " ".join(names)):
        return {}
    found = {entry: name for name in names if (entry := entry_name(name))}
    rows = {row for row, _ in found}
    return {
        (row, position): name
        for (row, position), name in found.items()
        if (row.dump in dumps or material_of(row.dump))
        and all(RowName(row.dump, setting) in rows for setting in SETTINGS)
    }


def matrix_columns(table: Table) -> tuple[str, ...]:
    """The table's name for each of the chute's columns. Empty if it holds no matrices."""
    if not (chute := chute_of(table.unit)):
        return ()
    known = [dump_name(name) for name in chute.dumps]
    entries = named_entries([n for n in table.names if n not in table.unit.tags], known)
    names = {name: name for name in chute.columns if name in table.names}
    if not names.keys() >= {*entries.values()}:
        written = [*dict.fromkeys(row.dump for row, _ in entries)]
        try:
            dumps = dict(zip(written, chute_dumps(written, chute), strict=True))
        except InputError as error:
            raise InputError(f"{table.name} holds charging matrices, but {error}") from None
        names = {
            column_name(f"{dumps[row.dump]}_{row.setting}", position): name
            for (row, position), name in entries.items()
        }
        if others := [name for own, name in names.items() if own not in chute.columns]:
            raise InputError(
                f"{table.name} has the column {quoted(others[0])}, and the unit's "
                f"`chute.positions` are 1 to {chute.positions}"
            )
    if names and (absent := [name for name in chute.columns if name not in names]):
        raise InputError(
            f"{table.name} has columns of a charging matrix, but lacks {absent[0]}. The unit's "
            f"`chute` has {len(chute.columns)}: give a position that is not used 0 rings"
        )
    columns = tuple(names[name] for name in chute.columns) if names else ()
    table.named_once([n for n, name in enumerate(table.names) if name in columns], columns)
    return columns


def chunk_matrices(
    table: Table, columns: Sequence[str], chunk: Chunk, numbers: TableNumbers
) -> Iterator[Event]:
    """An event for each row whose matrix differs from the one before it in time."""
    if len(table.parts) > 1:
        raise InputError(f"{table.name}: a matrix has one time, but here are several: keep one")
    chute, places = BlastFurnace.of(table.unit).chute, [*map(table.names.index, columns)]
    bare = {cell: bare_cell(cell) for cell in set().union(*(chunk.columns[n] for n in places))}
    if any(cell != own for cell, own in bare.items()):
        chunk = replace(chunk, columns={n: [bare[c] for c in chunk.columns[n]] for n in places})
    read = [numbers.read(chunk, place) for place in places]
    values, filled = (np.column_stack(each) for each in zip(*read, strict=True))
    # Plants leave both cells of a position empty when it is not used.
    angles, rings = filled.reshape(-1, *chute.shape).transpose(2, 0, 1, 3)
    unused = ~rings | (values.reshape(-1, *chute.shape)[:, :, 1] == 0)
    blank = np.stack([unused & ~angles, ~angles & ~rings], axis=2).reshape(values.shape)
    values[blank] = 0
    before = None
    for row in np.argsort(chunk.time, kind="stable").tolist():
        if filled[row].any() and (cells := values[row].tolist()) != before:
            time, rows = int(chunk.time[row]), values[row].reshape(-1, chute.positions).tolist()
            try:
                matrix = chute.checked(dict(zip(chute.rows, rows, strict=True)))
            except InputError as error:
                table.reading.leave_out(f"{table.name}, {iso(time)}, {error}", NO_MATRIX)
                continue
            if chute.runs_backwards(matrix):
                table.note(BACKWARDS)
            yield charged(time, matrix)
            before = cells
