"""The Open Inference Protocol, with the stock client and with requests that it would not send."""

import json

import numpy as np
import onnxruntime
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from tests.bundles import altered, deploy
from tests.forks import Site
from tests.plants import PLANT
from tuyere_training.learners.shallow import Network

NAME, MODELS = "bf1.silicon", "/v1/units/bf1/models/silicon"


@pytest.fixture(scope="module")
def client(tmp_path_factory, other_silicon):
    broken = {"broken": Network.linear(np.full((1, 1), np.nan)).to_onnx()}
    with Site(tmp_path_factory.mktemp("protocol"), PLANT).serving() as own:
        own.live = deploy(own, MODELS, other_silicon.bundle)
        own.shadow = deploy(own, MODELS, altered(other_silicon.bundle, broken), "shadow")
        own.key = {"Authorization": own.headers["authorization"]}
        own.session = onnxruntime.InferenceSession(other_silicon.fitted.graphs["silicon"])
        own.width = own.session.get_inputs()[0].shape[1]
        yield own


@pytest.fixture
def stock(client):
    with triton.InferenceServerClient(f"127.0.0.1:{client.base_url.port}") as own:
        yield own


def test_the_stock_client_reads_health_metadata_and_the_index(client, stock):
    assert stock.is_server_live() and stock.is_server_ready()
    assert "binary_tensor_data" in stock.get_server_metadata(client.key)["extensions"]
    asked = [(NAME, ""), (NAME, client.shadow), (NAME, "1"), ("bf2.silicon", ""), (f"{NAME}.", "")]
    assert [stock.is_model_ready(*each, client.key) for each in asked] == [True] * 2 + [False] * 3
    assert stock.get_model_metadata(NAME, headers=client.key) == {
        "name": NAME,
        "versions": [client.live, client.shadow],
        "platform": "onnx_onnxv1",
        "inputs": [{"name": "input", "datatype": "FP64", "shape": [-1, client.width]}],
        "outputs": [{"name": "output", "datatype": "FP64", "shape": [-1, 2]}],
    }
    assert stock.get_model_repository_index(client.key) == [
        {"name": NAME, "version": client.live, "state": "READY", "reason": "live"},
        {"name": NAME, "version": client.shadow, "state": "READY", "reason": "shadow"},
        {"name": f"{NAME}.broken", "version": client.shadow, "state": "READY", "reason": "shadow"},
    ]


@pytest.mark.parametrize("rows", [1, 256])
@pytest.mark.parametrize("binary_in", [True, False])
@pytest.mark.parametrize("binary_out", [None, True, False])
def test_the_stock_client_gets_what_the_graph_gives(client, stock, rows, binary_in, binary_out):
    x = np.random.default_rng(0).normal(size=(rows, client.width))
    given = triton.InferInput("input", x.shape, "FP64").set_data_from_numpy(x, binary_in)
    outputs = None if binary_out is None else [triton.InferRequestedOutput("output", binary_out)]
    result = stock.infer(NAME, [given], outputs=outputs, request_id="7", headers=client.key)
    assert (result.as_numpy("output") == client.session.run(None, {"input": x})[0]).all()
    assert (result.get_response()["id"], result.get_response()["model_version"]) == (
        "7",
        client.live,
    )
    assert ("data" in result.get_output("output")) == (binary_out is False)
    # The client has by now written into `key`, as it does into any dict of headers.
    shadowed = stock.infer(NAME, [given], client.shadow, headers=client.key)
    assert shadowed.get_response()["model_version"] == client.shadow


def test_the_stock_client_is_told_what_is_wrong(client, stock):
    given = triton.InferInput("input", [1, 3], "FP64").set_data_from_numpy(np.zeros((1, 3)))
    for status, said, call in [
        ("401", "tuyere keys create", lambda: stock.infer(NAME, [given])),
        ("404", "no live version", lambda: stock.infer("bf1", [given], headers=client.key)),
        ("400", "must have the shape", lambda: stock.infer(NAME, [given], headers=client.key)),
        ("400", "`tuyere models`", lambda: stock.unload_model(NAME, client.key)),
        ("404", "Not Found", lambda: stock.get_inference_statistics(NAME, headers=client.key)),
    ]:
        with pytest.raises(InferenceServerException, match=said) as raised:
            call()
        assert raised.value.status() == status and "decoding" not in raised.value.message()


def infer(client, tail=b"", length=None, outputs=None, **changes):
    tensor = {"name": "input", "datatype": "FP64", "shape": [2, client.width]}
    tensor |= {"data": [0.5] * 2 * client.width} | changes
    text = json.dumps({"inputs": [tensor], "outputs": outputs}).encode()
    headers = {"Inference-Header-Content-Length": str(length or len(text))} if tail else {}
    return client.post(f"/v2/models/{NAME}/infer", content=text + tail, headers=headers)


def test_a_graph_that_emits_nan_gets_an_error(client):
    tensor = {"name": "input", "datatype": "FP64", "shape": [1, 1], "data": [1]}
    path = f"/v2/models/{NAME}.broken/versions/{client.shadow}/infer"
    reply = client.post(path, json={"inputs": [tensor]})
    assert (reply.status_code, reply.json()) == (
        400,
        {"error": "the model gave no finite number for this input"},
    )


def test_data_may_be_nested(client):
    assert infer(client, data=[[0.5] * client.width] * 2).json() == infer(client).json()
    assert infer(client).json()["outputs"][0]["shape"] == [2, 2]


def test_a_wrong_tensor_is_refused_before_it_is_run(client):
    width, size = client.width, 16 * client.width
    binary = {"data": None, "parameters": {"binary_data_size": size}}
    for changes, said in [
        ({"name": "other"}, "the inputs must be input"),
        ({"datatype": "FP32"}, "must be FP64"),
        ({"shape": [2 * width]}, "must have the shape"),
        ({"shape": [0, width], "data": []}, "must have the shape"),
        ({"shape": [-1, width]}, "shape.0"),
        ({"shape": [10**30, width]}, "may have 256 rows"),
        ({"data": [0.5]}, f"needs {2 * width} values"),
        ({"data": [[0.5] * (width + 1), [0.5] * (width - 1)]}, "not nested as"),
        ({"data": ["0.5"] * 2 * width}, "no FP64"),
        ({"data": [None] * 2 * width}, "no FP64"),
        ({"data": [10**400] * 2 * width}, "no FP64"),
        ({"data": [float("nan")] * 2 * width}, "no finite FP64"),
        ({"data": None}, "either data or"),
        ({"outputs": [{"name": "other"}]}, "there is no output 'other'"),
        (binary, f"needs {size} bytes"),
        (binary | {"tail": bytes(size - 1)}, f"needs {size} bytes"),
        (binary | {"tail": bytes(size + 1)}, "1 bytes that belong to no input"),
        (binary | {"tail": b"\xff" * size}, "no finite FP64"),
        (binary | {"tail": bytes(size), "length": "-1"}, "not a number of bytes"),
        (binary | {"tail": bytes(size), "length": 10**9}, "not a number of bytes"),
    ]:
        reply = infer(client, **changes)
        assert reply.status_code in (400, 413) and said in reply.json()["error"], changes
