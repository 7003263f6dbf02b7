"""An inference request's tensors, checked against the graph; and the reply's, as JSON or binary."""

import math
from array import array
from itertools import chain
from typing import Annotated, Any, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tuyere.api.bodies import parsed
from tuyere_models.errors import InputError, TooLargeError, quoted
from tuyere_models.graphs import OnnxGraph, Port

HEADER_LENGTH = "Inference-Header-Content-Length"
MOST_ROWS = 256  # along any axis that the graph leaves open

Tensors: TypeAlias = dict[str, NDArray[Any]]


class _Part(BaseModel, strict=True):
    """Parameters that mean nothing here, such as a priority, are passed over."""


class InputParameters(_Part):
    binary_data_size: Annotated[int, Field(ge=0)] | None = None


class TensorIn(_Part):
    name: str
    shape: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=8, fail_fast=True)]
    datatype: str
    parameters: InputParameters | None = None
    data: list[Any] | None = Field(default=None, description="Row-major, flat or nested")


class OutputParameters(_Part):
    binary_data: bool | None = None
    classification: int = 0


class OutputIn(_Part):
    name: str
    parameters: OutputParameters | None = None


class RequestParameters(_Part):
    binary_data_output: bool = False


class InferenceIn(_Part):
    id: Annotated[str, Field(max_length=1000)] | None = None
    parameters: RequestParameters | None = None
    inputs: Annotated[list[TensorIn], Field(max_length=64, fail_fast=True)]
    outputs: Annotated[list[OutputIn], Field(max_length=64, fail_fast=True)] | None = None


def datatype(dtype: np.dtype[Any]) -> str:
    kind = {"f": "FP", "i": "INT", "u": "UINT"}.get(dtype.kind)
    return f"{kind}{8 * dtype.itemsize}" if kind else "BOOL"


def read_request(body: bytes, length: str | None, graph: OnnxGraph) -> tuple[InferenceIn, Tensors]:
    """`length` is that of the JSON, if binary tensors follow it."""
    if b"binary_data_size" not in body:
        length = None  # tritonclient leaves an earlier call's in the caller's dict of headers
    if length is not None and not (length.isdecimal() and int(length[:20]) <= len(body)):
        raise InputError(f"{HEADER_LENGTH} is not a number of bytes within the body")
    offset = len(body) if length is None else int(length[:20])
    request, tensors = parsed(InferenceIn, body[:offset]), {}
    if sorted(each.name for each in request.inputs) != sorted(graph.inputs):
        raise InputError(f"the inputs must be {', '.join(graph.inputs)}, each once")
    for each in request.inputs:
        port = graph.inputs[each.name]
        _check(each, port)
        size = each.parameters and each.parameters.binary_data_size
        if (size is None) == (each.data is None):
            raise InputError(f"{each.name} needs either data or a binary_data_size")
        if size is None:
            flat = _numbers(each, port)
        else:
            needed = math.prod(each.shape) * port.dtype.itemsize
            if size != needed or offset + size > len(body):
                raise InputError(f"{each.name} needs {needed} bytes of binary data for its shape")
            # A copy, since the JSON before it leaves the data unaligned.
            flat = np.frombuffer(body[offset : offset + size], port.dtype.newbyteorder("<"))
            offset += size
        if not np.isfinite(flat).all():
            raise InputError(f"{each.name} holds a value that is no finite {each.datatype}")
        tensors[each.name] = flat.reshape(each.shape)
    if offset != len(body):
        raise InputError(f"the body has {len(body) - offset} bytes that belong to no input")
    rows = {len(t) for name, t in tensors.items() if graph.inputs[name].shape[:1] == (-1,)}
    if len(rows) > 1:
        raise InputError("the inputs differ in their number of rows")
    return request, tensors


def _check(tensor: TensorIn, port: Port) -> None:
    name, shape = tensor.name, tensor.shape
    if tensor.datatype != datatype(port.dtype):
        raise InputError(f"{name} must be {datatype(port.dtype)}, not {quoted(tensor.datatype)}")
    axes = list(zip(shape, port.shape, strict=False))
    if len(shape) != len(port.shape) or any(not n or own not in (n, -1) for n, own in axes):
        raise InputError(f"{name} must have the shape {list(port.shape)}, not {quoted(shape)}")
    if any(own == -1 and n > MOST_ROWS for n, own in axes):
        raise TooLargeError(f"{name} may have {MOST_ROWS} rows")


def _numbers(tensor: TensorIn, port: Port) -> NDArray[Any]:
    cells = tensor.data or []
    if cells and isinstance(cells[0], list):
        for n, length in enumerate(tensor.shape[1:], 1):
            if not all(isinstance(row, list) and len(row) == length for row in cells):
                raise InputError(
                    f"{tensor.name}'s data is not nested as axis {n} of its shape says"
                )
            cells = list(chain.from_iterable(cells))
    if len(cells) != math.prod(tensor.shape):
        raise InputError(f"{tensor.name} needs {math.prod(tensor.shape)} values for its shape")
    try:
        with np.errstate(over="ignore"):
            return np.asarray(array("d" if port.dtype.kind == "f" else "q", cells), port.dtype)
    except (TypeError, OverflowError):
        raise InputError(f"{tensor.name} holds a value that is no {tensor.datatype}") from None


def wanted_outputs(request: InferenceIn, graph: OnnxGraph) -> dict[str, bool]:
    """Each output that is asked for, and whether as binary."""
    usual = bool(request.parameters and request.parameters.binary_data_output)
    wanted = {}
    for each in request.outputs or ():
        own = each.parameters or OutputParameters()
        if each.name not in graph.outputs:
            listed = ", ".join(graph.outputs)
            raise InputError(f"there is no output {quoted(each.name)}; there is {listed}")
        if own.classification:
            raise InputError("the classification extension is not offered")
        wanted[each.name] = usual if own.binary_data is None else own.binary_data
    return wanted or dict.fromkeys(graph.outputs, usual)


def write_reply(
    head: dict[str, Any], tensors: Tensors, binary: dict[str, bool]
) -> tuple[bytes, int | None]:
    """The body, and the length of its JSON if binary tensors follow it."""
    outputs, parts = [], []
    for name, tensor in tensors.items():
        output: dict[str, Any] = {
            "name": name,
            "datatype": datatype(tensor.dtype),
            "shape": tensor.shape,
        }
        if binary[name]:
            parts.append(tensor.astype(tensor.dtype.newbyteorder("<"), copy=False).tobytes())
            outputs.append(output | {"parameters": {"binary_data_size": len(parts[-1])}})
        else:
            outputs.append(output | {"data": tensor.ravel()})
    text = orjson.dumps(head | {"outputs": outputs}, option=orjson.OPT_SERIALIZE_NUMPY)
    return b"".join([text, *parts]), len(text) if parts else None
