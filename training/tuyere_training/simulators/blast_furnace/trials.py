"""A furnace's usual (house) matrix, and the small changes that its operator tries."""

import numpy as np

from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import violations

from .constants import DAY, Constants, Shaft
from .gas import REFERENCE_MATRIX, gas_pattern
from .randomness import generator


def small_change(matrix: Matrix, rng: np.random.Generator) -> Matrix:
    """A legal neighbour: one material's angles moved a little, or one ring more or fewer."""
    for _ in range(50):
        ore = rng.random() < 0.5
        angles = list(matrix["ore_angles"] if ore else matrix["coke_angles"])
        rings = list(matrix["ore_rings"] if ore else matrix["coke_rings"])
        sign, kind = int(rng.choice([-1, 1])), rng.random()
        if kind < 0.6:
            rings[rng.integers(DEFAULT_CHUTE.positions)] += sign
        else:
            shift = sign * DEFAULT_CHUTE.angle_step * int(rng.choice([1, 1, 2]))
            edge = int(rng.integers(3, 9))
            moved = (
                range(DEFAULT_CHUTE.positions),
                range(edge),
                range(edge, DEFAULT_CHUTE.positions),
            )
            for position in moved[rng.choice(3, p=[0.5, 0.25, 0.25])]:
                angles[position] += shift
        if ore:
            changed = matrix | {"ore_angles": angles, "ore_rings": rings}
        else:
            changed = matrix | {"coke_angles": angles, "coke_rings": rings}
        if not violations(changed):
            return changed
    return matrix  # it lies outside the bounds, further than one change can correct


def house_matrix(seed: int, shaft: Shaft) -> Matrix:
    """The furnace's usual matrix: safe on this furnace, but not the best one."""
    shift = DEFAULT_CHUTE.angle_step * round(shaft.ore_throw / DEFAULT_CHUTE.angle_step)
    matrix = REFERENCE_MATRIX | {"ore_angles": [a - shift for a in REFERENCE_MATRIX["ore_angles"]]}
    rng = generator(seed, "house matrix")
    for _ in range(6):
        changed = small_change(matrix, rng)
        pattern = gas_pattern(changed, shaft)
        if 0.92 < pattern.centre_flow < 1.2 and 0.93 < pattern.wall_flow < 1.06:
            matrix = changed
    return matrix


class Trials:
    """Tries a change, watches it for a shift or more, and then keeps it or undoes it."""

    def __init__(self, seed: int, constants: Constants) -> None:
        self._seed, self._period = seed, constants.trial_period
        self._due = round(self._period / 2)
        self._earlier: list[Matrix] = []  # the matrices to go back to, latest last
        self._eta_co_before = 0.0

    def forget(self) -> None:
        """Someone else has set the matrix, so it is the new starting point."""
        self._earlier.clear()

    def step(self, minute: int, matrix: Matrix, eta_co: float, uneasy: bool, calm: bool) -> Matrix:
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
        return small_change(matrix, rng)
