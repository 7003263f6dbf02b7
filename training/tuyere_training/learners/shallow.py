"""A network of one tanh layer beside a linear path. NARX, ELM and ridge all have this form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, GraphBuilder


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
    def linear(cls, direct: Floats, bias: Floats | float = 0.0) -> "Network":
        inputs, outputs = direct.shape
        biases = np.full(outputs, bias)
        return cls(np.zeros((inputs, 1)), np.zeros(1), np.zeros((1, outputs)), direct, biases)

    def with_scaling(self, middle: Floats, width: Floats) -> "Network":
        """The network that gives for x what this one gives for (x − middle) / width."""
        hidden, direct = self.hidden / width[:, None], self.direct / width[:, None]
        hidden_bias, bias = self.hidden_bias - middle @ hidden, self.bias - middle @ direct
        return Network(hidden, hidden_bias, self.out, direct, bias)

    def with_projection(self, projection: Floats) -> "Network":
        """The network that gives for x what this one gives for x @ projection."""
        return replace(self, hidden=projection @ self.hidden, direct=projection @ self.direct)

    def to_onnx(self) -> bytes:
        graph = GraphBuilder()
        units = graph.add("Tanh", graph.add("Gemm", INPUT, self.hidden, self.hidden_bias))
        graph.add("Gemm", units, self.out, graph.add("Gemm", INPUT, self.direct, self.bias))
        return graph.finish(*self.direct.shape)


def side_by_side(networks: Sequence[Network]) -> Network:
    """One network that has the outputs of all these."""
    return Network(
        np.hstack([each.hidden for each in networks]),
        np.concatenate([each.hidden_bias for each in networks]),
        block_diag(*[each.out for each in networks]),
        np.hstack([each.direct for each in networks]),
        np.concatenate([each.bias for each in networks]),
    )


def averaged(networks: Sequence[Network], weights: Sequence[float] | None = None) -> Network:
    """One network that gives the weighted mean of these networks' outputs."""
    whole = side_by_side(networks)
    shares = np.full(len(networks), 1 / len(networks)) if weights is None else np.array(weights)
    mean = np.kron(shares[:, None], np.eye(len(networks[0].bias)))
    return Network(
        whole.hidden, whole.hidden_bias, whole.out @ mean, whole.direct @ mean, whole.bias @ mean
    )
