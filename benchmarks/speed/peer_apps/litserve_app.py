"""The health graph as a LitServe API."""

import litserve
from health_graph import SETTINGS, HealthGraph

BATCHED = SETTINGS["batch"] > 1


class Health(litserve.LitAPI):
    def setup(self, device):
        self._graph = HealthGraph()

    def decode_request(self, request):
        return request["rows"][0]

    def predict(self, given):
        return self._graph.of_rows(given) if BATCHED else self._graph.of_lists(given)[0].tolist()

    def encode_response(self, output):
        return [output]


if __name__ == "__main__":
    api = Health(max_batch_size=SETTINGS["batch"], batch_timeout=0.02 if BATCHED else 0)
    server = litserve.LitServer(api, accelerator="cpu", fast_queue=SETTINGS["fast_queue"])
    server.run(
        host="127.0.0.1",
        port=SETTINGS["port"],
        log_level="warning",
        generate_client_file=False,
    )
