"""Windows of 240 minutes that all differ, as Tuyere takes them and as its health graph does."""

from functools import cache
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.speed import furnace
from tests.bundles import reference
from tuyere_models.core.times import DAY, MINUTE, iso_each
from tuyere_models.data.samples import Readings
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.health.task import Health

COUNT = 300
_MINUTES, _APART = 240, 7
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

    task, times = Health(BUNDLE.manifest.settings, {"health": watched}), log.times(3 * DAY)
    values, (sampled, assays) = log.values(times), log.assays(3 * DAY)
    for tag, assayed in assays.items():
        values[tag] = np.full(len(times), np.nan)
        values[tag][(sampled - times[0]) // MINUTE] = assayed
    end = len(times)
    while len(found) < COUNT:
        rows = slice((end := end - _APART) - _MINUTES, end)
        time, own = times[rows], {tag: each[rows] for tag, each in values.items()}
        unstated = np.full(_MINUTES, UNSTATED)
        samples = {tag: Readings(time, v, unstated)[~np.isnan(v)] for tag, v in own.items()}
        task.answer(Question(unit, int(time[-1]), {t: r for t, r in samples.items() if len(r)}))
        if given:  # off blast, the network is not asked
            body = {"window": {"time": iso_each(time), "values": own}}
            found.append(Window(orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY), given.pop()))
    return found
