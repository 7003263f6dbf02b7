"""Writing ONNX files that every supported runtime loads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

# onnx's own defaults run ahead of ONNX Runtime, and onnxmltools stops at opset 15.
OPSET = 15
IR_VERSION = 8


def serialised(model: onnx.ModelProto) -> bytes:
    model.ir_version = IR_VERSION
    model.graph.name = "tuyere"  # some converters draw a random one
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content


def graph_of(
    nodes: Sequence[onnx.NodeProto], weights: Mapping[str, NDArray[Any]], inputs: int, outputs: int
) -> bytes:
    """A float64 graph from `input`, shape (rows, inputs), to `output`, shape (rows, outputs)."""
    graph = helper.make_graph(
        nodes,
        "tuyere",
        [helper.make_tensor_value_info("input", onnx.TensorProto.DOUBLE, ["rows", inputs])],
        [helper.make_tensor_value_info("output", onnx.TensorProto.DOUBLE, ["rows", outputs])],
        [
            numpy_helper.from_array(array.astype(np.float64), name)
            for name, array in weights.items()
        ],
    )
    return serialised(helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)]))
