"""A furnace's usual (house) matrix, its bounds, and the changes that its operator makes."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.blast_furnace import least_tilt
from tuyere_models.plant.matrix import ANGLES, RINGS, Matrix
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, Bounds, violations

from .constants import DAY, REFERENCE_MATRIX, Constants, Shaft
from .gas import GasPattern, Materials, gas_pattern, gas_patterns
from .randomness import generator

SOUND_CENTRE, SOUND_WALL = (0.92, 1.2), (0.93, 1.06)  # the flows of a house matrix
_FREE_DEGREES, _FREE_RINGS = 3, 1  # on each side of the reference matrix
_CENTRE_COKE = 21  # degrees
_PATIENCE = DAY  # of trouble, before the operator changes the matrix because of it
_REMEDIES = 8  # that the operator thinks of


def bounds_of(shaft: Shaft) -> Bounds:
    """What the plant allows: Table 1 of the paper, or else a range around its own matrix."""
    if shaft.reference == REFERENCE_MATRIX:
        return DEFAULT_BOUNDS
    chute, table = shaft.chute, _first_table(shaft)
    used = table[:, RINGS] > 0
    # A position beside those in use may get a ring too, unless it is for the centre's coke.
    padded = np.pad(used, ((0, 0), (1, 1)))
    beside = (padded[:, :-2] | padded[:, 2:]) & (table[:, ANGLES] > _CENTRE_COKE)
    room = np.stack([np.full(used.shape, _FREE_DEGREES), _FREE_RINGS * (used | beside)], axis=1)
    lower, upper = (chute.matrix_of(each.round(6).clip(0)) for each in (table - room, table + room))
    return Bounds(lower, upper, chute)


def small_change(matrix: Matrix, bounds: Bounds, rng: np.random.Generator) -> Matrix:
    """A legal neighbour: one dump's angles moved a little, or one ring more or fewer."""
    chute = bounds.chute
    positions = np.arange(chute.positions)
    for _ in range(50):
        table = chute.table_of(matrix)
        rows = table[-1 - int(rng.random() * len(table))]
        sign, kind = int(rng.choice([-1, 1])), rng.random()
        if kind < 0.6:
            rows[RINGS, rng.integers(chute.positions)] += sign * chute.ring_step
        else:
            shift = sign * least_tilt(chute) * int(rng.choice([1, 1, 2]))
            outer = positions < rng.integers(3, 9) * chute.positions / 11
            rows[ANGLES] += (
                shift * (outer | ~outer, outer, ~outer)[rng.choice(3, p=[0.5, 0.25, 0.25])]
            )
        changed = chute.matrix_of(table.round(6))
        if rows[RINGS].any() and not violations(changed, bounds):
            return changed
    return matrix  # it lies outside the bounds, further than one change can correct


def unsoundness(pattern: GasPattern) -> Floats:
    """How far the centre and wall flows lie outside those of a house matrix; 0 within them."""
    centre, wall = np.asarray(pattern.centre_flow), np.asarray(pattern.wall_flow)
    apart: Floats = abs(centre - centre.clip(*SOUND_CENTRE)) + 2 * abs(
        wall - wall.clip(*SOUND_WALL)
    )
    return apart


def house_matrix(seed: int, shaft: Shaft, bounds: Bounds) -> Matrix:
    """The furnace's usual matrix: safe on this furnace, but not the best one."""
    matrix, rng = shaft.chute.matrix_of(_first_table(shaft)), generator(seed, "house matrix")
    apart = unsoundness(gas_pattern(matrix, shaft))
    for tried in range(60):
        if tried >= 6 and not apart:
            break
        changed = small_change(matrix, bounds, rng)
        if (own := unsoundness(gas_pattern(changed, shaft))) <= apart:
            matrix, apart = changed, own
    return matrix


def _first_table(shaft: Shaft) -> Floats:
    """The reference matrix, with the ore's wider flight allowed for."""
    chute, table = shaft.chute, shaft.chute.table_of(shaft.reference)
    shift = chute.angle_step * round(shaft.ore_throw / chute.angle_step)
    table[np.equal(chute.materials, "ore"), ANGLES] -= shift
    return table.round(6)


class Trials:
    """Tries a change, and later keeps it or undoes it. Lasting trouble is answered sooner."""

    def __init__(self, seed: int, constants: Constants, bounds: Bounds) -> None:
        self._seed, self._period = seed, constants.trial_period
        self._shaft, self._bounds = constants.shaft, bounds
        self._due = round(self._period / 2)
        self._earlier: list[Matrix] = []  # the matrices to go back to, latest last
        self._eta_co_before = 0.0
        self._untroubled = 0  # the last minute without trouble, or with a change because of it

    def forget(self) -> None:
        """Someone else has set the matrix, so it is the new starting point."""
        self._earlier.clear()

    def step(
        self,
        minute: int,
        matrix: Matrix,
        materials: Materials,
        eta_co: float,
        uneasy: bool,
        calm: bool,
    ) -> Matrix:
        if not uneasy:
            self._untroubled = minute
        if minute - self._untroubled >= _PATIENCE:
            self._untroubled = minute
            return self._earlier.pop() if self._earlier else self._remedy(minute, matrix, materials)
        if minute < self._due:
            return matrix
        rng = generator(self._seed, "trial", minute)
        self._due = minute + DAY // 3 + round(rng.exponential(self._period - DAY // 3))
        undo_chance = 0.09 * len(self._earlier) + 0.2 * (eta_co < self._eta_co_before)
        self._eta_co_before = eta_co
        if self._earlier and rng.random() < 0.06:  # a new shift goes back to the standard
            del self._earlier[1:]
            return self._earlier.pop()
        if self._earlier and (uneasy or rng.random() < undo_chance):
            return self._earlier.pop()
        if not calm:
            return matrix
        self._earlier.append(matrix)
        return small_change(matrix, self._bounds, rng)

    def _remedy(self, minute: int, matrix: Matrix, materials: Materials) -> Matrix:
        """Of a few changes, the one that best evens out the gas. Experience tells which that is."""
        rng = generator(self._seed, "remedy", minute)
        known = [matrix, *(small_change(matrix, self._bounds, rng) for _ in range(_REMEDIES))]
        tables = np.array([self._shaft.chute.table_of(each) for each in known])
        return known[int(unsoundness(gas_patterns(tables, self._shaft, materials)).argmin())]
