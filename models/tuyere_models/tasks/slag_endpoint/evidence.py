"""The rules that turn a blow's readings into a network's inputs, and its outputs into a call."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.core.times import MINUTE
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.slag_endpoint.colour import CLIPPED, FROZEN, PEAK, TIME, features

STAGES = ("early", "middle", "endpoint")
CONSISTENT_FRAMES = 3
_CONSISTENT_WITHIN = 5 * MINUTE
# A longer silence may have been a roll-out, so no more of it counts as blowing.
MAX_STEP = 2 * MINUTE
# The edges of the windows that a frame is compared with, in blowing minutes before it. Comparing
# with the same blow cancels its exposure, its white balance and the lead in its matte.
WINDOWS = np.array([24, 14, 9, 6, 4, 2.5, 1.5, 0.7, 0])
MIN_PAST = 8.0  # blowing minutes; with less, a frame is judged alone


class Fault(IntEnum):
    NONE = 0
    DARK = 1
    SATURATED = 2
    FROZEN = 3
    UNFAMILIAR = 4


class Limits(BaseModel, frozen=True):
    """The range of this camera's frames in training."""

    least_peak: float
    most_clipped: float
    most_distance: float  # from the nearest flame, as the `distance` graph gives it

    def faults(self, readings: Floats, distances: Floats) -> Ints:
        """`distances` are to the nearest flame and the nearest roll-out, shape (frames, 2)."""
        flame, roll_out = distances.T
        rolled_out = roll_out < np.minimum(flame, self.most_distance)
        found = {
            Fault.DARK: (readings[:, PEAK] < self.least_peak) | rolled_out,
            Fault.SATURATED: readings[:, CLIPPED] > self.most_clipped,
            Fault.FROZEN: readings[:, FROZEN] > 0,
            Fault.UNFAMILIAR: flame > self.most_distance,
        }
        return np.select(list(found.values()), list(found), Fault.NONE)


@dataclass(frozen=True)
class BlowFrames:
    """A blow's frames so far: their faults, and the times and features of the good ones."""

    faults: Ints  # of each reading
    # Only of the frames without a fault:
    time: Floats
    blown: Floats  # minutes of blast since the first reading
    features: Floats  # (frames, 12)

    @classmethod
    def of(cls, readings: Floats, limits: Limits, distance: Graph) -> Self:
        time, colour = readings[:, TIME], features(readings)
        faults = limits.faults(readings, distance(colour))
        # With no flame to be seen, the converter is taken to be rolled out.
        blowing = (faults != Fault.DARK) & (faults != Fault.UNFAMILIAR)
        steps = np.minimum(np.diff(time), MAX_STEP) * blowing[:-1]
        blown, good = np.concatenate([[0], np.cumsum(steps)]) / MINUTE, faults == Fault.NONE
        return cls(faults, time[good], blown[good], colour[good])

    def with_past(self, frames: Ints) -> Floats:
        """Each frame's features after their means in the WINDOWS, shape (frames, steps × 12).

        A window without a frame takes the last frame before it, or else the first of the blow.
        """
        edges = np.searchsorted(self.blown, self.blown[frames, None] - WINDOWS + 1e-6)
        ends = np.clip(edges[:, 1:], 1, frames[:, None] + 1)
        starts = np.minimum(edges[:, :-1], ends - 1)
        sums = np.vstack([np.zeros(self.features.shape[1]), self.features.cumsum(axis=0)])
        means = (sums[ends] - sums[starts]) / (ends - starts)[..., None]
        return np.hstack([means.reshape(len(frames), -1), self.features[frames]])

    def has_past(self, frames: Ints) -> Mask:
        has: Mask = self.blown[frames] - self.blown[0] >= MIN_PAST
        return has


def agreeing_frames(time: Floats, says_endpoint: Mask) -> Ints:
    """For each good frame, how many in a row say "end point", up to CONSISTENT_FRAMES."""
    frames = np.arange(len(time))
    last_denial = np.maximum.accumulate(np.where(says_endpoint, -1, frames))
    recent = frames + 1 - np.searchsorted(time, time - _CONSISTENT_WITHIN)
    count: Ints = np.minimum(np.minimum(frames - last_denial, recent), CONSISTENT_FRAMES)
    return count
