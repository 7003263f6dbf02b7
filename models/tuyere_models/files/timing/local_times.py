"""Places the local times of a live post on the two nights when the clocks change.

A file with such times is refused in part, since it can be mended. A post cannot be.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np

from tuyere_models.core.arrays import Ints, Mask, Times
from tuyere_models.core.times import CLOCK_TOLERANCE, DAY, MINUTE, UNREADABLE
from tuyere_models.files.timing.time_columns import possible_utc_times, utc_offset

_QUARTER = 15 * MINUTE  # clocks change on a quarter of an hour


class ClockChange(NamedTuple):
    """The hour that is repeated or skipped. `start` is UTC, by the offset before the change."""

    start: int
    length: int
    is_skipped: bool

    @property
    def end(self) -> int:
        return self.start + self.length

    @classmethod
    def around(cls, wall: int, zone: tzinfo) -> "ClockChange":
        old, new = (utc_offset(wall, zone, fold) for fold in (0, 1))
        start = wall - wall % _QUARTER
        while utc_offset(start - 1, zone, 1) != old:
            start -= _QUARTER
        return cls(start - old, abs(new - old), new > old)


class LiveTimes:
    """Its `to_utc` stands in for that of files."""

    def __init__(self, arrival: int) -> None:
        self._arrival = arrival
        # Set if rows were put in the first pass only for now, or if they were in the skipped hour.
        self.change: ClockChange | None = None

    def to_utc(self, wall: Times, zone: tzinfo, tags: Sequence[Any] | None = None) -> Times:
        times, later = possible_utc_times(wall, zone)
        is_open = (times != later) | (times == UNREADABLE)
        nights = np.unique(wall[is_open] // DAY).tolist()
        for night in nights:
            is_own = is_open & (wall // DAY == night)
            change = ClockChange.around(wall[is_own].item(0), zone)
            if change.is_skipped:
                self._place_skipped(times, wall - utc_offset(wall[is_own].item(0), zone), change)
            elif (is_second := self._passes(times, is_own, change, tags)) is not None:
                times[is_second] += change.length
            elif night == nights[-1]:
                self.change = change
            else:
                times[is_own] = UNREADABLE
        return times

    def _place_skipped(self, times: Times, unchanged: Times, change: ClockChange) -> None:
        """Such a time comes from a clock that has not changed. `unchanged` reads all rows so."""
        is_since = unchanged >= change.start
        is_live = abs(unchanged.max() - self._arrival) <= CLOCK_TOLERANCE
        if is_live or unchanged.max() < change.end:  # else its later rows may be right as they are
            times[is_since], self.change = unchanged[is_since], change

    def _passes(
        self, times: Times, is_own: Mask, change: ClockChange, tags: Sequence[Any] | None
    ) -> Mask | None:
        """The rows of the second pass. None if the post itself does not show them."""
        series = defaultdict(list)
        is_near = (times >= change.start - DAY) & (times < change.end + DAY)
        for row in np.flatnonzero(is_near).tolist():
            series[tags[row] if tags else None].append(row)
        is_second, is_shown = np.zeros((2, len(times)), bool)
        for rows in map(np.array, series.values()):
            if is_own[rows].any() and (found := self._shown(times, rows, change)) is not None:
                is_second[found], is_shown[rows] = True, True
        if not is_shown.any():
            return None
        # A tag with too few rows goes with the others.
        middle = np.median((times + is_second * change.length)[is_shown & is_own])
        is_second |= is_own & ~is_shown & (times + change.length / 2 < middle)
        return np.asarray(is_second)

    def _shown(self, times: Times, rows: Ints, change: ClockChange) -> Ints | None:
        """Those of one series' rows that are of the second pass, by their order and neighbours."""
        moves = np.diff(times[rows])
        is_turn = (moves < -change.length / 2) & (moves > -change.length)
        if np.where(is_turn, 1, np.sign(moves)).sum() < 0:
            rows = rows[::-1]  # the newest first
        since = times[rows] - change.start
        own: Ints = rows[(since >= 0) & (since < change.length)]
        moves = np.diff(times[own])
        if len(turns := np.flatnonzero(moves < 0)) == 1:
            return own[turns[0] + 1 :]
        comes_before = ((since < 0) & (since >= -_QUARTER)).any()
        goes_on = ((since >= 2 * change.length) & (since < 2 * change.length + _QUARTER)).any()
        # Hourly rows, and rows that are sorted by local time, show a time twice in a row.
        twice = np.flatnonzero(moves == 0)
        if len(twice) and times[own[twice]].max() + change.length <= self._arrival + _QUARTER:
            is_second = np.full(len(own), goes_on and not comes_before)
            is_second[twice], is_second[twice + 1] = False, True
            return own.compress(is_second)
        return own[:0] if comes_before else own if goes_on else None
