"""Tuyere's own code from a window of raw tags to the answer, as a runtime of MLServer."""

import sys
from pathlib import Path

import numpy as np
import orjson
from health_graph import SETTINGS
from mlserver import MLModel
from mlserver.types import InferenceResponse, ResponseOutput

sys.path += SETTINGS["tuyere_path"]  # last, so that MLServer keeps its own libraries

from tuyere_models.data.samples import Readings
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.loading import load_model


class Health(MLModel):
    async def load(self):
        self._model = load_model(unpack(Path("health.zip").read_bytes()))
        self._unit = parse_plant(SETTINGS["plant"]).unit("bf1")
        return True

    async def predict(self, payload):
        """One window, or the batch that MLServer has made of several."""
        time, tags, values = payload.inputs
        times = np.array([each[:-1] for each in time.data.root], "datetime64[ms]").view(np.int64)
        numbers = np.fromiter(values.data.root, float).reshape(values.shape)  # null becomes NaN
        names = tags.data.root[: tags.shape[1]]
        windows = zip(times.reshape(time.shape), numbers, strict=True)
        answers = self._model.answer_all([self._question(names, *each) for each in windows])
        texts = [orjson.dumps(each).decode() for each in answers]
        output = ResponseOutput(name="answer", shape=[len(texts), 1], datatype="BYTES", data=texts)
        return InferenceResponse(model_name=self.name, outputs=[output])

    def _question(self, names, time, values):
        unstated, known, samples = np.full(len(time), UNSTATED), ~np.isnan(values), {}
        for name, row, own, count in zip(names, values, known, known.sum(1).tolist(), strict=True):
            if count:
                readings = Readings(time, row, unstated)
                samples[name] = readings if count == len(time) else readings[own]
        return Question(self._unit, time.item(-1), samples)
