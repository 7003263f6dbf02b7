"""The weights that were learned on simulated furnaces, and are shipped with Tuyere."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.perceptron import Perceptron

WEIGHTS = Path(str(resources.files("tuyere_training.tasks.charging") / "weights"))
_ACTOR = "actor.mu."


def pretrained(name: str) -> dict[str, Floats]:
    """Of `prior`, `td3` or `ddpg`."""
    with np.load(WEIGHTS / f"{name}.npz") as weights:
        return dict(weights)


def prior_network() -> Perceptron:
    return Perceptron.of_arrays(pretrained("prior"))


def actor_of(weights: Mapping[str, Floats]) -> Perceptron:
    own = {name.removeprefix(_ACTOR): each for name, each in weights.items()}
    return Perceptron.of_arrays(own, bounded=True)
