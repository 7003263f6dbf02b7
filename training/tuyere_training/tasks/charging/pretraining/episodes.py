"""Episodes on simulated furnaces, each after a short history of its operator's changes."""

from collections.abc import Sequence

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.blast_furnace import StepLimits, least_tilt
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.belief import CENTRE, Belief
from tuyere_models.tasks.charging.burden_profile import burden_profiles
from tuyere_models.tasks.charging.levels import WALL
from tuyere_models.tasks.charging.objective import TopHeat, worth
from tuyere_models.tasks.charging.policy import LearningPolicy
from tuyere_models.tasks.charging.prior import Prior
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.blast_furnace.gas import Materials, gas_pattern, gas_patterns
from tuyere_training.simulators.blast_furnace.trials import small_change
from tuyere_training.tasks.charging.environment import Episode, measurement
from tuyere_training.tasks.charging.pretraining.responses import true_effects

_NOISE = np.array([0.45, 2.2, 9.0, 2.5])  # by level, the usual sd of a change's measured effect
_MAX_TRIALS = 12  # each is a change, and another back to the house matrix


def simulated_episode(
    furnaces: Sequence[Furnace], network: Graph, random: np.random.Generator
) -> Episode:
    furnace = furnaces[int(random.integers(len(furnaces)))]
    bounds, chute, shaft = furnace.bounds, furnace.bounds.chute, furnace.constants.shaft
    house, trials = furnace.house_matrix, range(random.integers(1, _MAX_TRIALS + 1))
    matrices = [house, *(small_change(house, bounds, random) for _ in trials)]
    tables = np.array([chute.table_of(each) for each in matrices])
    prior = Prior(network, burden_profiles(tables[0], chute), chute)

    has_wall_heat = random.random() < 0.8
    precisions = (_NOISE * random.lognormal(0, 0.3, len(_NOISE))) ** -2
    precisions[WALL] *= has_wall_heat
    effects = true_effects(gas_patterns(tables, shaft), furnace.normal)[1:, :CENTRE]
    tried = list(zip(prior.terms(tables[1:]), effects, strict=True)) * 2
    belief = Belief.prior().after([measurement(*each, precisions, random) for each in tried])
    top = TopHeat(usual_top=furnace.normal.top_temperature, top_scatter=random.uniform(12, 30))
    limits = StepLimits(angle=least_tilt(chute), centre_rings=random.random() < 0.3)
    materials = Materials(rolling=random.normal(0, 0.12), segregation=random.normal(0, 0.15))

    def truth(table: Floats) -> tuple[Floats, float]:
        pattern = gas_pattern(chute.matrix_of(table), shaft, materials)
        levels = true_effects(pattern, furnace.normal)[0, :CENTRE]
        return levels, float(worth(levels, pattern.centre_flow, top))

    offsets = truth(tables[0])[0] * (0.3, 0.2, 0.3, has_wall_heat)  # as much as a plant can tell
    policy = LearningPolicy(prior, belief, top, precisions, bounds, limits)
    return Episode(policy, random.choice(tables), offsets, truth)
