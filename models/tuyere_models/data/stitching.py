"""Joins several windows into one history, so that they can be answered in one batch."""

from collections.abc import Sequence

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.times import LATEST
from tuyere_models.data.samples import Readings, Samples

_APART = 2 * LATEST  # so that no window can reach into another


def stitched(windows: Sequence[Samples], at: Times) -> tuple[Samples, Times]:
    """The windows one after another and far apart in time, and each one's shifted `at`.

    All must have the same tags, since one that is absent changes how others are read. None may
    report on change, as its value would stand until the next window.
    """
    shifts = _APART * np.arange(len(windows))
    samples, shared = {}, {}
    for tag in windows[0]:
        parts = [window[tag] for window in windows]
        key = tuple([id(each.time) for each in parts] + [id(each.quality) for each in parts])
        if key not in shared:
            time = np.concatenate([each.time for each in parts])
            time += shifts.repeat([len(each.time) for each in parts])
            shared[key] = time, np.concatenate([each.quality for each in parts])
        time, quality = shared[key]
        samples[tag] = Readings(time, np.concatenate([each.value for each in parts]), quality)
    return samples, at + shifts
