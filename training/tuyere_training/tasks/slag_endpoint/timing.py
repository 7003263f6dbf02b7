"""When to call, and how many minutes are left: both learned from outputs on unseen blows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import MINUTE
from tuyere_models.runtime.estimates import COVERAGE
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.evidence import (
    CONSISTENT_FRAMES,
    BlowFrames,
    Fault,
    Limits,
    agreeing_frames,
)
from tuyere_models.tasks.slag_endpoint.task import Countdown
from tuyere_models.tasks.slag_endpoint.track import SLOT
from tuyere_training.tasks.slag_endpoint.blows import Blow
from tuyere_training.tasks.slag_endpoint.dataset import HORIZON

# A minute of overblowing makes magnetite and foam. A minute too few is made up in the next blow.
LATE_COSTS = 2.0
TOO_LATE = 3.0  # minutes
THRESHOLDS = np.arange(0.1, 0.91, 0.05).round(2)
_SIGHTED = np.array([0, 0.5, 1, 2, 3, 4, 6, 8, 10, 12, 13, 14, 14.5, HORIZON])
_CLOCK_KNOTS = 24


class GatedBlow:
    """A blow, with those of its frames that the model's gate lets through."""

    def __init__(self, blow: Blow, limits: Limits, distance: Graph, end: int) -> None:
        """`end` is the end point's place in the classes."""
        self.blow, self.end = blow, end
        self.frames = BlowFrames.of(blow.readings, limits, distance)
        self.labels = blow.labels[self.frames.faults == Fault.NONE]
        if not len(self.labels):  # every frame is withheld, so all elapsed time counts as blowing
            time = blow.readings[:, TIME]
            self.frames = replace(self.frames, time=time, blown=(time - time[0]) / MINUTE)

    def begins(self, label: int) -> float:
        """The time of the first frame of that stage, or of a later one."""
        return float(self.blow.readings[np.argmax(self.blow.labels >= label), TIME])

    def blown_at(self, time: Floats | float) -> Floats:
        return np.asarray(np.interp(time, self.frames.time, self.frames.blown))

    @property
    def length(self) -> float:
        """Blowing minutes to the end point."""
        return float(self.blown_at(self.begins(self.end)))

    def lateness(self, called: float | None) -> float:
        """In minutes. A call that is never made counts as too late after the last frame."""
        last = self.blow.readings[-1, TIME] + TOO_LATE * MINUTE + SLOT
        return float((last if called is None else called) - self.begins(self.end)) / MINUTE


def learn_threshold(blows: Sequence[GatedBlow], endpoint: Sequence[Floats]) -> tuple[float, Floats]:
    """The threshold whose calls cost least, and each blow's cost. `endpoint` are probabilities."""
    late = np.empty((len(THRESHOLDS), len(blows)))
    for column, (seen, probability) in enumerate(zip(blows, endpoint, strict=True)):
        time = seen.frames.time
        for row, threshold in enumerate(THRESHOLDS):
            calls = time[agreeing_frames(time, probability >= threshold) == CONSISTENT_FRAMES]
            late[row, column] = seen.lateness(calls[0] if len(calls) else None)
    costs = np.where(late > 0, LATE_COSTS * late, -late)
    best = int(costs.mean(axis=1).argmin())
    return float(THRESHOLDS[best]), costs[best]


def learn_countdown(
    blows: Sequence[GatedBlow], sighted: Floats, sighted_alone: Floats
) -> Countdown:
    """Quantiles of the minutes left, over the frames at which flame and clock said much the same.

    `sighted` is by the `blow` graph and `sighted_alone` by the `frame` graph, for each good frame.
    """
    blown = np.concatenate([seen.frames.blown for seen in blows])
    left = np.concatenate([seen.length - seen.frames.blown for seen in blows])
    order = np.argsort(left, kind="stable")
    order = order[left[order] > -1]  # the call stops the countdown about then
    blown, left = blown[order], np.maximum(left[order], 0)
    # As in conformal prediction, with the blows as the samples: few need wider quantiles.
    tail = max((1 - COVERAGE) / 2 - 0.5 / (len(blows) + 1), 0.005)

    def quantiles(weights: Floats) -> tuple[float, float, float]:
        sums = weights.cumsum()
        places = np.searchsorted(sums, sums[-1] * np.array([0.5, tail, 1 - tail]))
        value, low, high = left[places].round(2).tolist()
        return value, low, high

    def near(values: Floats, knot: float, width: float) -> Floats:
        """Heavy-tailed, so that far from every frame the nearest ones still count."""
        weights: Floats = (1 + ((values - knot) / width) ** 2) ** -3
        return weights

    knots, widths = np.linspace(0, blown.max(), _CLOCK_KNOTS), 0.7 * np.gradient(_SIGHTED)
    by_clock = [near(blown, knot, knots[1]) for knot in knots]
    by_flame, alone = (
        [near(each[order], *knot) for knot in zip(_SIGHTED, widths, strict=True)]
        for each in (sighted, sighted_alone)
    )
    return Countdown(
        sighted=_SIGHTED.tolist(),
        blown=knots.round(2).tolist(),
        # Where the two disagree more than ever in training, the flame decides.
        fused=[[quantiles(flame * (clock + 1e-3)) for clock in by_clock] for flame in by_flame],
        unclocked=[quantiles(flame) for flame in alone],
    )
