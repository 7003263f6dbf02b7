"""The true responses of many simulated furnaces, from which the prior is learned."""

from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.blast_furnace import StepLimits, least_tilt
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.tasks.charging.burden_profile import burden_profiles
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_training.simulators.blast_furnace import Furnace, real_furnace
from tuyere_training.simulators.blast_furnace.gas import GasPattern, gas_patterns
from tuyere_training.simulators.blast_furnace.trials import unsoundness

FIRST_SEED = 1_000_000  # far from any that a benchmark or a user simulates
_ROUNDS, _WALKS, _WALK = 4, 3, 3
_DROP_A_RESISTANCE = 83  # % of pressure drop for each unit of resistance, at a usual top pressure


class Responses(NamedTuple):
    """Of one furnace. The first matrix is its house matrix."""

    profiles: Floats  # shape (matrices, PROFILE)
    effects: Floats  # shape (matrices, EFFECTS)


def pretraining_furnace(number: int) -> Furnace:
    """Each sixth has the paper's chute."""
    return real_furnace(FIRST_SEED + number, own_chute=number % 6 > 0)


def true_effects(pattern: GasPattern, house: GasPattern) -> Floats:
    """Shape (matrices, EFFECTS): how each differs from the house matrix, once it has settled."""
    effects = (
        pattern.eta_co - house.eta_co,
        _DROP_A_RESISTANCE * (pattern.resistance() / house.resistance() - 1),
        pattern.top_temperature - house.top_temperature,
        100 * ((pattern.wall_flow / house.wall_flow) ** 1.5 - 1),
        100 * np.log(pattern.centre_flow / house.centre_flow),
    )
    return np.column_stack(effects)


def responses(furnace: Furnace) -> Responses:
    """Short random walks, each round from the best matrix so far, since advice goes that way."""
    bounds, random = furnace.bounds, np.random.default_rng(furnace.seed)
    tables = [bounds.chute.table_of(furnace.house_matrix)]
    effects, worth = list(true_effects(furnace.normal, furnace.normal)), [0.0]
    for _ in range(_ROUNDS):
        best = tables[int(np.argmax(worth))]
        new = [each for _ in range(_WALKS) for each in _walk(best, bounds, random)]
        pattern = gas_patterns(np.array(new), furnace.constants.shaft)
        own = true_effects(pattern, furnace.normal)
        tables, effects = tables + new, effects + list(own)
        worth += (own[:, 0] - 0.3 * own[:, 1] - 3 * unsoundness(pattern)).tolist()
    return Responses(burden_profiles(np.array(tables), bounds.chute), np.array(effects))


def _walk(table: Floats, bounds: Bounds, random: np.random.Generator) -> list[Floats]:
    limits, walked = StepLimits(angle=2 * least_tilt(bounds.chute), centre_rings=True), []
    for _ in range(_WALK):
        walked.append(table := random.choice(legal_steps(table, bounds, limits)[1:]))
    return walked
