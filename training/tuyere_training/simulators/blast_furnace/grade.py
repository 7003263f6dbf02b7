"""The nine-level health grade, from hidden state up to the present minute.

9 excellent, 8 good, 7 fair, 6 poor, 5 off blast, 4 mild, 3 moderate and 2 severe upset, 1 fault.
Every limit is relative to the furnace's own normal running.
"""

import math
from collections import deque
from typing import NamedTuple

from .constants import OFF_BLAST, SLOW_STEP

NO_UPSET = 9
CHILL = 0.45  # share of its normal silicon under which a hearth is chilled
_STALL = 10  # min without descent, about one charge's time, after which a pause is a hang
_BIG_SLIP = 1.2  # m
_UPSET_DWELL = 15  # min for which an upset must have eased before its grade does
_STEADY_DWELL = 30  # min for which one of grades 6 to 9 is kept at least
_WINDOW = 240 // SLOW_STEP


class Condition(NamedTuple):
    """The hidden state of one minute, free of stove changes, charging and sensor errors."""

    blast: float = 1.0  # share of normal
    cut_for_upset: bool = False
    stalled: int = 0  # min for which the burden has hung
    slip: float = 0.0  # m, in the minutes just after a slip
    excess: float = 0.0  # share by which pressure drop is above normal for this blast
    roughness: float = 0.0  # 0-1, how unevenly burden and gas move
    warming: float = 0.0  # K that by-passing gas adds to the top
    channel: float = 0.0  # 0-1
    wall_heat: float = 1.0  # share of normal
    si: float = 1.0  # share of normal
    eta_co: float = 0.0  # points above normal
    resistance_swing: float = 0.0  # in units of this furnace's usual wander
    top_swing: float = 0.0  # likewise


def upset_grade(now: Condition, limit: float, tight_for: int) -> int:
    """The grade, 1 to 4, or NO_UPSET. `tight_for` is the minutes of pressure drop over `limit`."""
    high, lasting = now.excess >= limit + 0.08, tight_for >= 120
    if now.stalled >= _STALL or now.slip >= _BIG_SLIP:
        return 1
    if now.excess >= limit + 0.18 or (high and lasting) or now.channel >= 0.7:
        return 2
    if high or lasting or now.channel >= 0.4 or now.wall_heat >= 1.9 or now.si <= 0.6 * CHILL:
        return 3
    burden = tight_for >= 5 or now.slip > 0 or now.stalled >= _STALL / 2
    gas = now.channel >= 0.15 or now.warming >= 70
    return 4 if burden or gas or now.wall_heat >= 1.55 or now.si <= CHILL else NO_UPSET


class Grader:
    def __init__(self, resistance_wander: float) -> None:
        # A furnace that varies much in normal running needs a larger excess to count as upset.
        self._limit = 0.08 + 2 * resistance_wander
        self._upset = self._steady = NO_UPSET
        self._eased_for = self._steady_for = self._tight_for = 0
        self._off_blast = False
        self._recent: deque[Condition] = deque(maxlen=_WINDOW)
        self._raised: set[str] = set()

    def step(self, minute: int, now: Condition) -> int:
        if now.blast < OFF_BLAST and not now.cut_for_upset:
            self._upset, self._tight_for, self._off_blast = NO_UPSET, 0, True
            return 5
        if self._off_blast:
            self._off_blast, self._steady, self._steady_for = False, 6, 0
        # An excess counts sooner when the burden also moves unevenly. It ends two points below
        # where it starts, so that the grade does not flicker.
        tight = now.excess >= self._limit * (1 - 0.4 * now.roughness) - 0.02 * (self._tight_for > 0)
        self._tight_for = self._tight_for + 1 if tight else 0
        self._follow_upset(now)
        if minute % SLOW_STEP == 0:
            self._recent.append(now)
            self._steady_for += SLOW_STEP
            steady = self._steady_grade()
            if steady != self._steady and self._steady_for >= _STEADY_DWELL:
                self._steady, self._steady_for = steady, 0
        return self._steady if self._upset == NO_UPSET else self._upset

    def _follow_upset(self, now: Condition) -> None:
        grade = upset_grade(now, self._limit, self._tight_for)
        # Taking blast off hides an upset's signs without proving that it is over.
        if now.cut_for_upset and now.blast < 0.5:
            grade = min(grade, self._upset, 4)
        elif now.cut_for_upset and now.blast < 0.88:
            grade = min(grade, 4)
        self._eased_for = self._eased_for + 1 if grade > self._upset else 0
        if grade < self._upset or self._eased_for >= _UPSET_DWELL:
            self._upset, self._eased_for = grade, 0
            self._steady, self._steady_for = 6, 0  # just after an upset a furnace is poor

    def _steady_grade(self) -> int:
        window = list(self._recent)
        hour = window[-60 // SLOW_STEP :]
        resistance = _sd([past.resistance_swing for past in window])
        top = _sd([past.top_swing for past in window])
        wall = _sd([past.wall_heat for past in window])
        excess = _mean([past.excess for past in hour]) / self._limit
        eta_co_loss = -_mean([past.eta_co for past in window])
        blast_loss = 1 - _mean([past.blast for past in hour])

        poor = self._over("poor", max(excess / 0.6, resistance / 2.4, top / 2.4, blast_loss / 0.3))
        fair = self._over("fair", max(eta_co_loss / 1.2, blast_loss / 0.1))
        wavering = (
            self._over("pressure", max(resistance / 1.15, excess / 0.35))
            + self._over("top", top / 1.15)
            + self._over("wall", wall / 0.06)
            + self._over("gas use", eta_co_loss / 0.6)
        )
        if poor:
            return 6
        return 7 if fair or wavering >= 2 else 9 - wavering

    def _over(self, indicator: str, share_of_limit: float) -> bool:
        """An indicator is raised at its limit, and lowered only well below it."""
        if share_of_limit >= 1:
            self._raised.add(indicator)
        elif share_of_limit < 0.85:
            self._raised.discard(indicator)
        return indicator in self._raised


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _sd(values: list[float]) -> float:
    return math.dist(values, [_mean(values)] * len(values)) / math.sqrt(len(values))
