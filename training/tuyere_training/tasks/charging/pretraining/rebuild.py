"""Rebuilds the shipped weights from seeds. It takes about a quarter of an hour."""

from functools import partial

import numpy as np

from tuyere_training.tasks.charging.agent import learn
from tuyere_training.tasks.charging.environment import ChargingEnv
from tuyere_training.tasks.charging.pretrained import WEIGHTS, prior_network
from tuyere_training.tasks.charging.pretraining.episodes import simulated_episode
from tuyere_training.tasks.charging.pretraining.prior import learn_prior
from tuyere_training.tasks.charging.pretraining.responses import pretraining_furnace, responses

FURNACES, ACTORS_FURNACES, DECISIONS = 4000, 400, 40_000


def rebuild_prior() -> None:
    each = [responses(pretraining_furnace(number)) for number in range(FURNACES)]
    profiles, effects = map(np.array, zip(*each, strict=True))
    np.savez_compressed(WEIGHTS / "prior.npz", allow_pickle=False, **learn_prior(profiles, effects))


def rebuild_actor(method: str) -> None:
    """On other furnaces than the prior's, so that the actor meets the prior's true errors."""
    furnaces = [pretraining_furnace(FURNACES + number) for number in range(ACTORS_FURNACES)]
    environment = ChargingEnv(partial(simulated_episode, furnaces, prior_network()))
    weights = learn(method, environment, DECISIONS, 0, lambda *_: None)
    np.savez_compressed(WEIGHTS / f"{method}.npz", allow_pickle=False, **weights)
