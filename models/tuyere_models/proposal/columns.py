"""One column of an export, and one way of making a signal from columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.data.history import Series, read_history
from tuyere_models.data.samples import Readings
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.plant.unit import SignalEntry, Unit

# Candidates that differ by less than this share, as bar and kgf/cm² do, are equally good.
SAME_WITHIN = 0.03
MIN_ROWS = 5  # to compare two columns
_MIN_CORRELATION = 0.9


def usual(values: Floats) -> float:
    """The median in running, since stops and dead instruments read 0. NaN if there is none."""
    running = values[np.abs(values) > 0]
    return (len(running) and float(np.median(running))) or np.nan


@dataclass(frozen=True, eq=False)
class Column:
    """A tag's good values in one table, or an even share of them."""

    tag: str
    written: str
    table: str
    time: Times
    value: Floats
    unit: str = ""  # this and the next where the export has a row or a column for them
    description: str = ""

    @cached_property
    def usual(self) -> float:
        return usual(self.value)

    @property
    def counts_up(self) -> bool:
        return len(self.value) > 4 * MIN_ROWS and bool((np.diff(self.value) > 0).mean() > 0.98)

    @property
    def is_constant(self) -> bool:
        return len(self.value) >= MIN_ROWS and not np.ptp(self.value)

    @property
    def steps_rarely(self) -> bool:
        """Whether it keeps to a few values for long, as a set point does."""
        changes = int(np.count_nonzero(np.diff(self.value)))
        return 50 * (changes + 1) < len(self.value) and len(np.unique(self.value)) <= 12


@dataclass(frozen=True, eq=False)
class Source:
    """The columns that may give a signal, and what speaks for and against them."""

    tag: tuple[Column, ...]
    plus: tuple[Column, ...] = ()
    minus: tuple[Column, ...] = ()
    why: str = ""
    doubt: str = ""
    provable: bool = False  # whether physics can remove the doubt

    @property
    def columns(self) -> tuple[Column, ...]:
        return *self.tag, *self.plus, *self.minus

    @property
    def terms(self) -> dict[str, tuple[Column, ...]]:
        """By their keys in the plant file."""
        every = {"tag": self.tag, "plus": self.plus, "minus": self.minus}
        return {key: columns for key, columns in every.items() if columns}

    @cached_property
    def raw(self) -> Series:
        """As training would combine the columns, before any conversion."""
        if len(self.columns) == 1 and self.tag:
            return Series(self.tag[0].time, self.tag[0].value)
        entry = {key: [each.tag for each in own] for key, own in self.terms.items()}
        unit = Unit(kind="", timezone="UTC", signals={"raw": SignalEntry.model_validate(entry)})
        samples = {
            each.tag: Readings(each.time, each.value, np.full(len(each.time), UNSTATED))
            for each in self.columns
        }
        return read_history(samples, unit)["raw"]

    @cached_property
    def usual(self) -> float:
        return self.tag[0].usual if self.columns == self.tag[:1] else usual(self.raw.value)


@dataclass(frozen=True, eq=False)
class Option:
    """A source in one unit of measure: a possible line of the plant file."""

    source: Source
    unit: str
    scale: float
    zero: float  # of the unit of measure
    offset: float = 0  # as in the plant file
    stated: bool = False  # whether the export gives the unit
    needs_proof: bool = False  # it counts only if physics confirms it

    @property
    def usual(self) -> float:
        return self.source.usual * self.scale + self.zero + self.offset

    def at(self, times: Times) -> Floats:
        return self.source.raw.at(times) * self.scale + self.zero + self.offset

    def agrees_with(self, other: "Option") -> bool:
        """Whether both give the same values, and so it does not matter which is taken."""
        if not abs(self.usual - other.usual) < SAME_WITHIN * abs(self.usual):
            return False
        return self.source is other.source or move_together(self.source.raw, other.source.raw)


def move_together(first: Series, second: Series) -> bool:
    both = np.array([first.value, second.at(first.time)])
    both = both[:, ~np.isnan(both).any(axis=0)]
    if both.shape[1] < MIN_ROWS or not np.ptp(both, axis=1).all():
        return False
    return bool(np.corrcoef(both)[0, 1] > _MIN_CORRELATION)
