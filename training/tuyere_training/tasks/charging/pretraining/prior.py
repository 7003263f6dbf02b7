"""The network that gives a matrix's terms, and its training on simulated furnaces' responses."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.belief import EFFECTS, TERMS
from tuyere_models.tasks.charging.burden_profile import PROFILE
from tuyere_training.learners.torch_training import minimise, reproducibly

HIDDEN, STEPS, BATCH = 96, 30_000, 16
_NEAR = 10  # any of a furnace's first matrices may be its usual one, since plants' drift about


def learn_prior(profiles: Floats, effects: Floats) -> dict[str, Floats]:
    """The weights of a Perceptron, and the `lowest` and `highest` usual profile that it has seen.

    Both arrays have the shape (furnaces, matrices, ...). It maximises the likelihood of each
    furnace's effects, with that furnace's weights integrated out.
    """
    scales = effects.std(axis=(0, 1))
    x, y, scaling, shift = (
        torch.tensor(each, dtype=torch.float32)
        for each in (profiles, effects / scales, *_input_scaling(profiles))
    )
    with reproducibly(0):
        sizes = pairwise([2 * PROFILE, HIDDEN, HIDDEN, HIDDEN, EFFECTS * TERMS])
        modules = [module for pair in sizes for module in (nn.Linear(*pair), nn.SiLU())]
        network = nn.Sequential(*modules[:-1])
        log_noise = nn.Parameter(torch.full((EFFECTS,), -2.0))

        def batch_loss() -> Tensor:
            rows = torch.randint(len(x), (BATCH,))
            usual = x[rows, torch.randint(_NEAR, (BATCH,)) * (torch.rand(BATCH) < 0.5)]
            pairs = torch.cat([usual[:, None].expand_as(x[rows]), x[rows]], dim=-1)
            terms = network(pairs @ scaling + shift).unflatten(-1, (EFFECTS, TERMS))
            return _surprise(terms, y[rows], log_noise)

        groups = [(network.parameters(), 4e-3), ([log_noise], 1e-2)]
        minimise(
            batch_loss,
            groups,
            STEPS,
            weight_decay=0.05,
            warm_up=0.05,
            fused=True,
            max_gradient_norm=1,
        )
    # The scaling of the inputs and outputs becomes part of the first and last layers.
    state, last = network.state_dict(), len(network) - 1
    state["0.bias"] += state["0.weight"] @ shift
    state["0.weight"] = state["0.weight"] @ scaling.T
    arrays = {name: each.numpy() for name, each in state.items()}
    arrays[f"{last}.weight"] *= scales.repeat(TERMS)[:, None]
    arrays[f"{last}.bias"] *= scales.repeat(TERMS)
    usual = profiles[:, :_NEAR]
    return arrays | {"lowest": usual.min(axis=(0, 1)), "highest": usual.max(axis=(0, 1))}


def _input_scaling(profiles: Floats) -> tuple[Floats, Floats]:
    """From the usual profile and a matrix's own, to the former and the move from it, scaled."""
    house = profiles[:, 0]
    usual = np.diag(0.5 / (house.std(axis=0) + 0.03))
    move = np.diag(1 / ((profiles - house[:, None]).std(axis=(0, 1)) + 0.01))
    shift = np.append(-house.mean(axis=0) @ usual, np.zeros(PROFILE))
    return np.block([[usual, -move], [0 * move, move]]), shift


def _surprise(terms: Tensor, effects: Tensor, log_noise: Tensor) -> Tensor:
    """The negative log likelihood for each value. Only differences between matrices count."""
    terms, effects = (each - each.mean(dim=1, keepdim=True) for each in (terms, effects))
    misses = ((effects - terms[..., 0]) / log_noise.exp()).flatten(1)
    ways = (terms[..., 1:] / log_noise.exp()[:, None]).flatten(1, 2)
    root = torch.linalg.cholesky(torch.eye(TERMS - 1) + ways.mT @ ways)
    explained = torch.linalg.solve_triangular(root, ways.mT @ misses[..., None], upper=False)
    left = misses.square().sum(dim=1) - explained.square().sum(dim=(1, 2))
    volume = root.diagonal(dim1=1, dim2=2).log().sum(dim=1)
    surprise: Tensor = (left / 2 + volume).mean() / misses.shape[1] + log_noise.mean()
    return surprise
