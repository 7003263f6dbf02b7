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


def doubted_since(stages: FrameStages, called: int) -> int | None:
    """The first of the newest frames that cannot belong to the called blow, if there are any."""
    time, early, far = stages
    own = np.flatnonzero(~far | (time <= called))
    first = own[-1] + 1 if len(own) else 0
    resumed = np.flatnonzero(_pauses(time)[first:] >= MIN_PAUSE)
    if len(resumed):
        return int(first + resumed[-1])
    return max(int(first), _run_start(early)) if first < len(time) and early[-1] else None


def start_after_call(stages: FrameStages, called: int) -> float | None:
    """The time of a new blow's first good frame, if the newest frames show a new blow."""
    time, early, _ = stages
    pauses = _pauses(time)
    if pauses[-1] >= MAX_PAUSE_ONCE_CALLED and time[-1] > called:
        return float(time[-1])
    first = doubted_since(stages, called)
    if first is None:
        return None
    at_once = pauses[first] >= (MIN_PAUSE if early[first] else MAX_ROLL_OUT)
    return float(time[first]) if at_once or len(time) - first >= CONSISTENT_FRAMES else None


def start_without_call(stages: FrameStages) -> float | None:
    """The same, where the crew ended the blow before without a call."""
    time, early, _ = stages
    first = _run_start(early)
    if not CONSISTENT_FRAMES <= first < len(time):
        return None
    pause = _pauses(time)[first]
    was_past_early = early[:first][time[:first] > time[first - 1] - MAX_ROLL_OUT].mean() < 0.1
    lasts = pause >= MIN_PAUSE and time[-1] - time[first] >= _MAX_GUST
    return float(time[first]) if was_past_early and (pause >= MAX_ROLL_OUT or lasts) else None


def _pauses(time: Floats) -> Floats:
    """The pause before each frame."""
    return np.diff(time, prepend=time[0])


def _run_start(marked: Mask) -> int:
    """Where the unbroken run of marks at the end begins; the length, if there is none."""
    return int(np.flatnonzero(~marked).max(initial=-1)) + 1
