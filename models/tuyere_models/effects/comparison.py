"""The furnace before and after one change of matrix, beside its usual wander."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.effects.hours import RESPONSES, Hours
from tuyere_models.effects.measures import MEASURES, UPSET, Figure, Grades
from tuyere_models.effects.wander import Spans, mean_of, separate, wander
from tuyere_models.tasks.health.grades import LABELS, MILD

REACH = 45 * DAY  # on each side of a change: the times with no change that it is set beside
MAX_BLAST_SHIFT = 0.03  # of the mean blast volume, which alone moves the pressure drop by 4 %
_MIN_QUIET = 8  # separate times with no change; with fewer, those with other changes count too


class Usual(NamedTuple):
    differences: Floats  # from each hour on; NaN at the times that do not count
    is_mixed: bool  # whether other changes fall among them


class Comparison:
    """Of one change. Its arrays have the hours within `REACH` of it."""

    def __init__(
        self,
        hours: Hours,
        changes: Sequence[int],
        time: int,
        sources: Sequence[str],
        graded: Callable[[str], Floats],
    ) -> None:
        first, last = ((time + side - hours.start) // HOUR for side in (-REACH, REACH))
        self.time, self.hours = time, hours.between(first, last)
        near = [each for each in changes if abs(each - time) < REACH]
        self.changes = [(each - self.hours.start) / HOUR for each in near]
        self.which = near.index(time)
        self.spans = Spans.of(self.changes, self.which, len(self.hours))
        self.sides = [
            slice(each.start, each.stop) for each in (self.spans.before, self.spans.after)
        ]
        by_source = ((source, graded(source)[:, first:last]) for source in sources)
        self._graded = self._covering(by_source)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return {name: self._figure(name, values) for name, values in self.values.items()}

    def _covering(self, by_source: Iterator[tuple[str, Floats]]) -> tuple[str, Floats] | None:
        """The first source that has grades for half of each span, or else the first with any."""
        partly = None
        for source, shares in by_source:
            covered = [shares[:, side].sum(axis=0) for side in self.sides]
            if any(each.any() for each in covered):
                if all(2 * each.sum() >= len(each) for each in covered):
                    return source, shares
                partly = partly or (source, shares)
        return partly

    @cached_property
    def values(self) -> dict[str, Floats]:
        """The hourly values of each measure that is recorded at all."""
        values = {name: self.hours.means[name] for name in RESPONSES}
        if self.blast_shift == self.blast_shift or not (self.spans.before and self.spans.after):
            corrected = self.hours.drop_at_equal_blast(self.sides[0])
            values["pressure_drop"] = (
                values["pressure_drop"] if np.isnan(corrected).all() else corrected
            )
        if self._graded:
            shares = self._graded[1]
            graded = shares.sum(axis=0)
            values[UPSET] = 100 * shares[:MILD].sum(axis=0) / np.where(graded, graded, np.nan)
        return {name: each for name, each in values.items() if not np.isnan(each).all()}

    @cached_property
    def _blast_shifts(self) -> Floats:
        """From each hour on: by what share the blast volume differs between the two spans."""
        return np.expm1(self.spans.differences(np.log(self.hours.means["blast_volume"])))

    @property
    def blast_shift(self) -> float:
        return float(self._blast_shifts[min(self.spans.before.start, len(self.hours) - 1)])

    def _without(self, changes: Sequence[float]) -> Mask:
        """From which hours on the same spans have none of these, no stop and equal blast."""
        disturbed, hours = self.hours.stopped.copy(), np.floor(changes).astype(int)
        disturbed[hours[hours < len(disturbed)]] = True
        return self.spans.clear_of(disturbed) & ~(np.abs(self._blast_shifts) > MAX_BLAST_SHIFT)

    @cached_property
    def usual(self) -> dict[str, Usual]:
        """Other changes widen the wander, but less than a want of quiet times would."""
        own = self.changes[self.which - self.spans.together : self.which + 1]
        times, found = (self._without(self.changes), self._without(own)), {}
        for name, values in self.values.items():
            quiet, mixed = np.where(times, self.spans.differences(values), np.nan)
            count = separate(quiet, self.spans.length)
            is_mixed = count < _MIN_QUIET and separate(mixed, self.spans.length) > 2 * count + 1
            found[name] = Usual(mixed if is_mixed else quiet, is_mixed)
        return found

    def _figure(self, name: str, values: Floats) -> Figure:
        def shown(value: float) -> float | None:
            return round(value, MEASURES[name].decimals) + 0.0 if value == value else None

        before, after = (shown(mean_of(values[side])) for side in self.sides)
        if before is None or after is None:
            return Figure(before, after, None, None, None)
        differences = self.usual[name].differences
        change, usual = shown(after - before), shown(wander(differences, self.spans.length))
        if change is None or usual is None:
            return Figure(before, after, change, None, None)
        return Figure(before, after, change, usual, "beyond" if abs(change) > usual else "within")

    @property
    def grades(self) -> Grades | None:
        if not self._graded:
            return None
        source, shares = self._graded
        sums = (
            zip(LABELS, shares[:, side].sum(axis=1).tolist(), strict=True) for side in self.sides
        )
        return Grades(source, *({str(g): round(n, 2) for g, n in each if n} for each in sums))
