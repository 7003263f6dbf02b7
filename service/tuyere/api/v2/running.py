"""Running a graph for one request, or once for several."""

from contextlib import suppress
from itertools import accumulate, pairwise

import numpy as np

from tuyere.api.v2.tensors import Tensors
from tuyere_models.core.errors import InputError
from tuyere_models.runtime.graphs import OnnxGraph


def run(graph: OnnxGraph, tensors: Tensors) -> Tensors:
    try:
        return dict(zip(graph.outputs, graph.run(tensors, list(graph.outputs)), strict=True))
    except FloatingPointError:
        raise InputError("the model gave no finite number for this input") from None
    except Exception as error:  # the runtime's errors share no class
        raise InputError(f"the model does not run on this input: {str(error)[:300]}") from None


async def run_together(graph: OnnxGraph, asked: list[Tensors]) -> list[Tensors | None]:
    """One run for all requests, if the graph's rows are independent. None means: run it alone."""
    ports = (*graph.inputs.values(), *graph.outputs.values())
    if len(asked) > 1 and all(port.shape[:1] == (-1,) for port in ports):
        with suppress(InputError, ValueError):  # the fault of one must not fail the others
            stacked = {name: np.concatenate([own[name] for own in asked]) for name in graph.inputs}
            outputs, first = run(graph, stacked), next(iter(graph.inputs))
            bounds = pairwise(accumulate((len(own[first]) for own in asked), initial=0))
            return [{name: each[a:b] for name, each in outputs.items()} for a, b in bounds]
    return [None] * len(asked)
