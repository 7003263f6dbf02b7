"""Reads a column's cells as quality codes, as strictly as its name allows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Ints
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.columns import cell_text
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import SAID_BAD, UNSTATED, quality_code, said_code

FLAGS = {"E", "U", "D", "S"}  # FactoryTalk's error, uninitialised, disabled and stale
NO_SCHEME = -100  # in a post, for a code that cannot be judged. It is never stored.

_FAULT = re.compile(
    r"\b(stale|time(d )?out|fail|fault|error|offline|disconnected|out of serv|gestört|störung)"
)
# These are bad as a quality. Elsewhere they may deny an alarm, or judge the iron.
_DENIAL = re.compile(r"not?\b(?! (data|conn|good|valid))|false|falsch|faux|不合格")
_CODE = re.compile(r"(0x|16#|-)?(?=.*\d)[\da-f.]+")


@dataclass(frozen=True)
class QualityColumn:
    column: int
    is_stated: bool  # by its name. Then every word is bad that is not known to be good.
    has_flags: bool = False  # whether its name allows for FLAGS

    def codes(self, table: Table, cells: Sequence[Any]) -> Ints:
        codes = {cell: self._code(table, cell) for cell in dict.fromkeys(cells)}
        if unknown := [cell for cell, code in codes.items() if code is None]:
            table.note(
                f"column {quoted(table.names[self.column])} has words that are no known quality, "
                f"such as {quoted(unknown[0])}; their values "
                + ("count as bad" if self.is_stated else "were kept")
            )
            codes |= dict.fromkeys(unknown, SAID_BAD if self.is_stated else UNSTATED)
        return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))

    def _code(self, table: Table, cell: Any) -> int | None:
        """None for a word that is not known."""
        text = cell_text(cell)[:80]
        word = text.casefold()
        if not self.is_stated and _DENIAL.match(word):
            return None
        if said := said_code(word):
            return said
        if _FAULT.search(word) or (text in FLAGS and (self.is_stated or self.has_flags)):
            return SAID_BAD
        if word and not (self.is_stated or _CODE.fullmatch(word)):
            return None
        try:
            code = quality_code(cell, table.unit.quality)
        except InputError as error:
            if table.reading.is_post:
                return NO_SCHEME
            where = f"{table.name}, column {quoted(table.names[self.column])}"
            raise InputError(f"{where}: {error}", error.field) from None
        return None if code == SAID_BAD else code
