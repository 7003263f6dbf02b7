"""Tuning a pretrained actor on one plant: its chute, its limits and what is known of it."""

from collections.abc import Callable

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.belief import CENTRE, MEMBERS
from tuyere_models.tasks.charging.objective import worth
from tuyere_models.tasks.charging.policy import LearningPolicy
from tuyere_training.learners.perceptron import Perceptron
from tuyere_training.tasks.charging.agent import learn
from tuyere_training.tasks.charging.environment import ChargingEnv, Episode
from tuyere_training.tasks.charging.grade_prices import GradePrices
from tuyere_training.tasks.charging.pretrained import actor_of, pretrained

DECISIONS = 1200


def tuned_actor(
    method: str,
    draw: Callable[[np.random.Generator], Episode],
    seed: int,
    progress: Callable[[int, int], None],
) -> Perceptron:
    return actor_of(learn(method, ChargingEnv(draw), DECISIONS, seed, progress, pretrained(method)))


def plant_episode(
    policy: LearningPolicy,
    tables: Floats,
    offsets: Floats,
    grades: GradePrices,
    random: np.random.Generator,
) -> Episode:
    """It starts from one of the `tables`, in one of the futures, which has those `offsets`.

    The furnace is one member of the belief. The policy does not know which.
    """
    member, future = random.integers(MEMBERS), int(random.integers(len(offsets)))
    start = random.choice(tables)
    first = policy.settled(start[None])[0]

    def truth(table: Floats) -> tuple[Floats, float]:
        effects = policy.belief.drawn(policy.prior.terms(table[None]))
        levels = effects[0, member, :CENTRE]
        centre = policy.centre_flows(effects, offsets[future])[0, member]
        own = float(worth(levels + offsets[future], centre, policy.top))
        return levels, own - grades.price(future, levels - first)

    return Episode(policy, start, offsets[future], truth)
