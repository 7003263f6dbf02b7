"""Where a matrix puts ore and coke, as numbers that mean the same on every chute."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.chute import MATERIALS, Chute
from tuyere_models.plant.matrix import ANGLES

# Shares of the throat's radius. They lie closer towards the wall, where most of the burden falls.
_MARKS = np.array([0.2, 0.32, 0.44, 0.53, 0.6, 0.66, 0.72, 0.77, 0.82, 0.87, 0.92, 0.97])
_BLUR = 0.06  # a stream crosses a mark gradually, over this share of the radius
PROFILE = 2 * (len(_MARKS) + 1) + 3
MEAN_LANDINGS = [len(_MARKS), 2 * len(_MARKS) + 1]  # where a profile has them: ore's, and coke's


def burden_profiles(tables: Floats, chute: Chute) -> Floats:
    """Shape (..., PROFILE).

    For ore and then coke: the share that lands inside each mark, and the mean landing radius. Then
    the logarithms of the throat's radius, and of each material's tonnes for a square metre of it.
    Those do not depend on the matrix, since the prior has never seen them change: if a dump is not
    charged, the others of its material are taken to make up for it.
    """
    angles = tables[..., ANGLES, :]
    distinct, which = np.unique(angles, return_inverse=True)  # a matrix's steps share most of them
    landing = chute.landing(distinct)[:, None]
    inside = (1 - np.tanh((landing - _MARKS) / _BLUR)) / 2
    at_angle = np.concatenate([inside, landing], -1)[which.reshape(angles.shape)]
    each = (chute.shares(tables)[..., None, :] @ at_angle)[..., 0, :]
    is_of = np.equal.outer(MATERIALS, chute.materials).astype(float)
    radius = chute.throat_radius
    logs = np.log([radius, *(is_of @ chute.tonnes) / (np.pi * radius**2)])
    sizes = np.broadcast_to(logs, (*each.shape[:-2], len(logs)))
    return np.concatenate([(is_of @ each).reshape(*each.shape[:-2], -1), sizes], axis=-1)
