"""The NARX network of Wu et al., 2017: tapped delays, ten tanh units, Levenberg-Marquardt."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from tuyere_models.core.arrays import Floats, Mask
from tuyere_training.learners.linear import huber_weights
from tuyere_training.learners.shallow import Network

HIDDEN = 10
MAX_EPOCHS = 40
PATIENCE = 6  # epochs without a better held-out error
HUBER_SLOPE = 0.5  # in standard deviations of the output
DECAY = 10.0
FIRST_DAMPING, MAX_DAMPING = 1e-3, 1e10


def fit_narx(
    x: Floats, y: Floats, held_out: Mask, random: np.random.Generator, robust: bool = False
) -> Network:
    """From x of shape (rows, inputs) to y of shape (rows,).

    The paper fits least squares to values that are scaled to −1…1. The `robust` fit has z-scores,
    weight decay and a Huber loss, so that the casts of an upset count less.
    """
    both = np.column_stack([x, y])
    known = both[~held_out]
    width = known.std(axis=0) if robust else np.ptp(known, axis=0) / 2
    middle = known.mean(axis=0) if robust else known.min(axis=0) + width
    decay, slope = (DECAY, HUBER_SLOPE) if robust else (0.0, np.inf)
    width = np.where(width > 1e-9 * np.abs(middle), width, 1.0)
    scaled = (both - middle) / width
    inputs = np.column_stack([scaled[:, :-1], np.ones(len(x))])
    first, second = _levenberg_marquardt(inputs, scaled[:, -1], held_out, decay, slope, random)
    out, bias = second[:-1, None] * width[-1], second[-1:] * width[-1] + middle[-1]
    network = Network(first[:-1], first[-1], out, np.zeros((x.shape[1], 1)), bias)
    return network.with_scaling(middle[:-1], width[:-1])


def _levenberg_marquardt(
    x: Floats, y: Floats, held_out: Mask, decay: float, slope: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The two layers, each with its bias last, that did best on the held-out rows.

    It minimises the errors' squares, which grow only linearly beyond `slope`, plus `decay` times
    the squared weights.
    """
    inputs = x.shape[1]
    fitted_x, fitted_y = x[~held_out], y[~held_out]

    def layers(weights: Floats) -> tuple[Floats, Floats]:
        return weights[: -HIDDEN - 1].reshape(inputs, HIDDEN), weights[-HIDDEN - 1 :]

    def errors(weights: Floats, rows: Floats, targets: Floats) -> Floats:
        first, second = layers(weights)
        output: Floats = np.tanh(rows @ first) @ second[:-1] + second[-1]
        return targets - output

    def loss(misses: Floats) -> float:
        near = np.minimum(np.abs(misses), slope)
        return float(near @ (2 * np.abs(misses) - near))

    def cost(weights: Floats) -> float:
        return loss(errors(weights, fitted_x, fitted_y)) + float(penalty @ weights**2)

    weights = np.append(
        random.normal(0, 0.5 / np.sqrt(inputs), inputs * HIDDEN), random.normal(0, 0.3, HIDDEN + 1)
    )
    penalty = np.append(np.full(len(weights) - 1, decay), 0.0)  # the output's bias is free
    best, best_error, waited, damping = weights, np.inf, 0, FIRST_DAMPING
    for _ in range(MAX_EPOCHS):
        first, second = layers(weights)
        units = np.tanh(fitted_x @ first)
        slopes = (1 - units**2) * second[:-1]
        through_first = (fitted_x[:, :, None] * slopes[:, None, :]).reshape(len(units), -1)
        jacobian = np.column_stack([through_first, units, np.ones(len(units))])
        misses = errors(weights, fitted_x, fitted_y)
        row_weights = np.sqrt(huber_weights(misses, slope))
        jacobian *= row_weights[:, None]
        curvature = jacobian.T @ jacobian
        descent = jacobian.T @ (row_weights * misses) - penalty * weights
        before = cost(weights)
        while damping < MAX_DAMPING:
            try:
                factor = cho_factor(curvature + np.diag(penalty + damping), check_finite=False)
                trial = weights + cho_solve(factor, descent, check_finite=False)
                if cost(trial) < before:
                    weights, damping = trial, damping / 10
                    break
            except LinAlgError:
                pass
            damping *= 10
        error = loss(errors(weights, x[held_out], y[held_out]))
        waited += 1
        if error < best_error:
            best, best_error, waited = weights, error, 0
        if waited == PATIENCE or before - cost(weights) < 1e-3 * before:
            break
    return layers(best)
