"""Where one blow ends and the next begins, when both have one number.

Iron only leaves the matte, so a blow's flame never returns to an earlier stage. Smoke can make it
seem to. So the shorter the pause without a flame, the more frames it takes to show a new blow.
"""

from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.times import MINUTE
from tuyere_models.tasks.slag_endpoint.evidence import CONSISTENT_FRAMES
from tuyere_models.tasks.slag_endpoint.track import MAX_PAUSE_ONCE_CALLED

MIN_PAUSE = MINUTE  # a converter is not turned down and up again in less
MAX_ROLL_OUT = 10 * MINUTE  # for flux or a sample; skimming and charging take longer
_MAX_GUST = 2 * MINUTE  # the longest that smoke hides the flame


class FrameStages(NamedTuple):
    """The newest good frames with one blow number, each classified by itself."""

    time: Floats
    early: Mask  # whether it shows a blow's first stage
    far: Mask  # whether it is far from the end point

    def doubted_since(self, called: int) -> int | None:
        """The first of the newest frames that cannot belong to the called blow, if any."""
        first = _run_start(self.far & (self.time > called))
        resumed = np.flatnonzero(self._pauses[first:] >= MIN_PAUSE)
        if len(resumed):
            return int(first + resumed[-1])
        is_doubted = first < len(self.time) and self.early[-1]
        return max(first, _run_start(self.early)) if is_doubted else None

    def start_after_call(self, called: int) -> float | None:
        """The time of a new blow's first good frame, if the newest frames show a new blow."""
        time, pauses = self.time, self._pauses
        if pauses[-1] >= MAX_PAUSE_ONCE_CALLED and time[-1] > called:
            return float(time[-1])
        if (first := self.doubted_since(called)) is None:
            return None
        at_once = pauses[first] >= (MIN_PAUSE if self.early[first] else MAX_ROLL_OUT)
        return float(time[first]) if at_once or len(time) - first >= CONSISTENT_FRAMES else None

    def start_without_call(self) -> float | None:
        """The same, where the crew ended the blow before without a call."""
        time, early, first = self.time, self.early, _run_start(self.early)
        if not CONSISTENT_FRAMES <= first < len(time):
            return None
        pause = self._pauses[first]
        was_past_early = early[:first][time[:first] > time[first - 1] - MAX_ROLL_OUT].mean() < 0.1
        lasts = pause >= MIN_PAUSE and time[-1] - time[first] >= _MAX_GUST
        return float(time[first]) if was_past_early and (pause >= MAX_ROLL_OUT or lasts) else None

    @property
    def _pauses(self) -> Floats:
        """The pause before each frame."""
        return np.diff(self.time, prepend=self.time[0])


def _run_start(marked: Mask) -> int:
    """Where the unbroken run of marks at the end begins; the length, if there is none."""
    return int(np.flatnonzero(~marked).max(initial=-1)) + 1
