"""Reads charging matrices from the columns of a table."""

from collections.abc import Iterator

import numpy as np

from tuyere_models.core.errors import InputError
from tuyere_models.core.times import iso
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import charged
from tuyere_models.files.table_numbers import TableNumbers
from tuyere_models.files.tables import Chunk, Table
from tuyere_models.plant.blast_furnace import BlastFurnace


def matrix_columns(table: Table) -> tuple[str, ...]:
    """The table's columns that hold a matrix: all of the chute's, or none."""
    columns = BlastFurnace.of(table.unit).chute.columns if table.unit.has_matrices else ()
    absent = [name for name in columns if name not in table.names]
    if len(absent) == len(columns):
        return ()
    if absent:
        raise InputError(
            f"{table.name} has columns of a charging matrix, but lacks {absent[0]}. All "
            f"{len(columns)} are needed: give a position that is not used 0 rings"
        )
    return columns


def chunk_matrices(table: Table, chunk: Chunk, numbers: TableNumbers) -> Iterator[Event]:
    """An event for each row whose matrix differs from the one before it in time."""
    if len(table.parts) > 1:
        raise InputError(f"{table.name}: a matrix has one time, but here are several: keep one")
    chute = BlastFurnace.of(table.unit).chute
    read = [numbers.read(chunk, table.names.index(name)) for name in chute.columns]
    values, filled = (np.column_stack(each) for each in zip(*read, strict=True))
    # Plants leave both cells of a position empty when it is not used.
    angles, rings = filled.reshape(-1, *chute.shape).transpose(2, 0, 1, 3)
    unused = ~rings | (values.reshape(-1, *chute.shape)[:, :, 1] == 0)
    blank = np.stack([unused & ~angles, ~angles & ~rings], axis=2).reshape(values.shape)
    values[blank] = 0
    before = None
    for row in np.argsort(chunk.time, kind="stable").tolist():
        if filled[row].any() and (cells := values[row].tolist()) != before:
            time = int(chunk.time[row])
            try:
                rows = values[row].reshape(-1, chute.positions).tolist()
                yield charged(time, chute.checked(dict(zip(chute.rows, rows, strict=True))))
                before = cells
            except InputError as error:
                where = f"{table.name}, {iso(time)}, {error}"
                table.reading.leave_out(where, "it is no charging matrix")
