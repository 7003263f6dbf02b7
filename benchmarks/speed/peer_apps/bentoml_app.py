"""The health graph as a BentoML service."""

import bentoml
from health_graph import SETTINGS, HealthGraph

Rows = list[dict[str, list[float]]]
api = bentoml.api(batchable=SETTINGS["batch"] > 0, max_batch_size=SETTINGS["batch"] or 100)


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Health:
    def __init__(self):
        self._graph = HealthGraph()

    if SETTINGS["on_the_loop"]:

        @api
        async def predict(self, rows: Rows) -> list[list[float]]:
            return self._graph.of_rows(rows)

    else:

        @api
        def predict(self, rows: Rows) -> list[list[float]]:
            return self._graph.of_rows(rows)
