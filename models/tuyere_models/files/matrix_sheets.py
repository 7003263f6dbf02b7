"""Rewrites a sheet of matrices in blocks as a wide table, whose times and numbers are then read."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.files.cells.numbers import read_number
from tuyere_models.files.headers import Header
from tuyere_models.files.matrices import NO_MATRIX, bare_cell, chute_of
from tuyere_models.files.matrix_blocks import ABOVE, Block, BlockFinder, TimePlace
from tuyere_models.files.matrix_words import chute_dumps, dump_name
from tuyere_models.files.source import Reading, Row, Sheet
from tuyere_models.files.tables import Table
from tuyere_models.files.timing.timelines import title_dates
from tuyere_models.plant.chute import MAX_DUMPS, MAX_POSITIONS, Chute
from tuyere_models.plant.matrix import SETTINGS, column_name
from tuyere_models.plant.unit import Unit, fold


def matrix_table(sheet: Sheet, unit: Unit, reading: Reading) -> Table | None:
    """None if every matrix was left out. For a unit without a chute, dumps keep their names."""
    rows, chute = list(sheet.rows()), chute_of(unit)
    if sum(map(len, rows)) > reading.limits.cells:
        raise TooLargeError(f"{sheet.name} has more than {reading.limits.cells:,} cells")
    finder = BlockFinder(rows, [*map(dump_name, chute.dumps)] if chute else (), unit.time_column)
    blocks, on_tab = finder.blocks(), title_dates([sheet.title])
    if len(on_tab) == 1 and all(at.is_clock for block in blocks for at in block.times):
        for block in blocks:
            block.times[TimePlace(ABOVE, False)] = on_tab[0]
    # Without numbers above them, only the angles show at which end the positions begin.
    is_turned = bool(chute and not finder.is_numbered and _direction(blocks) == -chute.direction)
    times = _time_names(blocks, finder.names, unit)
    wide: dict[int, dict[str, Any]] = {}
    for block in blocks:
        try:
            if not block.times:
                raise InputError("it has no date, in its rows or above them")
            own = {times[at]: cell for at, cell in block.times.items()}
            wide[block.row] = own | _entries(block, chute, is_turned)
        except InputError as error:
            reading.leave_out(f"{sheet.name}, row {block.row + 1}, {error}", NO_MATRIX)
    if not wide:
        return None
    written = [*dict.fromkeys([*times.values(), *(name for row in wide.values() for name in row)])]
    if len(written) > len(times) + MAX_DUMPS * len(SETTINGS) * MAX_POSITIONS:
        raise TooLargeError(f"{sheet.name} has more than {MAX_DUMPS} dumps")
    # Each matrix keeps its first row's number, for messages.
    lines: list[Row] = [
        [wide[n].get(name, "") for name in written] if n in wide else () for n in range(len(rows))
    ]
    header = Header(-1, -1, written, [*map(fold, written)], (0, 0), set(), {}, {})
    return Table(replace(sheet, rows=lambda: iter(lines)), header, unit, reading)


def _time_names(blocks: list[Block], header: Sequence[str], unit: Unit) -> dict[TimePlace, str]:
    """The header's own names where it has them, since they may say which time counts, or a zone."""
    names: dict[TimePlace, str] = {}
    for at in sorted({at for block in blocks for at in block.times}):
        own = header[at.column] if 0 <= at.column < len(header) else ""
        choices = own, *unit.time_column, *(("time",) if at.is_clock else ("date",)), f"time {at}"
        names[at] = next(name for name in choices if name and name not in names.values())
    return names


def _entries(block: Block, chute: Chute | None, is_turned: bool) -> dict[str, Any]:
    """The block's cells, by the names of a wide table's columns."""
    written = [dump for dump, _ in block.dumps]
    for dump, rows in block.dumps:
        if not dump:
            raise InputError("a row does not say which dump it is of")
        for setting in set(SETTINGS) - rows.keys():
            raise InputError(f"{quoted(dump)} has no row of {setting}")
    entries = {}
    for dump, (_, rows) in zip(
        chute_dumps(written, chute) if chute else _distinct(written), block.dumps, strict=True
    ):
        most = chute.positions if chute else min(max(rows["angles"], default=0), MAX_POSITIONS)
        for setting in SETTINGS:
            cells = {
                n: bare for n, cell in rows[setting].items() if (bare := bare_cell(cell)) != ""
            }
            for n in cells.keys() - range(1, most + 1):
                if read_number(cells[n], ".") != 0:
                    raise InputError(
                        f"it has a position {n}, and the unit's `chute.positions` are 1 to {most}"
                    )
            for n in range(1, most + 1):
                cell = cells.get(most + 1 - n if is_turned else n, "0" * (setting == "rings"))
                entries[column_name(f"{dump}_{setting}", n)] = cell
    return entries


def _distinct(dumps: list[str]) -> list[str]:
    """The dumps of C, O, O are coke, ore_1 and ore_2."""
    counts = Counter(dumps)
    return [
        f"{dump}_{dumps[: n + 1].count(dump)}" if counts[dump] > 1 else dump
        for n, dump in enumerate(dumps)
    ]


def _direction(blocks: list[Block]) -> int:
    """1 if the angles mostly rise from left to right, -1 if they fall, else 0."""
    total = 0
    for _, rows in (dump for block in blocks for dump in block.dumps):
        read = (read_number(bare_cell(cell), ".") for cell in rows.get("angles", {}).values())
        angles = [angle for angle in read if angle and not math.isnan(angle)]
        total += sum((b > a) - (b < a) for a, b in pairwise(angles))
    return (total > 0) - (total < 0)
