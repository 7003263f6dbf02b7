"""Reads a request's tensors and checks them against the graph. Writes the reply's tensors."""

import math
from array import array
from functools import cache, lru_cache
from itertools import chain
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidatorFunctionWrapHandler, WrapValidator

from tuyere.api.bodies import parse_body
from tuyere.api.json_arrays import ArrayPlaces
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.runtime.graphs import OnnxGraph, Port

HEADER_LENGTH = "Inference-Header-Content-Length"
MAX_ROWS = 256  # along any axis that the graph leaves open
_MAX_CACHED_BYTES = 2000
_FLOAT_DATA: ArrayPlaces = {"inputs": {"*": {"data": "d"}}}

Tensors: TypeAlias = dict[str, NDArray[Any]]


class _Part(BaseModel, strict=True):
    """Parameters that mean nothing here, such as a priority, are passed over."""


class InputParameters(_Part):
    binary_data_size: Annotated[int, Field(ge=0)] | None = None


def _list_or_array(data: Any, check: ValidatorFunctionWrapHandler) -> Any:
    return data if isinstance(data, np.ndarray) else check(data)


class TensorIn(_Part):
    name: str
    shape: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=8, fail_fast=True)]
    datatype: str
    parameters: InputParameters | None = None
    data: Annotated[list[Any] | None, WrapValidator(_list_or_array)] = Field(
        default=None, description="Row-major, flat or nested"
    )

    @property
    def binary_size(self) -> int | None:
        return self.parameters.binary_data_size if self.parameters else None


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


@cache
def datatype(dtype: np.dtype[Any]) -> str:
    kind = {"f": "FP", "i": "INT", "u": "UINT"}.get(dtype.kind)
    return f"{kind}{8 * dtype.itemsize}" if kind else "BOOL"


