"""Sudden changes of the camera's white balance during a blow.

A flame takes minutes to change, and smoke changes a picture's contrast along with its hue. A camera
changes the hue alone, from one frame to the next, and then stays so.
"""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.slag_endpoint.evidence import WINDOWS, BlowFrames

# In the logarithm of red or blue over green. A smaller step moves the call by about a minute.
MIN_STEP = 0.07
_STEADY = 0.5  # of the step: the most that the hue may move in the frames around it
_MAX_BY_SMOKE = 0.3  # of a gust's change in the picture's shape: the hue that is left unexplained
_AROUND = 2  # frames on each side
_RIDGE = 0.3  # so that the first few frames of a blow explain nothing


def white_balance_shifts(course: BlowFrames) -> Floats:
    """What such steps have added to each of the frames' `features`.

    A step that is older than all that a frame is compared with no longer matters.
    """
    added, changes = np.zeros_like(course.features), np.diff(course.features, axis=0)
    compared = course.blown[1:] > course.blown[-1] - WINDOWS[0]
    hue = changes[:, :3] - changes[:, 1:2]
    moves = compared & (np.abs(hue).max(axis=1) >= MIN_STEP / 2)
    if not moves.any():
        return added
    # No gain alters these. The blow's own frames show how smoke and flicker move the hue with them.
    shape = np.hstack([changes[:, 3:6] - changes[:, :3], changes[:, 6:]])
    hue -= shape @ np.linalg.solve(shape.T @ shape + _RIDGE * np.eye(9), shape.T @ hue)
    sizes = np.abs(hue).max(axis=1)
    sudden = moves & (sizes >= np.maximum(MIN_STEP, _MAX_BY_SMOKE * np.abs(shape).max(axis=1)))
    for step in np.flatnonzero(sudden[:-_AROUND]):
        before, after = hue[:step][::-1][:_AROUND], hue[step + 1 :][:_AROUND]
        moved = np.abs(np.vstack([before.cumsum(axis=0), after.cumsum(axis=0)])).max()
        if len(before) == _AROUND and moved <= _STEADY * sizes[step]:
            added[step + 1 :, :6] += np.tile(hue[step], 2)
    return added
