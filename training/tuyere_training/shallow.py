"""A network of one tanh layer beside a linear path: the form of NARX, ELM and ridge alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from onnx import helper
from scipy.linalg import block_diag

from tuyere_models.arrays import Floats
from tuyere_training.export import graph_of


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

    def with_idle_inputs(self, count: int) -> "Network":
        """The same network, with more inputs at the end that it takes no notice of."""
        more = ((0, count), (0, 0))
        return replace(self, hidden=np.pad(self.hidden, more), direct=np.pad(self.direct, more))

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


def averaged(networks: Sequence[Network]) -> Network:
    whole = side_by_side(networks)
    mean = np.tile(np.eye(len(networks[0].bias)), (len(networks), 1)) / len(networks)
    return Network(
        whole.hidden, whole.hidden_bias, whole.out @ mean, whole.direct @ mean, whole.bias @ mean
    )
