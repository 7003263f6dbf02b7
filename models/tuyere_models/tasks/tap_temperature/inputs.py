"""A heat's inputs: reading and checking them, and building the table that the graphs read."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message, Name, name_list
from tuyere_models.core.times import parse_time
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.gate import unfamiliar
from tuyere_models.data.heats import heat_values
from tuyere_models.data.history import History
from tuyere_models.data.stages import stage_totals
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.unit import Unit

# The inputs that a heat has must carry this share of the importance, or the answer is withheld.
MIN_WEIGHT = 0.2
_MAX_NAMED = 3
_parsed = lru_cache(1024)(parse_time)  # each answer reads the starts of the heats before it


def heat_inputs(
    rows: Sequence[Mapping[str, Any]],
    ends: Times,
    names: Sequence[str],
    unit: Unit,
    history: History,
) -> tuple[Floats, Mask]:
    """As `heat_values`, with the stage totals that a row does not give itself from `history`."""
    values, impossible = heat_values(rows, names, unit)
    if unit.staged:
        starts = [_start(row, end, unit) for row, end in zip(rows, ends.tolist(), strict=True)]
        totals = stage_totals(history, unit, np.array(starts, np.int64), ends)
        for name, column in zip(names, values.T, strict=True):
            np.copyto(column, totals.get(name, np.nan), where=np.isnan(column))
    return values, impossible


def _start(row: Mapping[str, Any], end: int, unit: Unit) -> int:
    """The heat's start. If it has none, its end, so that the stage totals are missing."""
    try:
        return _parsed(str(row.get(ArcFurnace.of(unit).start_column)), unit.zone, "start")
    except InputError:
        return end


class HeatInput(BaseModel, frozen=True):
    name: str
    usual: float  # the training median, against which contributions are counted
    ordinary: tuple[float, float]  # outside it a heat is flagged, and the value is clipped to it
    familiar: tuple[float, float]  # outside it the answer is withheld
    weight: float  # its share of the permutation importance; 0 where the model does not use it
    middle: float
    width: float
    often_missing: bool  # if so, the model gets a column that marks it as missing
    # Whether its meter often gave impossible readings in training, as a counter that overflows
    # does, and the model can do without it. Such a reading then counts as missing, and is flagged.
    often_fails: bool
    slope: (
        float  # °C for each width, in a linear model. Older bundles have 0 if it is often missing.
    )
    # Whether it is one of many that say little. No value of it then withholds the answer, and it
    # is flagged only where another input would have done that.
    dispensable: bool = False


