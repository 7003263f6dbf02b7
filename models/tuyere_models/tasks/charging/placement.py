"""Where a matrix puts the burden, as numbers that change smoothly with its 44 entries.

Here a matrix is a *table* of shape (2, 2, 11): ore and coke, their angles and rings, the positions.
Every function takes any number of leading axes, and fractions of a ring.
"""

from functools import lru_cache

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.chute import POSITIONS, Matrix

MATERIALS = ("ore", "coke")
ORE, COKE = range(2)
ANGLES, RINGS = range(2)

_PARTS = 8  # a batch is cut into this many parts, and each gives its mean angle
_MARKS = 7  # reference angles; each gives the share of the batch that falls inside it
_BLUR = 1.2  # degrees; a ring crosses a reference angle gradually, over this width
_DEGREES_PER_BATCH = 25.0  # weighs shares against angles
# Moving ore and coke together does less than moving one against the other.
_TOGETHER = 0.3
_CUTS, _INNER_HALF = np.linspace(0, 1, _PARTS + 1), np.array([0.5, 1.0])
FEATURES = 2 * (_PARTS + _MARKS)


def table_of(matrix: Matrix) -> Floats:
    return np.array(list(vars(matrix).values()), float).reshape(2, 2, POSITIONS)


def matrix_of(table: Floats) -> Matrix:
    (ore, ore_rings), (coke, coke_rings) = table.tolist()
    return Matrix(ore, tuple(map(round, ore_rings)), coke, tuple(map(round, coke_rings)))


def charges_alike(first: Floats, second: Floats) -> Mask:
    """Whether two matrices differ at most in the angles of positions that have no rings."""
    rings = first[..., RINGS, :]
    same = (first[..., ANGLES, :] == second[..., ANGLES, :]) | (rings == 0)
    return np.asarray((same & (rings == second[..., RINGS, :])).all(axis=(-2, -1)))


def placement(tables: Floats, reach: tuple[float, float]) -> Floats:
    """Shape (..., FEATURES). `reach` is the least and the greatest angle that the unit uses."""
    inside = (1 - np.tanh((tables[..., ANGLES, :, None] - _marks(reach)) / (2 * _BLUR))) / 2
    shares = (_shares(tables)[..., None] * inside).sum(axis=-2)
    angles = mean_angles(tables, _CUTS)
    both = np.concatenate([_DEGREES_PER_BATCH * shares, angles], axis=-1)
    ore, coke = both[..., ORE, :], both[..., COKE, :]
    return np.concatenate([ore - coke, _TOGETHER * (ore + coke)], axis=-1)


@lru_cache(64)
def _marks(reach: tuple[float, float]) -> Floats:
    return np.linspace(*reach, _MARKS + 2)[1:-1]


def mean_angles(tables: Floats, cuts: Floats) -> Floats:
    """Shape (..., 2, parts): of each batch's parts between the `cuts`, counted from the wall."""
    shares = _shares(tables)[..., None]
    end = shares.cumsum(axis=-2)
    within = np.maximum(np.minimum(end, cuts[1:]) - np.maximum(end - shares, cuts[:-1]), 0)
    angles: Floats = (within * tables[..., ANGLES, :, None]).sum(axis=-2) / np.diff(cuts)
    return angles


def centre_load(tables: Floats) -> Floats:
    """Degrees by which the inner half of the ore lies inside that of the coke.

    No plant measures its centre flow, but ore that lies further in than the coke throttles it.
    """
    angles = mean_angles(tables, _INNER_HALF)[..., 0]
    return angles[..., COKE] - angles[..., ORE]


def _shares(tables: Floats) -> Floats:
    rings = tables[..., RINGS, :]
    shares: Floats = rings / np.maximum(rings.sum(axis=-1, keepdims=True), 1e-9)
    return shares
