"""The two networks: the papers' back-propagation regressor, and their auto-encoder."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, GraphBuilder

BP_HIDDEN = (14, 230)  # between however many inputs there are and one output
BP_L2 = 0.17
_BATCH = 128
_MAX_EPOCHS, _MAX_STEPS = 80, 2000
_RATE = 0.005


@dataclass(frozen=True)
class Layers:
    """Dense layers with a ReLU between each two."""

    weights: list[Floats]
    biases: list[Floats]

    def __call__(self, x: Floats) -> Floats:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (np.maximum(x, 0) if layer else x) @ weight + bias
        return x

    def to_onnx(self) -> bytes:
        graph, x = GraphBuilder(), INPUT
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = graph.add("Gemm", graph.add("Relu", x) if layer else x, weight, bias)
        return graph.finish(len(self.weights[0]), len(self.biases[-1]))


def fit_bp(table: Floats, target: Floats, seed: int) -> Layers:
    """Fitted on z-scores. The target's are clipped at 4, since the loss is the squared error."""
    middle, width = float(np.median(target)), float(target.std()) or 1.0
    fitted = _adam(table, ((target - middle) / width).clip(-4, 4), BP_HIDDEN, BP_L2, seed)
    fitted.weights[-1] *= width
    fitted.biases[-1] = fitted.biases[-1] * width + middle
    return fitted


def fit_auto_encoder(table: Floats, seed: int) -> Layers:
    columns = table.shape[1]
    outer = max(2 * columns, 16)
    return _adam(table, table, (outer, max(columns // 2, 2), outer), 1e-3, seed)


def _adam(x: Floats, y: Floats, hidden: Sequence[int], l2: float, seed: int) -> Layers:
    """A fixed number of epochs, and then a quarter as many at a fifth of the rate, to settle."""
    batch = min(_BATCH, math.ceil(len(x) / 4))
    epochs = min(_MAX_EPOCHS, math.ceil(_MAX_STEPS * batch / len(x)))
    network = MLPRegressor(
        hidden_layer_sizes=hidden,
        alpha=l2,
        batch_size=batch,
        n_iter_no_change=2 * _MAX_EPOCHS,
        warm_start=True,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, rounds in ((_RATE, epochs), (_RATE / 5, math.ceil(epochs / 4))):
            network.set_params(learning_rate_init=rate, max_iter=rounds)
            network.fit(x.astype(np.float32), y.astype(np.float32))
    return Layers(
        [each.astype(float) for each in network.coefs_],
        [each.astype(float) for each in network.intercepts_],
    )
