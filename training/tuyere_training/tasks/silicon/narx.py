"""The NARX network of Wu et al., 2017: tapped delays, ten tanh units, Levenberg-Marquardt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import helper
from scipy.linalg import LinAlgError, block_diag, cho_factor, cho_solve

from tuyere_models.arrays import Floats, Mask
from tuyere_training.export import graph_of

HIDDEN = 10
MOST_EPOCHS = 40
PATIENCE = 6  # epochs without a better held-out error
FIRST_DAMPING, MOST_DAMPING = 1e-3, 1e10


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


def fit_narx(
    x: Floats, y: Floats, held_out: Mask, view: Floats, decay: float, random: np.random.Generator
) -> Network:
    """A network from x, shape (rows, inputs), to y, shape (rows,).

    It sees `x @ view`, scaled like y to −1…1 by the least and greatest of the fitted rows.
    """
    seen = x @ view
    x_scale, x_shift = _min_max(seen[~held_out])
    y_scale, y_shift = _min_max(y[~held_out, None])
    scaled = np.column_stack([seen * x_scale + x_shift, np.ones(len(x))])
    first, second = _levenberg_marquardt(scaled, y * y_scale + y_shift, held_out, decay, random)
    return Network(
        hidden=view @ (x_scale[:, None] * first[:-1]),
        hidden_bias=x_shift @ first[:-1] + first[-1],
        out=second[:-1, None] / y_scale,
        direct=np.zeros((x.shape[1], 1)),
        bias=(second[-1] - y_shift) / y_scale,
    )


def _min_max(columns: Floats) -> tuple[Floats, Floats]:
    least, width = columns.min(axis=0), np.ptp(columns, axis=0)
    scale = np.divide(2, width, out=np.ones_like(width), where=width > 1e-9)
    return scale, -(least + width / 2) * scale


def _levenberg_marquardt(
    x: Floats, y: Floats, held_out: Mask, decay: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The two layers, each with its bias last, that did best on the held-out rows.

    It minimises the squared errors plus `decay` times the squared weights.
    """
    inputs = x.shape[1]
    fitted_x, fitted_y = x[~held_out], y[~held_out]

    def layers(weights: Floats) -> tuple[Floats, Floats]:
        return weights[: -HIDDEN - 1].reshape(inputs, HIDDEN), weights[-HIDDEN - 1 :]

    def errors(weights: Floats, rows: Floats, targets: Floats) -> Floats:
        first, second = layers(weights)
        output: Floats = np.tanh(rows @ first) @ second[:-1] + second[-1]
        return targets - output

    def cost(weights: Floats) -> float:
        return float((errors(weights, fitted_x, fitted_y) ** 2).sum() + penalty @ weights**2)

    weights = np.append(
        random.normal(0, 0.5 / np.sqrt(inputs), inputs * HIDDEN), random.normal(0, 0.3, HIDDEN + 1)
    )
    penalty = np.append(np.full(len(weights) - 1, decay), 0.0)  # the output's bias is free
    best, least, waited, damping = weights, np.inf, 0, FIRST_DAMPING
    for _ in range(MOST_EPOCHS):
        first, second = layers(weights)
        units = np.tanh(fitted_x @ first)
        slopes = (1 - units**2) * second[:-1]
        through_first = (fitted_x[:, :, None] * slopes[:, None, :]).reshape(len(units), -1)
        jacobian = np.column_stack([through_first, units, np.ones(len(units))])
        curvature = jacobian.T @ jacobian
        descent = jacobian.T @ errors(weights, fitted_x, fitted_y) - penalty * weights
        before = cost(weights)
        while damping < MOST_DAMPING:
            try:
                factor = cho_factor(curvature + np.diag(penalty + damping), check_finite=False)
                trial = weights + cho_solve(factor, descent, check_finite=False)
                if cost(trial) < before:
                    weights, damping = trial, damping / 10
                    break
            except LinAlgError:
                pass
            damping *= 10
        error = float(np.mean(errors(weights, x[held_out], y[held_out]) ** 2))
        best, least, waited = (weights, error, 0) if error < least else (best, least, waited + 1)
        if waited == PATIENCE or before - cost(weights) < 1e-4 * before:
            break
    return layers(best)
