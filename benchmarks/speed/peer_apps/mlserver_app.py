"""The small runtime class that MLServer needs for ONNX, and the server of the class named."""

import asyncio
import sys

import uvloop
from health_graph import SETTINGS, HealthGraph
from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.types import InferenceResponse, ResponseOutput


class Health(MLModel):
    async def load(self):
        self._graph = HealthGraph()
        return True

    async def predict(self, payload):
        found = self._graph.of_lists({each.name: each.data.root for each in payload.inputs})
        output = ResponseOutput(
            name="output", shape=list(found.shape), datatype="FP32", data=found.ravel().tolist()
        )
        return InferenceResponse(model_name=self.name, outputs=[output])


async def serve():
    settings = Settings(
        host="127.0.0.1",
        http_port=SETTINGS["port"],
        grpc_port=SETTINGS["spare_port"],
        parallel_workers=SETTINGS["workers"],
        debug=False,  # which is also the access log
        metrics_endpoint=None,
        gzip_enabled=False,
    )
    batching = {"max_batch_size": SETTINGS["batch"], "max_batch_time": 0.02}
    model = ModelSettings(
        name="health", implementation=sys.argv[1], **batching if SETTINGS["batch"] else {}
    )
    await MLServer(settings).start([model])


if __name__ == "__main__":
    uvloop.install()  # as `mlserver start` does
    asyncio.run(serve())
