"""The changes of a coal rate, found with hindsight in a set point or in a noisy flow."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tuyere.advice.rules import Change
from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import MINUTE
from tuyere_models.data.history import Series
from tuyere_models.tasks.heat_level.coal import is_same

_MIN_NOISY = 12  # fewer samples cannot tell noise from changes
_SD_PER_MOVE = 1.05  # of white noise, from the median move between samples
_CLEAR = 4.5  # standard errors between the two sides of a change
_MIN_LENGTH = 5 * MINUTE  # a shorter dip is a change of injection vessel


def changes_of(series: Series, step: float) -> Iterator[Change]:
    """Each time from which the rate was another, with its mean until the next such time."""
    good = ~np.isnan(series.value)
    time, value = series.time[good], series.value[good]
    is_exact = series.held or len(value) < _MIN_NOISY
    noise = 0.0 if is_exact else _SD_PER_MOVE * float(np.median(np.abs(np.diff(value))))
    standing = None
    for first, end in pairwise(_edges(value, noise, step)):
        if end < len(time) and time[end] - time[first] < _MIN_LENGTH:
            continue
        rate = round(float(value[first:end].mean()), 2)
        if standing is None or not is_same(rate, standing, step):
            if standing is not None:
                yield Change(time.item(first), rate)
            standing = rate


def _edges(value: Floats, noise: float, step: float) -> list[int]:
    """Where the level pieces begin and end, by binary segmentation."""
    edges, pieces = {0, len(value)}, [(0, len(value))]
    while pieces:
        first, end = pieces.pop()
        piece = value[first:end]
        if len(piece) < 2 or is_same(piece.min(), piece.max(), step):
            continue
        left = np.arange(1, len(piece))
        sums = np.cumsum(piece - piece.mean())[:-1]
        contrast = np.abs(sums) / np.sqrt(left * (1 - left / len(piece)))
        if contrast.max() > _CLEAR * noise:
            edges.add(cut := first + int(contrast.argmax()) + 1)
            pieces += (first, cut), (cut, end)
    return sorted(edges)
