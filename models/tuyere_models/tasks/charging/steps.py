"""The steps that a unit allows from a matrix. Matrices are tables here: see `plant/chute.py`.

A step changes one dump's angles or its rings, or tilts all dumps of one material together.
"""

from functools import lru_cache
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.blast_furnace import StepLimits, least_tilt
from tuyere_models.plant.chute import MATERIALS, TOLERANCE, Chute, grid_floor, on_grid
from tuyere_models.plant.matrix import ANGLES, RINGS, SETTINGS, Matrix, as_json
from tuyere_models.plant.matrix_bounds import Bounds

# Operators move the angles of neighbouring positions together. These are the groups' edges, as
# shares of the positions from the wall. The last group is the centre's.
_EDGES = np.array([0, 3, 5, 8, 11]) / 11
_LEAST_RINGS = 0.5  # a smaller change cannot be told from the furnace's wander


def first_centre_position(chute: Chute) -> int:
    """In a table, counted from 0."""
    return round(float(_EDGES[-2]) * chute.positions)


def charges_alike(first: Floats, second: Floats) -> Mask:
    """Whether two matrices differ at most in the angles of positions that have no rings."""
    rings = first[..., RINGS, :]
    same = (first[..., ANGLES, :] == second[..., ANGLES, :]) | (rings == 0)
    return np.asarray((same & (rings == second[..., RINGS, :])).all(axis=(-2, -1)))


def legal_steps(present: Floats, bounds: Bounds, limits: StepLimits) -> Floats:
    """Shape (steps, *table): the matrices one step from a legal one, which itself comes first."""
    return _legal(present, _moves(bounds.chute, limits), bounds)


def steps_towards(present: Floats, wanted: Floats, bounds: Bounds, limits: StepLimits) -> Floats:
    """As `legal_steps`, but no entry moves away from that of `wanted`, or past it."""
    chute, start, wanted = bounds.chute, present.copy(), wanted.copy()
    if not chute.is_default:  # a position comes back into use at the angle that it had
        is_idle = present[:, RINGS] == 0
        np.copyto(start[:, ANGLES], wanted[:, ANGLES], where=is_idle & (wanted[:, RINGS] > 0))
        np.copyto(wanted[:, ANGLES], start[:, ANGLES], where=wanted[:, RINGS] == 0)
    way = np.sign(wanted - start) * grid_floor(np.abs(wanted - start), chute.steps)
    moves = _moves(chute, limits).clip(np.minimum(way, 0), np.maximum(way, 0))
    return _legal(start, moves, bounds)


def _legal(present: Floats, moves: Floats, bounds: Bounds) -> Floats:
    chute, (lower, upper), usable = bounds.chute, bounds.tables, _usable(present, bounds)
    moved = (present + moves).round(6)
    # A position that is at its bound stays behind when its neighbours move.
    goes = (moves != 0) & (moved >= lower) & (moved <= upper) & usable[:, None]
    moved = np.where(goes, moved, present)
    angles = ceiling = moved[:, :, ANGLES]
    if not usable.all():  # then each is compared with the usable ones further out
        angles = np.where(usable, angles, np.nan)
        ceiling = np.fmin.accumulate(angles, axis=-1)
    descends = ~(angles[..., 1:] - ceiling[..., :-1] > TOLERANCE - chute.min_gap).any(axis=(1, 2))
    same_dumps = (moved[:, :, RINGS].any(axis=-1) == present[:, RINGS].any(axis=-1)).all(axis=-1)
    differs = ~charges_alike(moved, present)
    return np.concatenate([present[None], moved[differs & descends & same_dumps]])


def _usable(present: Floats, bounds: Bounds) -> Mask:
    """Shape (dumps, positions): those in use, and those whose angle would be legal if they were."""
    angles, used = present[:, ANGLES], present[:, RINGS] > 0
    if bounds.chute.is_default or used.all():
        return np.ones_like(used)
    lower, upper = bounds.tables[:, :, ANGLES]
    lowest = np.maximum(lower, _max_further_in(np.where(used, angles, 0)))
    fit = (angles > 0) & (angles >= lowest) & (angles <= upper)
    fit = used | (fit & on_grid(angles, bounds.chute.angle_step))
    usable: Mask = used | (fit & (angles <= _min_further_out(np.where(fit, angles, np.inf))))
    return usable


def is_one_step(present: Floats, other: Floats, chute: Chute, limits: StepLimits) -> bool:
    moved = np.abs(other - present).round(6)
    angles, rings = moved[:, ANGLES], moved[:, RINGS]
    if not chute.is_default:
        angles = angles * (present[:, RINGS] > 0) * (other[:, RINGS] > 0)
    tilted = {chute.materials[n] for n in np.flatnonzero(angles.any(axis=-1))}
    return bool(
        len(tilted) + rings.any(axis=-1).sum() <= 1
        and angles.max() <= limits.angle
        and rings.sum() <= limits.rings + TOLERANCE
        and (limits.centre_rings or not rings[:, first_centre_position(chute) :].any())
    )