class InputSpace(BaseModel, frozen=True):
    """What training saw of the inputs. Methods take values of shape (heats, inputs)."""

    inputs: list[HeatInput]
    # The inverse covariance of the used inputs, once standardised. It estimates a missing input
    # from the others, and tells a strange combination of ordinary values.
    precision: list[list[float]]
    farthest: float  # the squared Mahalanobis distance beyond which a heat is flagged

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    @cached_property
    def used(self) -> Mask:
        return self.each["weight"] > 0

    @cached_property
    def owners(self) -> list[int]:
        """For each column of the table, which of the used inputs it comes from."""
        marked = self.each["often_missing"][self.used]
        return [*range(len(marked)), *np.flatnonzero(marked).tolist()]

    @cached_property
    def spans(self) -> Floats:
        """The values between which the model follows each input, shape (inputs, 2)."""
        return self.each["ordinary"].clip(min=self.each["familiar"][:, :1])

    @cached_property
    def slopes(self) -> Floats:
        """Of a linear model, in °C for a unit of each input."""
        return np.divide(
            self.each["slope"], self.each["width"], np.zeros(len(self.inputs)), where=self.used
        )

    def table(self, values: Floats) -> Floats:
        """The used inputs, standardised and completed, then a mark for each often missing one."""
        scaled = self.standardised(values)
        absent = np.isnan(scaled)
        scaled[absent] = 0
        alike = defaultdict(list)  # the heats that lack the same inputs
        for row in np.flatnonzero(absent.any(axis=1)).tolist():
            alike[absent[row].tobytes()].append(row)
        for rows in alike.values():
            lacking = absent[rows[0]]
            own = self._precision[lacking]
            guesses = -np.linalg.solve(own[:, lacking], own @ scaled[rows].T)
            scaled[np.ix_(rows, lacking)] = guesses.T
        # Rounded, so that trees split one heat as they do many.
        return np.hstack([scaled.round(6), absent[:, self.owners[scaled.shape[1] :]]])

    def standardised(self, values: Floats) -> Floats:
        held = values.clip(*self.each["ordinary"].T)
        return np.asarray((held - self.each["middle"]) / self.each["width"])[:, self.used]

    def estimated(self, row: Floats, columns: list[int]) -> Floats:
        """One heat, with the values that its other inputs suggest in those used columns."""
        if not columns:
            return row
        row = row.copy()
        row[columns] = np.nan
        scaled = self.table(row[None])[0, self._places[columns]]
        values = self.each["middle"][columns] + scaled * self.each["width"][columns]
        row[columns] = values.clip(*self.spans[columns].T)
        return row

    def covariance_given_others(self, columns: Ints) -> Floats:
        """Of those used inputs, standardised, among heats that are alike in all the others."""
        places = self._places[columns]
        return np.asarray(np.linalg.inv(self._precision[places][:, places]), float)

    def answerable(self, values: Floats, impossible: Mask) -> Mask:
        fatal, strange, too_empty = self._faults(values, impossible)
        return ~((fatal | strange).any(axis=1) | too_empty)

    def refusal(self, row: Floats, impossible: Mask, unit: Unit) -> Withheld | None:
        """Why one heat is not `answerable`."""
        fatal, strange, too_empty = self._faults(row, impossible)
        if fatal.any():
            name = self.names[fatal.argmax()]
            low, high = (f"{each:g}" for each in unit.signal(name).possible)
            said = Message("{} is impossible: it is outside {} to {}.", Name(name), low, high)
            return Withheld("bad_data", said)
        if strange.any():
            return unfamiliar(self.names[strange.argmax()], row[strange.argmax()])
        if too_empty:
            names = name_list(self.missing(row)[:10])
            return Withheld.of("missing", "Too many inputs are missing: {}.", names)
        return None

    def missing(self, row: Floats) -> list[str]:
        """The inputs that one heat lacks, the most important first."""
        by_weight = np.argsort(-self.each["weight"], kind="stable")
        return [self.names[column] for column in by_weight[np.isnan(row[by_weight])]]

    def distances(self, table: Floats) -> Floats:
        scaled = table[:, : len(self.precision)]
        return np.asarray(((scaled @ self._precision) * scaled).sum(axis=1))

    def unusual(self, row: Floats, impossible: Mask, table: Floats) -> list[str]:
        """The inputs that make one heat differ from the training heats, alone or together."""
        minor = self.each["dispensable"][:, None] > 0
        low, high = np.where(minor, self.each["familiar"], self.each["ordinary"]).T
        odd = (row < low) | (row > high) | impossible
        if not odd.any() and self.distances(table).item() > self.farthest:
            # How far each is from what the others would lead one to expect.
            pull = self._precision @ table[0, : len(self.precision)]
            surprise = pull**2 / self._precision.diagonal()
            least = max(np.sort(surprise)[-_MAX_NAMED:][0], surprise.max() / 2)
            odd[self.used] = surprise >= least
        return [name for name, is_odd in zip(self.names, odd, strict=True) if is_odd]

    def doubt(self, row: Floats) -> float:
        """The standard deviation, in °C, that one heat's missing inputs add to the answer."""
        lacking = np.isnan(row[self.used])
        # The errors of heats that lack an often missing input are in the interval already.
        slopes = np.where(self.each["often_missing"], 0, self.each["slope"])[self.used][lacking]
        return math.sqrt(slopes @ np.linalg.solve(self._precision[lacking][:, lacking], slopes))

    def _faults(self, values: Floats, impossible: Mask) -> tuple[Mask, Mask, Mask]:
        """The impossible values that count, the unfamiliar ones, and the heats with too few."""
        low, high = self.each["familiar"].T
        needed = self.each["dispensable"] == 0
        fatal = impossible & needed & (self.each["often_fails"] == 0)
        too_empty = ~np.isnan(values) @ self.each["weight"] < MIN_WEIGHT
        return fatal, needed & ((values < low) | (values > high)), too_empty

    @cached_property
    def _precision(self) -> Floats:
        return np.array(self.precision)

    @cached_property
    def _places(self) -> Ints:
        """Each used input's column in the table."""
        return np.cumsum(self.used) - 1

    @cached_property
    def each(self) -> dict[str, Floats]:
        """The fields of the `inputs`, as arrays."""
        fields = HeatInput.model_fields.keys() - {"name"}
        return {f: np.array([getattr(each, f) for each in self.inputs], float) for f in fields}
