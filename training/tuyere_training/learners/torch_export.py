"""From a torch module to an ONNX graph, and to a function that answers as that graph should."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from tuyere_models.runtime.task import Graph
from tuyere_training.learners.export import serialised

# The lowest that torch's exporter writes without converting.
_OPSET = 18


def as_graph(module: torch.nn.Module) -> Graph:
    @torch.no_grad()
    def run(*inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = module(*map(torch.from_numpy, inputs)).numpy()
        return output

    return run


def exported(module: torch.nn.Module, shapes: Mapping[str, tuple[int, ...]]) -> bytes:
    """A float32 graph for any number of rows. `shapes` holds one row's shape, by input name."""
    # An example of one row would be taken to mean that there is always one.
    examples = tuple(torch.zeros(3, *shape) for shape in shapes.values())
    rows = torch.export.Dim("rows")
    # The exporter reports on libraries that it could have used, and on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            examples,
            input_names=list(shapes),
            output_names=["output"],
            dynamic_shapes=[{0: rows} for _ in shapes],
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
