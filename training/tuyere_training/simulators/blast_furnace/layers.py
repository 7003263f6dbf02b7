"""Where a matrix puts ore and coke: the flight from the chute, and the heaps that it builds."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import Bounds, violations

# One value for each of 40 annuli of equal width, from the axis to the wall.
Profile = NDArray[np.float64]

# Every furnace shares this throat and chute, so that one table of matrix bounds suits them all.
THROAT_RADIUS = DEFAULT_CHUTE.throat_radius  # m
RADIUS: Profile = (np.arange(40, dtype=np.float64) + 0.5) / 40  # share of the throat radius
AREA: Profile = RADIUS / RADIUS.sum()  # share of the throat area
THROAT_AREA = math.pi * THROAT_RADIUS**2  # m²
DESCENT: Profile = 1 + 0.2 * (RADIUS - AREA @ RADIUS)  # relative; the burden is faster at the wall

ORE_VOLUME = 65 / 1.8  # m³ a charge: tonnes over bulk density
COKE_VOLUME = 14.4 / 0.52

_ORE_SLOPES = (30.0, 28.0)  # degrees of repose, towards the axis and towards the wall
_COKE_SLOPES = (33.0, 31.0)
_CREST = 0.3  # m over which a heap's top is rounded

# What the chute can physically do, which is more than a plant's own bounds allow.
_CHUTE = Bounds(
    lower=DEFAULT_CHUTE.matrix_of(np.broadcast_to([[10], [0]], DEFAULT_CHUTE.shape)),
    upper=DEFAULT_CHUTE.matrix_of(np.broadcast_to([[50], [12]], DEFAULT_CHUTE.shape)),
)


def chargeable(matrix: Matrix) -> Matrix:
    """The matrix itself, or a ValueError that says why no chute could run it."""
    problems = [str(each) for each in violations(matrix, _CHUTE)]
    if not any(matrix["ore_rings"]) or not any(matrix["coke_rings"]):
        problems.append("ore and coke need at least one ring each")
    if problems:
        raise ValueError(f"the chute cannot charge this matrix: {'; '.join(problems)}")
    return matrix


@lru_cache(maxsize=4096)
def layers(matrix: Matrix, ore_throw: float = 0.0) -> tuple[Profile, Profile]:
    """Thickness in metres of the ore and coke layers, once the stock's shape repeats."""
    ore_angles = tuple(angle + ore_throw for angle in matrix["ore_angles"])
    ore_heaps = _heaps(ore_angles, matrix["ore_rings"], ORE_VOLUME, _ORE_SLOPES)
    coke_heaps = _heaps(matrix["coke_angles"], matrix["coke_rings"], COKE_VOLUME, _COKE_SLOPES)
    surface = np.zeros_like(RADIUS)
    for _ in range(8):  # charges that a flat stock needs to reach its platform and funnel
        coked = _pour(surface, coke_heaps)
        ored = _pour(coked, ore_heaps)
        ore, coke = ored - coked, coked - surface
        surface = ored - DESCENT * (ORE_VOLUME + COKE_VOLUME) / THROAT_AREA
    ore.flags.writeable = coke.flags.writeable = False  # the cache hands them to every caller
    return ore, coke


def _heaps(
    angles: tuple[float, ...], rings: tuple[float, ...], volume: float, slopes: tuple[float, float]
) -> list[tuple[float, Profile]]:
    """For each position in use: its volume per m² of throat, and its flanks' drop from its top."""
    inward, outward = np.tan(np.radians(slopes))
    heaps = []
    for landing, count in zip(DEFAULT_CHUTE.landing(angles), rings, strict=True):
        if count:
            offset = (RADIUS - landing) * THROAT_RADIUS
            flanks = np.where(offset < 0, inward, outward) * (np.hypot(offset, _CREST) - _CREST)
            heaps.append((volume * count / sum(rings) / THROAT_AREA, flanks))
    return heaps


def _pour(surface: Profile, heaps: list[tuple[float, Profile]]) -> Profile:
    for depth, flanks in heaps:
        # An annulus is covered once the heap's top passes surface + flank. Filling the annuli in
        # that order gives the top's height without iterating, and conserves volume exactly.
        reach = surface + flanks
        order = reach.argsort()
        top = ((depth + (AREA * reach)[order].cumsum()) / AREA[order].cumsum()).min()
        surface = np.maximum(surface, top - flanks)
    return surface
