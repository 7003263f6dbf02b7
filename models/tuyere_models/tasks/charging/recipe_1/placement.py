"""Where a matrix puts the burden, as numbers that change smoothly with its 44 entries.

Here a matrix is a *table* of shape (2, 2, 11): ore and coke, their angles and rings, the positions.
Every function takes any number of leading axes, and fractions of a ring.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix import ANGLES, RINGS
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.plant.unit import Unit

ORE_FIRST = Chute(dumps={"ore": "ore", "coke": "coke"})
table_of, matrix_of = ORE_FIRST.table_of, ORE_FIRST.matrix_of
OTHER_CHUTE = Message(
    "This charging model knows only the default chute, and the unit has another: train a new one."
)
ORE, COKE = range(2)

_PARTS = 8  # a batch is cut into this many parts, and each gives its mean angle
_MARKS = 7  # reference angles; each gives the share of the batch that falls inside it
_BLUR = 1.2  # degrees; a ring crosses a reference angle gradually, over this width
_DEGREES_PER_BATCH = 25.0  # weighs shares against angles
# Moving ore and coke together does less than moving one against the other.
_TOGETHER = 0.3
_CUTS, _INNER_HALF = np.linspace(0, 1, _PARTS + 1), np.array([0.5, 1.0])
FEATURES = 2 * (_PARTS + _MARKS)


def paper_bounds(unit: Unit) -> Bounds:
    """The bounds of a unit that has the default chute, for tables with the ore first."""
    if not (furnace := BlastFurnace.of(unit)).chute.is_default or not furnace.matrix_bounds:
        raise InputError(OTHER_CHUTE)
    return replace(furnace.matrix_bounds, chute=ORE_FIRST)


def placement(tables: Floats, reach: tuple[float, float]) -> Floats:
    """Shape (..., FEATURES). `reach` is the least and the greatest angle that the unit uses."""
    inside = (1 - np.tanh((tables[..., ANGLES, :, None] - _marks(reach)) / (2 * _BLUR))) / 2
    shares = (_shares(tables)[..., None] * inside).sum(axis=-2)
    angles = mean_angles(tables, _CUTS)
    both = np.concatenate([_DEGREES_PER_BATCH * shares, angles], axis=-1)
    ore, coke = both[..., ORE, :], both[..., COKE, :]
    return np.concatenate([ore - coke, _TOGETHER * (ore + coke)], axis=-1)


def project(proposal: Floats, steps: Floats, allowed: Mask) -> int:
    """Of the `allowed` steps, the one that puts the burden most nearly where `proposal` would.

    The first step, which changes nothing, is taken if none is allowed or the input is NaN.
    """
    numbers = np.flatnonzero(allowed)
    if not len(numbers) or not np.isfinite(proposal).all():
        return 0
    if len(numbers) == 1:
        return int(numbers[0])
    angles = steps[0, :, ANGLES]
    with np.errstate(all="ignore"):
        placed = placement(
            np.concatenate([proposal[None], steps[numbers]]), (angles.min(), angles.max())
        )
        apart = ((placed[1:] - placed[0]) ** 2).sum(axis=-1)
    return int(numbers[apart.argmin()]) if np.isfinite(apart).all() else 0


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
