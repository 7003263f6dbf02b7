"""A network of one tanh layer beside a linear path: the form of NARX, ELM and ridge alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from onnx import helper
from scipy.linalg import block_diag

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import graph_of

_REWEIGHTINGS = 6


@dataclass(frozen=True)
class Network:
    """output = tanh(x @ hidden + hidden_bias) @ out + x @ direct + bias, in plant units.

    Scaling, averaging and persistence are all linear, so each is a network of this form too.
    """

    hidden: Floats  # (inputs, units)
    hidden_bias: Floats  # (units,)
    out: Floats  # (units, outputs)
    direct: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)

    def __call__(self, x: Floats) -> Floats:
        output: Floats = np.tanh(x @ self.hidden + self.hidden_bias) @ self.out
        return output + x @ self.direct + self.bias

    @classmethod
    def linear(cls, direct: Floats) -> "Network":
        inputs, outputs = direct.shape
        return cls(
            np.zeros((inputs, 1)), np.zeros(1), np.zeros((1, outputs)), direct, np.zeros(outputs)
        )

    def after(self, projection: Floats) -> "Network":
        """The network that gives for x what this one gives for x @ projection."""
        return replace(self, hidden=projection @ self.hidden, direct=projection @ self.direct)

    def to_onnx(self) -> bytes:
        nodes = [
            helper.make_node("Gemm", ["input", "hidden", "hidden_bias"], ["sums"]),
            helper.make_node("Tanh", ["sums"], ["units"]),
            helper.make_node("Gemm", ["input", "direct", "bias"], ["linear"]),
            helper.make_node("Gemm", ["units", "out", "linear"], ["output"]),
        ]
        return graph_of(nodes, vars(self), *self.direct.shape)


def side_by_side(networks: Sequence[Network]) -> Network:
    """One network with each of these networks' outputs."""
    return Network(
        np.hstack([each.hidden for each in networks]),
        np.concatenate([each.hidden_bias for each in networks]),
        block_diag(*[each.out for each in networks]),
        np.hstack([each.direct for each in networks]),
        np.concatenate([each.bias for each in networks]),
    )


def averaged(networks: Sequence[Network], weights: Sequence[float] | None = None) -> Network:
    whole = side_by_side(networks)
    shares = np.full(len(networks), 1 / len(networks)) if weights is None else np.array(weights)
    mean = np.kron(shares[:, None], np.eye(len(networks[0].bias)))
    return Network(
        whole.hidden, whole.hidden_bias, whole.out @ mean, whole.direct @ mean, whole.bias @ mean
    )


def robust_ridge(x: Floats, y: Floats, penalty: Floats | float, slope: float) -> Network:
    """From x of shape (rows, inputs) to y of shape (rows,), with a Huber loss.

    Errors count by their square up to `slope`, and by their size beyond. `penalty` is on the
    squared weights of the standardised inputs, and may be one for each.
    """
    middle, width = x.mean(axis=0), x.std(axis=0)
    width = np.where(width > 1e-9 * np.abs(middle) + 1e-12, width, np.inf)
    scaled = np.column_stack([(x - middle) / width, np.ones(len(x))])
    shrinking = np.diag(np.append(np.broadcast_to(penalty, len(middle)), 0.0))
    trust = np.ones(len(y))
    for _ in range(_REWEIGHTINGS):
        weighted = scaled * np.sqrt(trust)[:, None]
        solution = np.linalg.solve(weighted.T @ weighted + shrinking, scaled.T @ (trust * y))
        trust = 1 / np.maximum(np.abs(y - scaled @ solution) / slope, 1)
    direct = (solution[:-1] / width)[:, None]
    return replace(Network.linear(direct), bias=solution[-1:] - middle @ direct)
