"""Runs ONNX graphs. Users upload them, so their memory is limited and a run can be aborted."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

# For a program that imported ONNX Runtime before Tuyere, and for builds that ignore the variable.
onnxruntime.disable_telemetry_events()

# A graph of a few bytes can ask for a tensor of any size.
MAX_WORKING_BYTES = 1 << 30
_MAX_FOLDED_BYTES = 4 << 20
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


class Port(NamedTuple):
    """The type and shape of a graph's input or output."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]  # -1 where any length will do


@cache
def limit_working_memory() -> None:
    """Graphs that this process loads from now on share one pool of memory, of limited size."""
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    ceiling = onnxruntime.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES})
    onnxruntime.create_and_register_allocator(memory, ceiling)


class OnnxGraph:
    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The models are small: a thread pool would add latency, and spin between requests.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        for key, value in {
            # A graph could otherwise name a file of this machine as its weights.
            "session.model_external_initializers_file_folder_path": os.devnull,
            "session.use_env_allocators": "1",
            "optimization.constant_folding_max_output_size_in_bytes": str(_MAX_FOLDED_BYTES),
        }.items():
            options.add_session_config_entry(key, value)
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._running = onnxruntime.RunOptions()
        self.inputs = _ports(self._session.get_inputs())
        self.outputs = _ports(self._session.get_outputs())
        self._first_output = list(self.outputs)[:1]

    def __call__(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        return self.run(dict(zip(self.inputs, inputs, strict=True)), self._first_output)[0]

    def run(self, inputs: Mapping[str, NDArray[Any]], names: Sequence[str]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(names, inputs, self._running)
        if not all(np.isfinite(output).all() for output in outputs):
            raise FloatingPointError
        return outputs

    @property
    def aborted(self) -> bool:
        return bool(self._running.terminate)

    def abort(self) -> None:
        """Makes the current run and all later ones fail. Call it from another thread."""
        self._running.terminate = True


def _ports(described: Sequence[Any]) -> dict[str, Port]:
    ports = {}
    for each in described:
        element = each.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(length if isinstance(length, int) else -1 for length in each.shape)
        ports[each.name] = Port(np.dtype(_NUMPY_NAMES.get(element, element)), shape)
    return ports
