"""The hours that a change is judged on, and how far a furnace wanders over as many with none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.scoring.chance import student_95

# In hours. A whole day on each side cancels the rhythm of shifts and weather, and longer spans
# were found to wander hardly less. A new matrix takes a shift to descend and to reach the wall.
COMPARED, SETTLING, MIN_COMPARED = 24, 8, 4
COVERAGE = 0.95  # the share of the times with no change that are within the wander
_MIN_SEPARATE = 2
_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Spans:
    """The hours before and after one change, by their numbers. Either may be empty."""

    before: range
    after: range
    together: int  # earlier changes between the two, which cannot be told apart from this one

    @classmethod
    def of(cls, changes: Sequence[float], which: int, known: int) -> Self:
        """`changes` are ascending, in hours since hour 0 began. Only `known` hours have ended."""
        begun, ended = np.floor(changes).astype(int), np.ceil(changes).astype(int)
        first = which
        while (
            first
            and begun[first] - ended[first - 1] < SETTLING + MIN_COMPARED
            and changes[which] - changes[first - 1] <= COMPARED
        ):
            first -= 1
        end, start = int(begun[first]), int(ended[which]) + SETTLING
        earliest = max([end - COMPARED, *(ended[:first][-1:] + SETTLING).tolist()])
        latest = min([start + COMPARED, known, *begun[which + 1 :][:1].tolist()])
        return cls(_if_enough(earliest, end, end), _if_enough(start, latest, start), which - first)

    @property
    def length(self) -> int:
        return self.after.stop - self.before.start

    def differences(self, values: Floats) -> Floats:
        """After less before, for the same spans from each hour on."""
        before, after = (means_from(values, len(each)) for each in (self.before, self.after))
        later = np.full(len(values), np.nan)
        shifted = after[self.after.start - self.before.start :]
        later[: len(shifted)] = shifted
        later -= before
        return later

    def clear_of(self, disturbed: Mask) -> Mask:
        """From which hours on the same spans, and the settling before them, are not disturbed."""
        counts, hours = np.append(0, disturbed.cumsum()), np.arange(len(disturbed))
        ends = (hours + self.length).clip(max=len(disturbed))
        clear: Mask = counts[ends] == counts[(hours - SETTLING).clip(min=0)]
        return clear


def _if_enough(start: int, end: int, otherwise: int) -> range:
    return range(start, end) if end - start >= MIN_COMPARED else range(otherwise, otherwise)


def means_from(values: Floats, hours: int) -> Floats:
    """The mean of that many hours from each on. NaN unless half of them are known."""
    known, means = values == values, np.full(len(values), np.nan)
    if 0 < hours <= len(values):
        # Not by running sums, which would round equal spans to different means.
        sums, counts = (
            np.convolve(each, np.ones(hours), "valid")
            for each in (np.where(known, values, 0), known)
        )
        np.divide(sums, counts, out=means[: len(sums)], where=2 * counts >= hours)
    return means


def mean_of(values: Floats) -> float:
    """NaN unless half of them are known."""
    return means_from(values, len(values)).item(0) if len(values) else np.nan


def wander(differences: Floats, length: int) -> float:
    """The size that `COVERAGE` of such differences stay within; NaN if too few are known.

    It is Student's limit, or more where they have long tails.
    """
    if (count := separate(differences, length)) < _MIN_SEPARATE:
        return np.nan
    sizes = np.abs(differences[differences == differences])
    spread = max(np.sqrt(np.mean(sizes**2)), np.quantile(sizes, COVERAGE) / _NORMAL_95)
    return float(spread) * student_95(count)


def separate(differences: Floats, length: int) -> int:
    """How many of the known ones share no hour. Neighbours share most of their `length`."""
    starts = np.flatnonzero(differences == differences)
    count, row, following = 0, 0, starts.searchsorted(starts + length)
    while row < len(starts):
        count, row = count + 1, following.item(row)
    return count