@lru_cache(1024)  # each answer reads every matrix since its model was trained
def with_idle_angles(matrix: Matrix, bounds: Bounds) -> Matrix:
    """Many plants give an unused position no angle. It gets one between its neighbours'.

    On a chute other than the default, it stays at 0 if the bounds allow no ring there.
    """
    chute, table = bounds.chute, bounds.chute.table_of(matrix)
    angles, (lower, upper) = table[:, ANGLES], bounds.tables[:, :, ANGLES]
    fixed = table[:, RINGS] > 0
    blank = (angles == 0) & ~fixed
    if not blank.any():
        return matrix
    if chute.is_default:
        fixed = ~blank
    else:
        lower = -grid_floor(-lower, chute.angle_step)
        blank &= (bounds.tables[1, :, RINGS] > 0) & (upper > 0)
        blank &= lower <= _min_further_out(np.where(fixed, angles, np.inf))
        blank &= upper >= _max_further_in(np.where(fixed, angles, 0))
    ladder = chute.min_gap * np.arange(chute.positions)
    highest = _min_further_out(np.select([blank, fixed], [upper, angles], np.inf) + ladder)
    lowest = _max_further_in(np.select([blank, fixed], [lower, angles], 0) + ladder)
    angles[blank] = grid_floor(((highest + lowest) / 2 - ladder)[blank], chute.angle_step)
    return chute.matrix_of(table)


def _min_further_out(angles: Floats) -> Floats:
    return np.minimum.accumulate(angles, axis=-1)


def _max_further_in(angles: Floats) -> Floats:
    return np.maximum.accumulate(angles[..., ::-1], axis=-1)[..., ::-1]


def changes(present: Floats, step: Floats, chute: Chute) -> list[dict[str, Any]]:
    """Each entry that differs and counts, by the plant's own number for its position."""
    before, after, found = chute.matrix_of(present), chute.matrix_of(step), []
    for row in chute.rows:
        dump, _, setting = row.rpartition("_")
        rings = np.add(before[f"{dump}_rings"], after[f"{dump}_rings"])
        what = {"material": chute.dumps[dump]} | ({} if chute.is_default else {"dump": dump})
        found += [
            what
            | {"setting": "angle" if setting == SETTINGS[ANGLES] else setting, "position": position}
            | {"from": as_json(row, old), "to": as_json(row, new)}
            for position, (old, new) in enumerate(zip(before[row], after[row], strict=True), 1)
            if old != new and (chute.is_default or rings[position - 1])
        ]
    return found


@lru_cache(256)
def _moves(chute: Chute, limits: StepLimits) -> Floats:
    """Shape (moves, *table). Stored bundles depend on the default chute's, and on their order."""
    positions, each_dump = np.arange(chute.positions), np.eye(len(chute.dumps))
    edges = sorted(set(np.rint(_EDGES * chute.positions).tolist()))
    groups = [(positions >= first) & (positions < last) for first, last in combinations(edges, 2)]
    tilts = _sizes(least_tilt(chute), limits.angle, chute.is_default)
    rows = [(ANGLES, sign * size * group) for size in tilts for group in groups for sign in (-1, 1)]
    rows += [(RINGS, each) for each in _ring_moves(chute, limits)]
    listed = [(dumps, row, move) for row, move in rows for dumps in each_dump]
    for material in MATERIALS:
        if (dumps := np.equal(chute.materials, material)).sum() > 1:
            listed += [(dumps, ANGLES, sign * size) for size in tilts for sign in (-1, 1)]
    moves = np.zeros((len(listed), *chute.shape))
    for number, (dumps, row, move) in enumerate(listed):
        moves[number, :, row] = dumps[:, None] * move
    return moves


def _ring_moves(chute: Chute, limits: StepLimits) -> list[Floats]:
    """More or fewer at one position, or some moved to its neighbour. The default chute: any two."""
    free = np.eye(chute.positions)[: None if limits.centre_rings else first_centre_position(chute)]
    if chute.is_default:
        return [
            np.sum(together, axis=0)
            for count in range(1, round(limits.rings) + 1)
            for together in combinations_with_replacement([*free, *-free], count)
        ]
    least = -float(grid_floor(-_LEAST_RINGS, chute.ring_step))
    half = float(grid_floor(limits.rings / 2, chute.ring_step))
    shapes = (free, limits.rings), (np.diff(free, axis=0), half)
    return [
        sign * size * each
        for rows, most in shapes
        for size in _sizes(least, most, every=False)
        for each in rows
        for sign in (-1, 1)
    ]


def _sizes(least: float, most: float, every: bool) -> list[float]:
    """The multiples of `least` up to `most`, or else just those two, which keeps the steps few."""
    if every:
        return [least * n for n in range(1, round(most / least) + 1)]
    return sorted({min(least, most), most} - {0})
