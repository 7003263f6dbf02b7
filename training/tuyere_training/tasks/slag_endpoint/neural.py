"""The paper's other methods: a BP network, and an Elman network started by a genetic search."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, Exportable, GraphBuilder
from tuyere_training.learners.torch_training import minimise, reproducibly
from tuyere_training.tasks.slag_endpoint.dataset import FEATURES, Dataset

UNITS = 24
UPDATES, BATCH, RATE, DECAY = 1200, 128, 0.02, 0.02
POPULATION, GENERATIONS, ELITE, MUTATION = 24, 20, 2, 0.05


@dataclass(frozen=True)
class Elman:
    """The tanh units see one step's inputs, and their own state after the step before.

    With a single step there is no state, and it is a BP network.
    """

    into: Floats  # (steps, inputs, units): what each step takes from the whole row
    bias: Floats  # (steps, units)
    context: Floats  # (units, units)
    out: Floats  # (units, phases)
    out_bias: Floats
    targets: Floats

    def __call__(self, x: Floats) -> Floats:
        state = np.zeros((len(x), len(self.context)))
        for into, bias in zip(self.into, self.bias, strict=True):
            state = np.tanh(x @ into + bias + state @ self.context)
        outputs: Floats = softmax(state @ self.out + self.out_bias, axis=1) @ self.targets
        return outputs

    def to_onnx(self) -> bytes:
        graph, state = GraphBuilder(), ""
        for into, bias in zip(self.into, self.bias, strict=True):
            sums = graph.add("Gemm", INPUT, into, bias)
            if state:
                sums = graph.add("Gemm", state, self.context, sums)
            state = graph.add("Tanh", sums)
        phases = graph.add("Softmax", graph.add("Gemm", state, self.out, self.out_bias))
        graph.add("MatMul", phases, self.targets)
        return graph.finish(self.into.shape[1], self.targets.shape[1])


def bp(dataset: Dataset, seed: int) -> dict[str, Exportable]:
    with reproducibly(seed):
        learner = _Learner(dataset, dataset.x.shape[1])
        return {f"{UNITS} units": learner.descend(learner.population(1)[0])}


def ga_elman(dataset: Dataset, seed: int) -> dict[str, Exportable]:
    with reproducibly(seed):
        learner = _Learner(dataset, FEATURES)
        return {f"{UNITS} units": learner.descend(learner.evolve())}


class _Learner:
    """Holds a network's weights as one vector, which the genetic search uses as its genes."""

    def __init__(self, dataset: Dataset, width: int) -> None:
        """`width` inputs make a step."""
        self._targets = dataset.targets
        steps = dataset.x.reshape(-1, width)
        # The colour moments are strongly correlated and their differences matter, so whiten them.
        scale = steps.std(axis=0) + 1e-6
        correlation = np.cov((steps / scale).T, bias=True)
        variances, axes = np.linalg.eigh(correlation + 1e-2 * np.eye(width))
        self._mean, self._whitening = steps.mean(axis=0), axes / np.sqrt(variances) / scale[:, None]
        whitened = (steps - self._mean) @ self._whitening
        self._x = torch.tensor(whitened.reshape(len(dataset.x), -1, width), dtype=torch.float32)
        self._phase = torch.tensor(dataset.phase)
        self._weight = torch.tensor(dataset.weight / dataset.weight.mean(), dtype=torch.float32)
        phases = len(dataset.targets)
        self._shapes = [(width, UNITS), (1, UNITS), (UNITS, UNITS), (UNITS, phases), (1, phases)]

    def population(self, size: int) -> Tensor:
        parts = [torch.randn(size, a * b) / (2 * max(a, UNITS) ** 0.5) for a, b in self._shapes]
        return torch.cat(parts, dim=1)

    def _layers(self, genes: Tensor) -> list[Tensor]:
        parts = torch.split(genes, [a * b for a, b in self._shapes], dim=-1)
        return [torch.unflatten(part, -1, self._shapes[n]) for n, part in enumerate(parts)]

    def _loss(self, genes: Tensor, rows: Tensor) -> Tensor:
        """Of one network, or of each of a population."""
        into, bias, context, out, out_bias = self._layers(genes)
        first, *others = self._x[rows].unbind(1)
        state = torch.tanh(first @ into + bias)
        for step in others:
            state = torch.tanh(step @ into + bias + state @ context)
        likelihoods = (state @ out + out_bias).log_softmax(-1)
        right = likelihoods[..., torch.arange(len(rows)), self._phase[rows]]
        return -(right * self._weight[rows]).mean(-1)

    def evolve(self) -> Tensor:
        """The starting weights, by tournaments, blending and mutation, keeping the best."""
        genes, rows = self.population(POPULATION), torch.randint(len(self._x), (2 * BATCH,))
        for _ in range(GENERATIONS):
            ranked = genes[self._loss(genes, rows).argsort()]
            mothers, fathers = ranked[torch.randint(POPULATION, (2, POPULATION, 3)).amin(-1)]
            genes = torch.lerp(mothers, fathers, 2 * torch.rand_like(genes) - 0.5)
            genes += (torch.rand_like(genes) < MUTATION) * 0.1 * torch.randn_like(genes)
            genes[:ELITE] = ranked[:ELITE]
        return genes[self._loss(genes, rows).argmin()]

    def descend(self, start: Tensor) -> Elman:
        genes = start.clone().requires_grad_()
        updates = min(UPDATES, 100 + len(self._x) // 4)  # a few frames are soon overfitted

        def loss() -> Tensor:
            return self._loss(genes, torch.randint(len(self._x), (BATCH,)))

        groups = [([genes], RATE)]
        minimise(loss, groups, updates, weight_decay=DECAY, warm_up=0.3, max_gradient_norm=1.0)
        into, bias, context, out, out_bias = (
            layer.double().numpy() for layer in self._layers(genes.detach())
        )
        into, steps = self._whitening @ into, self._x.shape[1]
        spread_out = np.stack([np.kron(step[:, None], into) for step in np.eye(steps)])
        biases = np.tile(bias - self._mean @ into, (steps, 1))
        return Elman(spread_out, biases, context, out, out_bias[0], self._targets)