@cache
def _on_the_wire(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype.newbyteorder("<")


class Layout(NamedTuple):
    """A request's JSON, checked against the graph."""

    request: InferenceIn
    wanted: dict[str, bool]  # each output that is asked for, and whether as binary


def read_request(body: bytes, length: bytes | None, graph: OnnxGraph) -> tuple[Layout, Tensors]:
    """`length` is that of the JSON, if binary tensors follow it."""
    if length is not None and b"binary_data_size" not in body:
        length = None  # tritonclient leaves an earlier call's in the caller's dict of headers
    if length is not None and not (length.isdigit() and int(length[:20]) <= len(body)):
        raise InputError(f"{HEADER_LENGTH} is not a number of bytes within the body")
    offset, tensors = len(body) if length is None else int(length[:20]), {}
    read = _cached_layout if offset <= _MAX_CACHED_BYTES else _layout
    layout = read(body[:offset], tuple(graph.inputs.items()), tuple(graph.outputs))
    for each in layout.request.inputs:
        port, size = graph.inputs[each.name], each.binary_size
        if size is None:
            flat = _numbers(each, port)
        else:
            if offset + size > len(body):
                raise InputError(f"{each.name} needs {size} bytes of binary data for its shape")
            # A copy, since the JSON before it leaves the data unaligned.
            flat = np.frombuffer(body[offset : offset + size], _on_the_wire(port.dtype))
            offset += size
        if np.count_nonzero(np.isfinite(flat)) < len(flat):
            raise InputError(f"{each.name} holds a value that is no finite {each.datatype}")
        tensors[each.name] = flat.reshape(each.shape)
    if offset != len(body):
        raise InputError(f"the body has {len(body) - offset} bytes that belong to no input")
    return layout, tensors


def _layout(text: bytes, inputs: tuple[tuple[str, Port], ...], outputs: tuple[str, ...]) -> Layout:
    ports = dict(inputs)
    takes_floats = all(port.dtype.kind == "f" for port in ports.values())
    request = parse_body(InferenceIn, text, _FLOAT_DATA if takes_floats else None)
    if sorted(each.name for each in request.inputs) != sorted(ports):
        raise InputError(f"the inputs must be {', '.join(ports)}, each once")
    for each in request.inputs:
        _check(each, ports[each.name])
    if len({each.shape[0] for each in request.inputs if ports[each.name].shape[:1] == (-1,)}) > 1:
        raise InputError("the inputs differ in their number of rows")
    return Layout(request, _wanted_outputs(request, outputs))


# A client of binary tensors sends the same JSON before them every time.
_cached_layout = lru_cache(64)(_layout)


def _check(tensor: TensorIn, port: Port) -> None:
    name, shape = tensor.name, tensor.shape
    if tensor.datatype != datatype(port.dtype):
        raise InputError(f"{name} must be {datatype(port.dtype)}, not {quoted(tensor.datatype)}")
    axes = list(zip(shape, port.shape, strict=False))
    if len(shape) != len(port.shape) or any(not n or own not in (n, -1) for n, own in axes):
        raise InputError(f"{name} must have the shape {list(port.shape)}, not {quoted(shape)}")
    if any(own == -1 and n > MAX_ROWS for n, own in axes):
        raise TooLargeError(f"{name} may have {MAX_ROWS} rows")
    size = tensor.binary_size
    if (size is None) == (tensor.data is None):
        raise InputError(f"{name} needs either data or a binary_data_size")
    if size not in (None, needed := math.prod(shape) * port.dtype.itemsize):
        raise InputError(f"{name} needs {needed} bytes of binary data for its shape")


def _numbers(tensor: TensorIn, port: Port) -> NDArray[Any]:
    cells: Any = tensor.data
    if len(cells) and isinstance(cells[0], list):
        for n, length in enumerate(tensor.shape[1:], 1):
            if not all(isinstance(row, list) and len(row) == length for row in cells):
                raise InputError(
                    f"{tensor.name}'s data is not nested as axis {n} of its shape says"
                )
            cells = list(chain.from_iterable(cells))
    if len(cells) != math.prod(tensor.shape):
        raise InputError(f"{tensor.name} needs {math.prod(tensor.shape)} values for its shape")
    try:
        if isinstance(cells, list):
            cells = array("d" if port.dtype.kind == "f" else "q", cells)
        with np.errstate(over="ignore"):
            return np.asarray(cells, port.dtype)
    except (TypeError, OverflowError):
        raise InputError(f"{tensor.name} holds a value that is no {tensor.datatype}") from None


def _wanted_outputs(request: InferenceIn, outputs: tuple[str, ...]) -> dict[str, bool]:
    usual = bool(request.parameters and request.parameters.binary_data_output)
    wanted = {}
    for each in request.outputs or ():
        own = each.parameters or OutputParameters()
        if each.name not in outputs:
            listed = ", ".join(outputs)
            raise InputError(f"there is no output {quoted(each.name)}; there is {listed}")
        if own.classification:
            raise InputError("the classification extension is not offered")
        wanted[each.name] = usual if own.binary_data is None else own.binary_data
    return wanted or dict.fromkeys(outputs, usual)


def write_reply(
    head: dict[str, Any], tensors: Tensors, wanted: dict[str, bool]
) -> tuple[bytes, int | None]:
    """The body, and the length of its JSON if binary tensors follow it."""
    outputs, parts = [], []
    for name, as_binary in wanted.items():
        tensor = tensors[name]
        output: dict[str, Any] = {
            "name": name,
            "datatype": datatype(tensor.dtype),
            "shape": tensor.shape,
        }
        if as_binary:
            parts.append(tensor.astype(_on_the_wire(tensor.dtype), copy=False).tobytes())
            outputs.append(output | {"parameters": {"binary_data_size": len(parts[-1])}})
        else:
            outputs.append(output | {"data": tensor.ravel()})
    text = orjson.dumps(head | {"outputs": outputs}, option=orjson.OPT_SERIALIZE_NUMPY)
    return b"".join([text, *parts]), len(text) if parts else None
