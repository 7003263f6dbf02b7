"""TD3 and DDPG from Stable-Baselines3, and an actor that keeps to the matrix bounds."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from stable_baselines3 import DDPG, TD3
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise
from torch import Tensor, nn

from tuyere_models.tasks.charging.policy import ENTRIES, OBSERVED
from tuyere_training.learners.torch_export import TorchModel
from tuyere_training.learners.torch_training import reproducibly
from tuyere_training.tasks.charging.environment import DISCOUNT, LEVERS, ChargingEnv

SHAPES = {"observation": (OBSERVED,), "present": (ENTRIES,)}
RATE, POLICY_NOISE = 0.001, 0.2  # the paper's
TAU = 0.01  # the paper's 0.001 suits its 10,000 episodes
EXPLORATION = 0.5
LAYERS = [64, 64]
BATCH = 128


class BoundedActor(nn.Module):
    """From what is observed and the present matrix to the policy's target matrix."""

    def __init__(self, network: nn.Module, environment: ChargingEnv) -> None:
        super().__init__()
        self.network = network
        self.lower, self.upper, self.levers = (
            nn.Buffer(torch.tensor(each, dtype=torch.float32))
            for each in (environment.lower, environment.upper, LEVERS)
        )

    def forward(self, observation: Tensor, present: Tensor) -> Tensor:
        entries = (present - self.lower) / (self.upper - self.lower).clamp(min=1) - 0.5
        action = self.network(torch.cat([observation, entries], dim=1))
        return torch.clamp(present + action @ self.levers, self.lower, self.upper)


def learn(
    method: str,
    environment: ChargingEnv,
    decisions: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> TorchModel:
    noise = NormalActionNoise(np.zeros(len(LEVERS)), np.full(len(LEVERS), EXPLORATION))

    def stepped(*_: object) -> bool:
        progress(agent.num_timesteps, decisions)
        return True

    with reproducibly(seed):
        algorithm = partial(TD3, target_policy_noise=POLICY_NOISE) if method == "td3" else DDPG
        agent: TD3 = algorithm(
            "MlpPolicy",
            environment,
            learning_rate=RATE,
            gamma=DISCOUNT,
            tau=TAU,
            batch_size=BATCH,
            buffer_size=decisions,
            learning_starts=decisions // 5,
            train_freq=2,
            action_noise=noise,
            policy_kwargs={"net_arch": LAYERS},
            seed=seed,
            device="cpu",
        )
        agent.set_logger(Logger(None, []))  # the default logger would leave a folder behind
        agent.learn(decisions, stepped)
    return TorchModel(BoundedActor(agent.actor.mu, environment).eval(), SHAPES)
