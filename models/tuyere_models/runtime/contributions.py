"""Each input's contribution to the difference between a prediction and the usual prediction.

The inputs are changed from usual to actual one by one, first to last and last to first, and each
one's two effects are averaged. The parts add up to the whole difference, for any model.
"""

import numpy as np

from tuyere_models.core.arrays import Floats, Mask


def paths(inputs: int) -> Mask:
    """Which inputs are actual in each case that is to be predicted, shape (cases, inputs).

    In the first case none is, and in the last all are.
    """
    forward = np.tri(inputs + 1, inputs, -1, dtype=bool)
    return np.vstack([forward, forward[:, ::-1]])


def parts(predicted: Floats) -> Floats:
    """From the predictions for `paths`, shape (cases, …), each input's part, shape (inputs, …)."""
    forward, backward = np.split(predicted, 2)
    return (np.diff(forward, axis=0) + np.diff(backward, axis=0)[::-1]) / 2
