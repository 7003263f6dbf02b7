"""Finds the table in each of a file's sheets, and decides which of them are read."""

from collections.abc import Iterator
from itertools import islice

from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.files.cells.dates import is_date
from tuyere_models.files.cells.numbers import is_number, is_reading
from tuyere_models.files.headers import HEADER_WITHIN, find_header
from tuyere_models.files.matrix_blocks import holds_blocks
from tuyere_models.files.matrix_sheets import matrix_table
from tuyere_models.files.sheets import MAX_COLUMNS, read_sheets
from tuyere_models.files.source import Reading, Row, Source
from tuyere_models.files.stray_rows import SecondHeaderError
from tuyere_models.files.tables import Table
from tuyere_models.plant.unit import Unit


def read_tables(source: Source, unit: Unit, reading: Reading) -> Iterator[Table]:
    """The file's tables. Those without dates are used only if no table has dates."""
    undated, dated, refusal = [], False, None
    for sheet in read_sheets(source, unit, reading):
        top = list(islice(sheet.rows(), HEADER_WITHIN))
        if any(len(row) > MAX_COLUMNS for row in top):
            raise TooLargeError(f"{sheet.name} has more than {MAX_COLUMNS:,} columns")
        if holds_blocks(top):
            dated = reading.has_blocks = True
            if matrices := matrix_table(sheet, unit, reading):
                yield matrices
            continue
        header = find_header(top, unit)
        below = top[header.row + 1 :] if header else []
        numbered = any(is_reading(cell) for row in below for cell in row)
        # Under a header that we know, the first rows may all be "No Data".
        if not header or not (numbered or (below and header.score[0] >= 2)):
            refusal = f"{sheet.name} has no header with rows of numbers below it"
            reading.note(f"{refusal}, so it was not read")
            continue
        if any(map(_looks_like_data, top[: header.main_row])):
            raise SecondHeaderError(sheet.name, header.main_row + 1)
        table = Table(sheet, header, unit, reading)
        if table.time_columns:
            dated = True
            yield table
        else:
            undated.append(table)
    known = [table for table in undated if unit.tags.intersection(table.names)]
    for table in undated:
        if dated or table not in known:
            refusal = f"{table.name} has no column of dates"
            reading.note(f"{refusal}, so it was not read")
        else:
            yield table
    if not dated and not known:
        raise InputError(refusal or f"{source.name} is empty")


def _looks_like_data(row: Row) -> bool:
    """Whether a row above the header is data, and not a title or a line of details."""
    cells = [cell for cell in row if str(cell).strip()]
    dated = any(map(is_date, cells[:1])) or (any(map(is_date, cells)) and is_number(cells[0]))
    return len(cells) > 1 and (all(map(is_number, cells)) or (dated and any(map(is_number, cells))))
