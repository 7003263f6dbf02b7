"""Where a matrix puts ore and coke: the heaps that the chute's stream builds."""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix import ANGLES, RINGS, Matrix
from tuyere_models.plant.matrix_bounds import Bounds, violations

from .constants import Shaft

# On its last axis, a value for each of 40 annuli of equal width, from the axis to the wall.
Profile: TypeAlias = NDArray[np.float64]
Layers: TypeAlias = tuple[Profile, Profile]  # the thickness in metres of the ore, and of the coke

RADIUS: Profile = (np.arange(40, dtype=np.float64) + 0.5) / 40  # share of the throat radius
AREA: Profile = RADIUS / RADIUS.sum()  # share of the throat area
DESCENT: Profile = 1 + 0.2 * (RADIUS - AREA @ RADIUS)  # relative; the burden is faster at the wall

_DENSITY = {"ore": 1.8, "coke": 0.52}  # t/m³, in bulk
_FLATTER_OUTWARD = 2.0  # degrees by which a heap is flatter towards the wall
_CREST = 0.3  # m over which a heap's top is rounded
_CHARGES = 8  # that a flat stock needs to reach its platform and funnel
# Angles and rings that a chute can physically do, which is more than a plant's bounds allow.
_LEAST, _MOST = [[5], [0]], [[55], [12]]


def chargeable(matrix: Matrix, chute: Chute) -> Matrix:
    """The matrix itself, or a ValueError that says why the chute could not run it."""
    if not chute.fits(matrix):
        raise ValueError(f"the chute needs {chute.positions} of each of {', '.join(chute.rows)}")
    lower, upper = (chute.matrix_of(np.broadcast_to(each, chute.shape)) for each in (_LEAST, _MOST))
    problems = [str(each) for each in violations(matrix, Bounds(lower, upper, chute))]
    if not chute.table_of(matrix)[:, RINGS].any(axis=-1).all():
        problems.append("each dump needs at least one ring")
    if problems:
        raise ValueError(f"the chute cannot charge this matrix: {'; '.join(problems)}")
    return matrix


@lru_cache(maxsize=4096)
def layers(matrix: Matrix, shaft: Shaft) -> Layers:
    """Once the stock's shape repeats."""
    [ore], [coke] = layers_of_each(shaft.chute.table_of(matrix)[None], shaft)
    ore.flags.writeable = coke.flags.writeable = False  # the cache hands them to every caller
    return ore, coke


def layers_of_each(tables: Floats, shaft: Shaft) -> Layers:
    """As `layers`, for many matrices at once. Each profile has a row for each."""
    heaps = [_heaps(tables[:, n], n, shaft) for n in range(len(shaft.chute.dumps))]
    surface = np.zeros((len(tables), len(RADIUS)))
    for _ in range(_CHARGES):
        laid = {"ore": np.zeros_like(surface), "coke": np.zeros_like(surface)}
        for material, own in zip(shaft.chute.materials, heaps, strict=True):
            poured = _pour(surface, own)
            laid[material] += poured - surface
            surface = poured
        surface = surface - DESCENT * ((laid["ore"] + laid["coke"]) @ AREA)[:, None]
    return laid["ore"], laid["coke"]


def _heaps(rows: Floats, dump: int, shaft: Shaft) -> list[tuple[Floats, Profile]]:
    """For each position in use: its volume per m² of throat, and its flanks' drop from its top."""
    chute, rings = shaft.chute, rows[:, RINGS]
    material = chute.materials[dump]
    throw, slope = (
        (shaft.ore_throw, shaft.ore_slope) if material == "ore" else (0, shaft.coke_slope)
    )
    inward, outward = np.tan(np.radians([slope, slope - _FLATTER_OUTWARD]))
    landing = chute.landing(rows[:, ANGLES] + throw + shaft.tilt_error, shaft.friction)
    offset = (RADIUS - landing[..., None]) * chute.throat_radius
    flanks = np.where(offset < 0, inward, outward) * (np.hypot(offset, _CREST) - _CREST)
    depth = chute.tonnes[dump] / _DENSITY[material] / (math.pi * chute.throat_radius**2)
    depths = depth * rings / rings.sum(axis=-1, keepdims=True)
    return [(depths[:, [n]], flanks[:, n]) for n in np.flatnonzero(rings.any(axis=0))]


def _pour(surface: Profile, heaps: list[tuple[Floats, Profile]]) -> Profile:
    for depth, flanks in heaps:
        # An annulus is covered once the heap's top passes surface + flank. Filling the annuli in
        # that order gives the top's height without iterating, and conserves volume exactly.
        reach = surface + flanks
        area = AREA[reach.argsort()]
        reach.sort()
        top = ((depth + (area * reach).cumsum(axis=1)) / area.cumsum(axis=1)).min(axis=1)
        surface = np.maximum(surface, top[:, None] - flanks)
    return surface
