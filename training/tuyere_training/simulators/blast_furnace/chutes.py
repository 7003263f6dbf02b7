"""Furnaces with a chute, throat, burden and way of charging of their own.

Their shapes follow real plants' matrices: few positions in use, counted from either end, fine
angles, half rings, several dumps, and often coke for the centre at 12 to 20°.
"""

from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.chute import Chute, grid_floor
from tuyere_models.plant.matrix import ANGLES, RINGS

from .constants import Constants, Shaft
from .gas import reference_flows
from .randomness import generator

# The dumps of a charge, each with its share of its material.
_CHARGES = (
    {"coke": 1.0, "ore": 1.0},
    {"coke": 1.0, "ore": 1.0},
    {"coke": 1.0, "small_ore": 0.2, "ore": 0.8},
    {"coke": 1.0, "ore": 0.8, "small_ore": 0.2},
    {"coke": 0.88, "centre_coke": 0.12, "ore": 1.0},
)
# The least and the most gas per unit of area that plants work with: at the centre, and at the wall.
_WORKABLE = np.array([[1.4, 0.9], [3.6, 1.4]])
_ANGLES = np.linspace(8, 52, 89)


def with_own_chute(constants: Constants, seed: int) -> Constants:
    """The same furnace with another top. Its reference matrix is the one that suits it."""
    rng = generator(seed, "chute")
    chute = _draw_chute(constants, rng)
    shaft = replace(
        constants.shaft,
        chute=chute,
        tilt_error=rng.uniform(-1.5, 1.5),
        friction=rng.uniform(0.4, 0.6),
        ore_slope=rng.uniform(27, 32),
        coke_slope=rng.uniform(31, 36),
        centre_relief=0.25 * rng.uniform(0.7, 1.3),
        wall_relief=0.75 * rng.uniform(0.7, 1.3),
        slowness=rng.uniform(0.75, 1.3),
    )
    while True:
        shaft = replace(shaft, reference=chute.matrix_of(_draw_table(shaft, rng)))
        flows = reference_flows(shaft)
        if (flows >= _WORKABLE[0]).all() and (flows <= _WORKABLE[1]).all():
            return replace(constants, shaft=shaft)


def _draw_chute(constants: Constants, rng: np.random.Generator) -> Chute:
    radius = round(4.15 * (constants.blast_volume / 4200) ** 0.4 * rng.uniform(0.93, 1.07), 2)
    ore = 65 * (radius / 4.15) ** 2 * rng.uniform(0.8, 1.2)
    tonnes = {"ore": ore, "coke": ore / rng.uniform(4.2, 5.0)}
    shares = _CHARGES[rng.integers(len(_CHARGES))]
    dumps = {name: name.rpartition("_")[2] for name in shares}
    return Chute.model_validate(
        {
            "positions": int(rng.choice([5, 6, 6, 7, 7, 8, 9, 11])),
            "order": ("wall_first", "centre_first")[rng.integers(2)],
            "angle_step": float(rng.choice([0.1, 0.1, 0.5, 1.0])),
            "ring_step": float(rng.choice([0.5, 1.0])),
            "dumps": dumps,
            "masses": {name: round(tonnes[dumps[name]] * shares[name], 1) for name in dumps},
            "throat_radius": radius,
            "length": round(radius * rng.uniform(0.8, 0.95), 2),
        }
    )


def _draw_table(shaft: Shaft, rng: np.random.Generator) -> Floats:
    """A platform of coke with the ore on it, and perhaps coke at the centre."""
    chute, table = shaft.chute, np.zeros(shaft.chute.shape)
    has_own_dump = "centre_coke" in chute.dumps
    has_centre = has_own_dump or rng.random() < 0.6
    platform = chute.positions - has_centre
    outer, inner = rng.uniform(0.84, 0.98), rng.uniform(0.45, 0.75)
    landing = chute.landing(_ANGLES + shaft.tilt_error, shaft.friction)
    radii = np.linspace(outer**2, inner**2, platform) ** 0.5  # for rings of equal area
    angles = np.append(np.interp(radii, landing, _ANGLES), [rng.uniform(12, 20)] * has_centre)
    position = np.arange(chute.positions)
    for rows, name in zip(table, chute.dumps, strict=True):
        first, end = {
            "coke": (0, platform),
            "ore": (int(rng.random() < 0.2), platform - int(rng.choice(3, p=[0.4, 0.4, 0.2]))),
            "small_ore": (0, int(rng.integers(2, 4))),
            "centre_coke": (platform, chute.positions),
        }[name]
        used = (position >= first) & (position < max(end, first + 2))
        weights = rng.uniform(0.7, 1.3, chute.positions) * np.exp(rng.uniform(-0.2, 0.1) * position)
        rings = weights * used / (weights @ used) * min(rng.uniform(9, 15), 2.5 * used.sum())
        if name == "coke" and has_centre and not has_own_dump:
            rings[-1] = rings.sum() * rng.uniform(0.06, 0.3)
        rows[RINGS] = grid_floor(
            np.maximum(rings, rings > 0) + chute.ring_step / 2, chute.ring_step
        )
        shift = rng.uniform(-1.5, 1.0) * (chute.dumps[name] == "ore")
        rows[ANGLES] = grid_floor(angles + shift, chute.angle_step)
    return table
