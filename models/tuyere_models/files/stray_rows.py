"""Tells the rows of a table that are not its data: totals, second headers and shifted rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask
from tuyere_models.core.errors import InputError
from tuyere_models.files.cells.numbers import is_number, is_reading
from tuyere_models.files.columns import cell_text
from tuyere_models.files.headers import Header
from tuyere_models.files.source import Reading, Row
from tuyere_models.files.timing.timelines import Timeline
from tuyere_models.plant.unit import fold

SUMMARY_WORD = re.compile(
    r"(grand_|sub)?(totals?|sum|summe|average|avg|mean|min(imum)?|max(imum)?|count|gesamt"
    r"|[合总小][计計]|итого|합계|평균|moyenne|mittelwert|promedio|平均值?|最[大小]值?)\W*"
)


class SecondHeaderError(InputError):
    def __init__(self, sheet: str, row: int) -> None:
        super().__init__(
            f"{sheet}, row {row}: a second header, with other columns than the first. Give each "
            "table its own file or sheet"
        )
        self.row = row

    def __reduce__(self) -> tuple[object, ...]:
        """It reaches another process as a plain InputError."""
        return InputError, (self.message,)


class StrayRows:
    """Judges the rows of the table `name`. Rows have the numbers that a spreadsheet shows."""

    def __init__(self, name: str, header: Header, times: list[Timeline], reading: Reading) -> None:
        self._name, self._header, self._names = name, header, header.names
        self._timelines, self._reading = times, reading

    def refuse_second_header(self, row: Row, number: int) -> None:
        texts, lines = [fold(cell_text(cell)) for cell in row], self._header.lines
        if any(map(is_number, row)) or (len(lines) > 1 and tuple(filter(None, texts)) in lines):
            return
        repeated = (set(texts) - {""}).intersection(self._names)
        # The row of units, right below the header, may repeat the time's name.
        repeats_time = any(self._names[each.column] in repeated for each in self._timelines)
        is_header = len(repeated) > 1 or (repeats_time and number > self._header.row + 2)
        if is_header and any(a != b for a, b in zip_longest(texts, self._names, fillvalue="")):
            raise SecondHeaderError(self._name, number)

    def has_values(self, cells: Sequence[Any]) -> bool:
        """Whether there is a number among the cells, and no word such as Total."""
        if not any(map(is_reading, cells)):
            return False
        texts = {fold(cell_text(cell)) for cell in cells}
        return not any(SUMMARY_WORD.fullmatch(text) and text not in self._names for text in texts)

    def fit_header(self, rows: list[Row], first: int, among: Mask) -> Mask:
        """False for rows that are longer than the header, whose values may have shifted."""
        width = len(self._names)
        fits = np.ones(len(rows), bool)
        is_longer = np.fromiter(map(len, rows), np.int64, len(rows)) > width
        for n in np.flatnonzero(is_longer & among).tolist():
            if any(str(cell).strip() for cell in rows[n][width:]):
                fits[n] = False
                cause = "the row has more cells than the header; is a decimal comma not quoted?"
                self._reading.leave_out(f"{self._name}, row {first + n}", cause)
        return fits
