"""A regular grid of time steps over a history that has gaps."""

import numpy as np

from tuyere_models.core.arrays import Times


def fill_gaps(ends: Times, step: int, max_gap: int, before: int = 0, after: int = 0) -> Times:
    """Adds the steps in gaps up to `max_gap`, and those `before` and `after` each stretch."""
    stretches = np.split(ends, np.flatnonzero(np.diff(ends) > max_gap) + 1)
    return np.concatenate([np.arange(s[0] - before, s[-1] + after + 1, step) for s in stretches])
