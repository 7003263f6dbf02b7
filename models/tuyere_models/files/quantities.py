"""Reads cells that hold more than a number: a bound as in <0.10, or a unit as in 221.4 kPa."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from tuyere_models.core.errors import quoted
from tuyere_models.files.cells.numbers import quantity
from tuyere_models.files.source import Reading
from tuyere_models.plant.measures import conversion
from tuyere_models.plant.unit import Unit

_MAX_UNITS = 200  # in one table. Beyond that they are remarks, and each costs time.


class Quantities:
    """Turns one table's cells into the units of measure in which their tags are stored."""

    def __init__(self, unit: Unit, reading: Reading) -> None:
        self._unit, self._reading = unit, reading
        self._signals = dict(unit.tag_signals)
        self._measures: set[str] = set()
        self._scaling = lru_cache(4096)(self._find_scaling)

    def among(
        self, cells: Iterable[tuple[int, str, Any]]
    ) -> Iterator[tuple[int, str, float, float]]:
        """For each row, tag and cell that is a quantity: the row, its number, scale and offset."""
        for row, tag, cell in cells:
            if not (parts := quantity(cell)):
                continue
            bound, number, measure = parts
            signal = self._signals.get(tag)
            # A laboratory's limit is close to the truth. A sensor past its range may be broken.
            if bound[:1] in (">", "≥", "＞") and not (signal and signal.sampled):
                continue
            # Without a space, as in the steel grade 304L, it is text unless a signal reads it.
            if measure[:1].isalpha() and not signal and f"{number}{measure}" in cell:
                continue
            if scaling := self._scaling(tag, measure) if measure not in ("", "%") else (1, 0):
                yield row, number, scaling[0], scaling[1]

    def _find_scaling(self, tag: str, measure: str) -> tuple[float, float] | None:
        """From the cell's unit to the tag's. Grafana changes the unit as the values grow."""
        if measure not in self._measures and len(self._measures) >= _MAX_UNITS:
            return None
        self._measures.add(measure)
        signal, units = self._signals.get(tag), self._reading.units
        entry = signal and self._unit.signals.get(signal.name)
        # A tag that has no unit in the plant file is stored in the first that it shows.
        stored = (entry and entry.unit) or (signal and signal.unit) or units.get(tag, measure)
        if signal and measure == ((entry and entry.unit) or signal.unit):
            units.setdefault(tag, measure)
            return 1, 0
        try:
            target = (signal and signal.unit) or stored
            (scale, offset), (by, less) = conversion(measure, target), conversion(stored, target)
        except ValueError as error:
            if signal:
                self._reading.note(f"cells of {quoted(tag)} were not read: {error}")
            return None
        units.setdefault(tag, stored)
        return scale / by, (offset - less) / by
