"""Running a torch module on NumPy arrays, and exporting it to ONNX."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray

from tuyere_training.learners.export import serialised

# The lowest that torch's exporter writes without converting.
_OPSET = 18


@dataclass(frozen=True)
class TorchModel:
    module: torch.nn.Module
    shapes: Mapping[str, tuple[int, ...]]  # of one row, by the name of the input

    @torch.no_grad()
    def __call__(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = self.module(*map(torch.from_numpy, inputs)).numpy()
        return output

    def to_onnx(self) -> bytes:
        """A float32 graph for any number of rows."""
        # From an example of one row, the exporter would conclude that there is always one.
        examples = tuple(torch.zeros(3, *shape) for shape in self.shapes.values())
        # The exporter warns about optional libraries, and about its own internals.
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                self.module.eval(),
                examples,
                input_names=list(self.shapes),
                output_names=["output"],
                dynamic_shapes=[{0: torch.export.Dim("rows")}] * len(examples),
                opset_version=_OPSET,
                external_data=False,
                verbose=False,
            )
        assert program is not None
        model = program.model_proto
        # Each node's stack trace would put the training machine's paths into the bundle.
        for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input):
            del part.metadata_props[:]
        return serialised(model)
