"""TD3 and DDPG from Stable-Baselines3."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from stable_baselines3 import DDPG, TD3
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.policy import ACTIONS
from tuyere_training.learners.torch_training import reproducibly
from tuyere_training.tasks.charging.environment import DISCOUNT, ChargingEnv

RATE, POLICY_NOISE = 0.001, 0.2  # the paper's
TUNING_RATE = 0.0001  # so that a plant's few decisions do not undo what the many taught
TAU = 0.01  # the paper's 0.001 suits its 10,000 episodes
EXPLORATION = 0.5
LAYERS = [48, 48]
BATCH = 256


def learn(
    method: str,
    environment: ChargingEnv,
    decisions: int,
    seed: int,
    progress: Callable[[int, int], None],
    start: Mapping[str, Floats] | None = None,
) -> dict[str, Floats]:
    """The weights of the actor and the critics: learned anew, or tuned from those of `start`."""

    def stepped(*_: object) -> bool:
        progress(agent.num_timesteps, decisions)
        return True

    with reproducibly(seed):
        algorithm = partial(TD3, target_policy_noise=POLICY_NOISE) if method == "td3" else DDPG
        agent: TD3 = algorithm(
            "MlpPolicy",
            environment,
            learning_rate=TUNING_RATE if start else RATE,
            gamma=DISCOUNT,
            tau=TAU,
            batch_size=BATCH,
            buffer_size=decisions,
            learning_starts=decisions // 4,
            train_freq=4,
            action_noise=NormalActionNoise(np.zeros(ACTIONS), np.full(ACTIONS, EXPLORATION)),
            policy_kwargs={"net_arch": LAYERS, "activation_fn": torch.nn.SiLU},
            seed=seed,
            device="cpu",
        )
        state = agent.policy.state_dict()
        if start:
            given = {name: torch.tensor(start[name.replace("_target", "")]) for name in state}
            agent.policy.load_state_dict(given)
        agent.set_logger(Logger(None, []))  # the default logger would leave a folder behind
        agent.learn(decisions, stepped)
    return {name: each.numpy() for name, each in state.items() if "_target" not in name}
