"""What the heats before one say of the furnace's present state.

Linings wear, meters drift and the raw materials change, and none of that is among a heat's
inputs. It shows in how far the last heats' temperatures lay from what their inputs predicted.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.data.events import SAME_EVENT_WITHIN, Event

REMEMBERED = 64  # heats
NAIVE_HEATS = 20
STAGES_REMEMBERED = DAY  # an earlier heat's stage totals need its samples, which cost time to read
# In heats, from the last heat alone to the slow drift. A weight also halves in this many times
# `_IDLE`, so that old heats fade when no new ones come.
HALF_LIVES = np.array([0.3, 2.0, 8.0, 24.0])
_IDLE = 12 * HOUR
_DOUBT = np.array([0.3, 0.5, 1.0, 1.5])  # each mean is shrunk as by this many heats without drift
_LARGEST_DRIFT, _LARGEST_SCATTER = 60.0, 25.0  # °C; a probe that fails reads much further off
_CURRENT_HEATS, _CURRENT_WITHIN = 3, 7 * DAY  # with fewer residuals the drift is not known
_ROUGHNESS_PRIOR = 4  # the usual roughness counts as this many heats


def heats_before(heats: Sequence[Event], key: str, at: int) -> tuple[int, list[int]]:
    """When the heat ended, and the positions of those that it may learn from, oldest first.

    It ended at `at`, unless it is among the finished `heats`, which are in time order.
    """
    time = attrgetter("time")
    lately = slice(*(bisect_right(heats, t, key=time) for t in (at - SAME_EVENT_WITHIN, at)))
    end = next((heat.time for heat in heats[lately] if heat.key == key), at)
    last = bisect_left(heats, end, key=time)
    return end, [n for n in range(max(last - REMEMBERED, 0), last) if heats[n].key != key]


@dataclass(frozen=True)
class Earlier:
    """For each of some heats, those before it: shape (heats, earlier), with the newest last."""

    temperature: Floats  # NaN where there is no heat, or it was not measured
    residual: Floats  # that less what its inputs alone predict; NaN also where they cannot
    ago: Floats  # ms from its end to the asked heat's

    def naive(self, mean: float) -> Floats:
        """The mean of the last heats, or `mean` while there are only a few."""
        recent = self.temperature[:, -NAIVE_HEATS:]
        count = (~np.isnan(recent)).sum(axis=1)
        enough = count >= NAIVE_HEATS // 4
        return np.where(enough, np.nansum(recent, axis=1) / count.clip(min=1), mean)

    def state(self, mean: float, usual_roughness: float) -> "State":
        back = np.arange(self.ago.shape[1])[::-1] + self.ago / _IDLE
        weights = 0.5 ** (back / HALF_LIVES[:, None, None])
        tamed = _tamed(self.residual, weights[-1])
        residuals = Means.of(tamed, weights)
        departures = Means.of(_tamed(self.temperature - mean, weights[-1]), weights)
        misses = np.abs(tamed - residuals.shrunk[:, -1:])
        count = (weights[-1] * ~np.isnan(misses)).sum(axis=1) + _ROUGHNESS_PRIOR
        total = np.nansum(weights[-1] * misses, axis=1) + _ROUGHNESS_PRIOR * usual_roughness
        pause = self.ago.min(axis=1, initial=DAY, where=~np.isnan(self.temperature))
        lately = (~np.isnan(self.residual) & (self.ago <= _CURRENT_WITHIN)).sum(axis=1)
        temperatures = Means(departures.plain + mean, departures.trust)
        return State(
            residuals, temperatures, np.log1p(pause / HOUR), total / count, lately >= _CURRENT_HEATS
        )


@dataclass(frozen=True)
class Means:
    """Weighted means over the earlier heats, shape (heats, half-lives)."""

    plain: Floats
    trust: Floats  # 0 with no earlier heat, and near 1 with many

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Means":
        counts = (weights * ~np.isnan(values)).sum(axis=-1).T
        sums = (weights * np.nan_to_num(values)).sum(axis=-1).T
        return cls(sums / counts.clip(min=1e-9), counts / (counts + _DOUBT[-len(weights) :]))

    @property
    def shrunk(self) -> Floats:
        return self.trust * self.plain


@dataclass(frozen=True)
class State:
    residuals: Means
    temperatures: Means
    pause: Floats  # (heats,): grows with the time since the last measured heat
    roughness: Floats  # (heats,): how far residuals have lately scattered, °C
    current: Mask  # (heats,): whether the drift is known well enough for the narrower interval

    @property
    def informed(self) -> Mask:
        """Whether anything is left of the earlier heats to correct by."""
        return self.temperatures.trust[:, -1] > 0.05

    @property
    def drift(self) -> Floats:
        """The slow part. It is always added, whether or not training saw any drift."""
        return self.residuals.shrunk[:, -1]

    def contrasts(self, alone: Floats) -> Floats:
        """What else the earlier heats say, given the predictions from the inputs alone.

        No column moves when every temperature is off by the same amount.
        """
        slow = self.residuals.plain[:, -1:]
        quick = (self.residuals.trust * (self.residuals.plain - slow))[:, :-1]
        # A melter aims at the same temperature for several heats of one steel grade.
        aimed = self.temperatures.trust * (self.temperatures.plain - alone[:, None] - slow)
        return np.hstack([np.broadcast_to(quick, (len(aimed), quick.shape[1])), aimed])


def _tamed(values: Floats, weights: Floats) -> Floats:
    """With each value drawn in towards the others, so that one bad reading does little."""
    centre = Means.of(values.clip(-_LARGEST_DRIFT, _LARGEST_DRIFT), weights[None]).shrunk
    return values.clip(centre - _LARGEST_SCATTER, centre + _LARGEST_SCATTER)
