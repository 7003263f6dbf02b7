"""Writing ONNX graphs that every supported version of ONNX Runtime can load."""

from typing import Any, Protocol

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from tuyere_models.runtime.task import Graph

# onnx's own defaults are newer than ONNX Runtime supports, and onnxmltools stops at opset 15.
OPSET = 15
IR_VERSION = 8
INPUT = "input"


class Exportable(Protocol):
    """A fitted model. Calling it gives the outputs that its ONNX graph has to give."""

    @property
    def __call__(self) -> Graph: ...

    def to_onnx(self) -> bytes: ...


class GraphBuilder:
    """Builds a float64 graph with one input, named INPUT, and one output."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds a node and returns the name of its result. An input is such a name, or weights."""
        names = [each if isinstance(each, str) else self._stored(each) for each in inputs]
        result = f"{operator.lower()}{len(self._nodes)}"
        # TopK gives the values and then their positions. Only the positions are of use here.
        outputs = [f"{result}_values", result] if operator == "TopK" else [result]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return result

    def add_nearest(self, x: str, points: NDArray[Any]) -> str:
        """Adds the squared distance from each row of `x` to the nearest of the points."""
        # |x − p|² = |p|² − 2 x·p + |x|², and the last term is the same for all points.
        apart = self.add("Gemm", x, -2 * points.T, (points**2).sum(axis=1))
        nearest = self.add("ReduceMin", apart, axes=[1])
        return self.add("Add", nearest, self.add("ReduceSumSquare", x, axes=[1]))

    def finish(self, inputs: int, outputs: int) -> bytes:
        """The graph from shape (rows, inputs) to the last node's result, shape (rows, outputs)."""
        self._nodes[-1].output[0] = "output"
        source, result = (
            helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["rows", columns])
            for name, columns in ((INPUT, inputs), ("output", outputs))
        )
        graph = helper.make_graph(self._nodes, "tuyere", [source], [result], self._weights)
        return serialised(helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)]))

    def _stored(self, weights: NDArray[Any]) -> str:
        name = f"weights{len(self._weights)}"
        array = weights.astype(np.float64) if weights.dtype.kind == "f" else weights
        self._weights.append(numpy_helper.from_array(array, name))
        return name


def serialised(model: onnx.ModelProto) -> bytes:
    model.ir_version = IR_VERSION
    model.graph.name = "tuyere"  # some converters give it a random name
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content
