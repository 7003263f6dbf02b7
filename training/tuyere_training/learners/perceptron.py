"""A trained multilayer perceptron as plain arrays, which runs and is exported without torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Self

import numpy as np
from scipy.special import expit

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, GraphBuilder


@dataclass(frozen=True)
class Perceptron:
    """It has a SiLU between layers."""

    layers: list[tuple[Floats, Floats]]  # the weights, of shape (inputs, outputs), and the bias
    bounded: bool = False  # whether the output passes through tanh

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Floats], bounded: bool = False) -> Self:
        """From the state of a torch Sequential, in which every second module is linear."""
        numbers = takewhile(lambda n: f"{n}.bias" in arrays, count(0, 2))
        pairs = ((arrays[f"{n}.weight"].T, arrays[f"{n}.bias"]) for n in numbers)
        return cls(
            [(weights.astype(float), bias.astype(float)) for weights, bias in pairs], bounded
        )

    def __call__(self, x: Floats) -> Floats:
        for depth, (weights, bias) in enumerate(self.layers):
            x = (x * expit(x) if depth else x) @ weights + bias
        return np.tanh(x) if self.bounded else x

    def to_onnx(self) -> bytes:
        graph, x = GraphBuilder(), INPUT
        for depth, layer in enumerate(self.layers):
            x = graph.add(
                "Gemm", graph.add("Mul", x, graph.add("Sigmoid", x)) if depth else x, *layer
            )
        if self.bounded:
            graph.add("Tanh", x)
        return graph.finish(len(self.layers[0][0]), len(self.layers[-1][1]))
