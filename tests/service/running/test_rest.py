"""A server that is left alone for longer than uvicorn's usual five seconds."""

import http.client
import time

from tests.bundles import deploy, reference
from tests.forks import Site, processor_seconds
from tuyere.demo.plant import PLANT

REST_SECONDS = 7


def test_it_keeps_its_connections_and_uses_no_processor(tmp_path):
    with Site(tmp_path, PLANT).serving() as client:
        for unit in client.get("/v1/units").json():
            for task in unit["tasks"]:
                deploy(client, f"/v1/units/{unit['name']}/models/{task}", reference(task))
        # Unlike httpx, it would not hide a closed connection by opening another.
        connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port)
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        before = processor_seconds(client.server)
        time.sleep(REST_SECONDS)
        used = processor_seconds(client.server) - before
        assert used < 0.1 * REST_SECONDS  # a spinning thread takes all that it gets
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200
