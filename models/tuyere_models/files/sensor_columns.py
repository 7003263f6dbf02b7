"""Refuses a table in which one tag is read by several sensors, which another column tells apart."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from tuyere_models.core.arrays import Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.cells.dates import is_date
from tuyere_models.files.cells.numbers import is_reading
from tuyere_models.files.cells.times_of_day import is_clock
from tuyere_models.files.columns import cell_text
from tuyere_models.files.tables import Table

_SENSOR_NAME = re.compile(
    r"(sensor|device|host|instrument|transmitter|channel|location|equipment|asset|furnace|tags"
    r"|_measurement|_field|gerät|messstelle|ofen|capteur|датчик|传感器|设备|高炉|炉座"
    r"|kanal|fühler|sonde|forno|horno|センサー?|센서)"
    r"_?(id|name|no\.?)?"
)
# Sensors that are read side by side show that in their first rows.
_MAX_TIMES = 500
_MAX_LABELS = 50  # in a column, for one tag


class SensorCheck:
    """Takes one table's rows, a chunk at a time."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._signals = dict(table.unit.tag_signals)
        # By column and tag, and then by the column's cell: the first times.
        self._times: dict[tuple[int, str], dict[str, set[int]]] = defaultdict(dict)

    def among(self, columns: Sequence[int]) -> list[int]:
        """The columns that may hold the names of sensors."""

        def is_label(cell: Any) -> bool:
            return not (is_reading(cell) or is_date(cell) or is_clock(cell))

        names, sample = self._table.names, self._table.sample
        return [
            column
            for column in columns
            if names[column] not in (*self._signals, *self._table.unit.event_columns)
            and (
                self._is_named(column)
                or (any(sample[column]) and all(map(is_label, sample[column][:30])))
            )
        ]

    def _is_named(self, column: int) -> bool:
        return bool(_SENSOR_NAME.fullmatch(self._table.names[column]))

    def add(self, column: int, tag: str, labels: Sequence[Any], time: Times) -> None:
        """Takes the column's cells in the rows that give the tag a value, and their times."""
        seen = self._times[column, tag]
        open_labels = {
            label
            for label in set(labels)
            if len(seen.get(label, ())) < _MAX_TIMES and (label in seen or len(seen) < _MAX_LABELS)
        }
        for label, at in zip(labels, time.tolist(), strict=True) if open_labels else ():
            has_room = label in open_labels and (label in seen or len(seen) < _MAX_LABELS)
            if has_room and len(times := seen.setdefault(label, set())) < _MAX_TIMES:
                times.add(at)

    def finish(self) -> None:
        for column, tag in sorted(self._times, key=lambda key: not self._is_named(key[0])):
            labelled = [each for each in self._times[column, tag].items() if cell_text(each[0])]
            is_named, is_sampled = self._is_named(column), self._signals[tag].sampled
            for (one, times), (other, others) in combinations(labelled, 2):
                shared = len(times & others)
                is_parallel = shared > 1 and 2 * shared >= min(len(times), len(others))
                # A cast's ladles are assayed side by side, and their mean is the cast's.
                if (is_named and is_parallel) if is_sampled else (is_named or is_parallel):
                    raise InputError(
                        f"{self._table.name}: {quoted(tag)} seems to come from several sensors, "
                        f"{quoted(cell_text(one))} and {quoted(cell_text(other))} in column "
                        f"{quoted(self._table.names[column])}. Keep one or give each its own tag; "
                        "for their mean, remove the column"
                    )
