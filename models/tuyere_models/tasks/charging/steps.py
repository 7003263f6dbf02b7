"""The steps that a unit allows from a matrix, and the one nearest to an actor's proposal."""

from dataclasses import replace
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.chute import ANGLE_STEP, POSITIONS, Bounds, Matrix
from tuyere_models.tasks.charging.placement import (
    ANGLES,
    MATERIALS,
    RINGS,
    charges_alike,
    placement,
    table_of,
)

FIRST_CENTRE_POSITION = 8  # counted from 0
# Operators move the angles of neighbouring positions together. These are the groups' edges.
_EDGES = (0, 3, 5, FIRST_CENTRE_POSITION, POSITIONS)


def legal_steps(present: Floats, bounds: Bounds, limits: StepLimits) -> Floats:
    """Shape (steps, 2, 2, 11): the matrices one step from a legal one, which itself comes first."""
    lower, upper = table_of(bounds.lower), table_of(bounds.upper)
    moved = present + _moves(limits)
    # A position that is at its bound stays behind when its neighbours move.
    moved = np.where((moved < lower) | (moved > upper), present, moved)
    differs = ~charges_alike(moved, present)
    descends = (np.diff(moved[:, :, ANGLES]) < 0).all(axis=(1, 2))
    charges_both = moved[:, :, RINGS].any(axis=-1).all(axis=-1)
    return np.concatenate([present[None], moved[differs & descends & charges_both]])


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


def is_one_step(present: Floats, other: Floats, limits: StepLimits) -> bool:
    moved = np.abs(other - present)
    angles, rings = moved[:, ANGLES], moved[:, RINGS]
    return bool(
        moved.any(axis=-1).sum() <= 1
        and angles.max() <= limits.angle
        and rings.sum() <= limits.rings
        and (limits.centre_rings or not rings[:, FIRST_CENTRE_POSITION:].any())
    )


def with_idle_angles(matrix: Matrix, bounds: Bounds) -> Matrix:
    """Many plants give an unused position no angle. It gets one between its neighbours'."""
    table = table_of(matrix)
    angles = table[:, ANGLES]
    blank = (angles == 0) & (table[:, RINGS] == 0)
    ladder = ANGLE_STEP * np.arange(POSITIONS)
    upper = np.where(blank, table_of(bounds.upper)[:, ANGLES], angles) + ladder
    lower = np.where(blank, table_of(bounds.lower)[:, ANGLES], angles) + ladder
    highest = np.minimum.accumulate(upper, axis=1)
    lowest = np.maximum.accumulate(lower[:, ::-1], axis=1)[:, ::-1]
    angles[blank] = (((highest + lowest) / 2 - ladder) // ANGLE_STEP * ANGLE_STEP)[blank]
    ore, coke = angles.tolist()
    return replace(matrix, ore_angles=tuple(ore), coke_angles=tuple(coke))


def changes(present: Floats, step: Floats) -> list[dict[str, Any]]:
    return [
        {
            "material": MATERIALS[material],
            "setting": ("angle", "rings")[row],
            "position": position + 1,
            "from": (float, int)[row](present[material, row, position]),
            "to": (float, int)[row](step[material, row, position]),
        }
        for material, row, position in np.argwhere(step != present).tolist()
    ]


@cache
def _moves(limits: StepLimits) -> Floats:
    positions = np.arange(POSITIONS)
    sizes = ANGLE_STEP * np.arange(1, round(limits.angle / ANGLE_STEP) + 1)
    tilts = [
        sign * size * ((positions >= first) & (positions < last))
        for size in sizes
        for first, last in combinations(_EDGES, 2)
        for sign in (-1, 1)
    ]
    free = np.eye(POSITIONS)[: None if limits.centre_rings else FIRST_CENTRE_POSITION]
    rings = [
        np.sum(together, axis=0)
        for count in range(1, limits.rings + 1)
        for together in combinations_with_replacement([*free, *-free], count)
    ]
    rows = [(ANGLES, each) for each in tilts] + [(RINGS, each) for each in rings]
    moves = np.zeros((len(rows), len(MATERIALS), 2, 2, POSITIONS))
    for number, (row, move) in enumerate(rows):
        for material in range(len(MATERIALS)):
            moves[number, material, material, row] = move
    return moves.reshape(-1, 2, 2, POSITIONS)
