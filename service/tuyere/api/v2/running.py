"""Answers inference requests from their bodies, with one run of the graph for several."""

from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from fastapi import Response
from starlette.types import Scope

from tuyere.api.headers import header
from tuyere.api.middleware.problems import as_refusal
from tuyere.api.v2.tensors import HEADER_LENGTH, Layout, Tensors, read_request, write_reply
from tuyere_models.core.errors import InputError
from tuyere_models.runtime.graphs import OnnxGraph

_LENGTH = HEADER_LENGTH.lower().encode()


class Asked(NamedTuple):
    name: str
    version: str
    body: bytes
    scope: Scope


def infer_all(graph: OnnxGraph, requests: list[Asked]) -> list[Response]:
    """The fault of one request does not fail the others."""
    replies: dict[int, Response] = {}
    layouts, inputs = {}, {}
    for n, each in enumerate(requests):
        try:
            layouts[n], inputs[n] = read_request(each.body, header(each.scope, _LENGTH), graph)
        except InputError as error:
            replies[n] = as_refusal(each.scope, error)
    for n, outputs in zip(inputs, _run_together(graph, list(inputs.values())), strict=True):
        try:
            replies[n] = _reply(requests[n], layouts[n], outputs or _run(graph, inputs[n]))
        except InputError as error:
            replies[n] = as_refusal(requests[n].scope, error)
    return [replies[n] for n in range(len(requests))]


async def infer_batch(graph: OnnxGraph, requests: list[Asked]) -> list[Response]:
    """For a `Batcher`. Bodies are read here, since that is quicker one straight after another."""
    return infer_all(graph, requests)


def _run(graph: OnnxGraph, tensors: Tensors) -> Tensors:
    try:
        return dict(zip(graph.outputs, graph.run(tensors, list(graph.outputs)), strict=True))
    except FloatingPointError:
        raise InputError("the model gave no finite number for this input") from None
    except Exception as error:  # the runtime's errors share no class
        raise InputError(f"the model does not run on this input: {str(error)[:300]}") from None


def _run_together(graph: OnnxGraph, asked: list[Tensors]) -> list[Tensors | None]:
    """One run for all requests, if the graph's rows are independent. None means: run it alone."""
    ports = (*graph.inputs.values(), *graph.outputs.values())
    if len(asked) > 1 and all(port.shape[:1] == (-1,) for port in ports):
        with suppress(InputError, ValueError):
            stacked = {name: np.concatenate([own[name] for own in asked]) for name in graph.inputs}
            outputs, first = _run(graph, stacked), next(iter(graph.inputs))
            bounds = pairwise(accumulate((len(own[first]) for own in asked), initial=0))
            return [{name: each[a:b] for name, each in outputs.items()} for a, b in bounds]
    return [None] * len(asked)


def _reply(asked: Asked, layout: Layout, outputs: Tensors) -> Response:
    head = {"model_name": asked.name, "model_version": asked.version}
    head |= {} if layout.request.id is None else {"id": layout.request.id}
    content, json_length = write_reply(head, outputs, layout.wanted)
    if json_length is None:
        return Response(content, media_type="application/json")
    return Response(content, 200, {HEADER_LENGTH: str(json_length)}, "application/octet-stream")
