"""Windows of 240 minutes that all differ, as Tuyere takes them and as its health graph does."""

from functools import cache
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.speed import furnace
from tests.bundles import reference
from tuyere_models.core.times import MINUTE, iso_each, now
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.health.task import Health

COUNT = 300
_APART = 7 * MINUTE
BUNDLE = unpack(reference("health"))
GRAPH = BUNDLE.graphs["health"]


class Window(NamedTuple):
    body: bytes  # the raw tags, for POST /health
    tensors: dict  # what the quality gate and the features make of them


@cache
def windows():
    log, unit = furnace.Log(), parse_plant(furnace.plant(1)).unit("bf1")
    graph, given, found = OnnxGraph(GRAPH), [], []

    def watched(*inputs):
        given.append(dict(zip(graph.inputs, map(np.array, inputs), strict=True)))
        return graph(*inputs)

    task, end = Health(BUNDLE.manifest.settings, {"health": watched}), now() // MINUTE * MINUTE
    while len(found) < COUNT:
        samples = log.samples(240 * MINUTE, end=(end := end - _APART))
        task.answer(Question(unit, end, samples))
        if given:  # off blast, the network is not asked
            found.append(Window(_body(samples, end), given.pop()))
    return found


def _body(samples, end):
    times = end - MINUTE * np.arange(239, -1, -1)
    values = {tag: np.full(len(times), np.nan) for tag in samples}
    for tag, readings in samples.items():
        values[tag][np.searchsorted(times, readings.time)] = readings.value
    window = {"time": iso_each(times), "values": values}
    return orjson.dumps({"window": window}, option=orjson.OPT_SERIALIZE_NUMPY)
