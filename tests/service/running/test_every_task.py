"""What must hold for every task and route, tried on the demo, which has them all."""

import numpy as np
import pytest
import requests
import schemathesis
import tritonclient.http as triton
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from tritonclient.utils import triton_to_np_dtype

from tests.bundles import altered, deploy, reference
from tests.forks import demo_client
from tests.servers import eventually
from tuyere.api.routes.scorecard import Scorecard
from tuyere.api.schemas import examples
from tuyere_models.tasks import TASKS

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with demo_client(tmp_path_factory.mktemp("demo")) as client:
        units = client.get("/v1/units").json()
        client.slots = [(unit["name"], task) for unit in units for task in unit["tasks"]]
        client.key = lambda: {"Authorization": client.headers["Authorization"]}
        assert {task for _, task in client.slots} == TASKS.keys()
        yield client


def test_every_graph_of_every_task_runs_for_the_stock_client(demo):
    with triton.InferenceServerClient(f"127.0.0.1:{demo.base_url.port}") as stock:
        states = {
            each["name"]: each["state"] for each in stock.get_model_repository_index(demo.key())
        }
        assert states.keys() > {f"{unit}.{task}" for unit, task in demo.slots}
        assert states.pop("bf1.heat-level") == "UNAVAILABLE"  # a heat balance has no graph
        for name in states:
            described, inputs = stock.get_model_metadata(name, headers=demo.key()), []
            for each in described["inputs"]:
                x = np.ones(np.abs(each["shape"]), triton_to_np_dtype(each["datatype"]))
                inputs.append(triton.InferInput(each["name"], x.shape, each["datatype"]))
                inputs[-1].set_data_from_numpy(x)
            result = stock.infer(name, inputs, headers=demo.key())
            for each in described["outputs"]:
                assert list(result.as_numpy(each["name"]).shape) == np.abs(each["shape"]).tolist()


def test_a_number_too_large_for_a_graph_is_refused_or_withheld(demo):
    inputs = demo.get("/v2/models/bf1.health").json()["inputs"]
    for each in inputs:
        each["shape"][0] = 1
        each["data"] = [1e39] * int(np.prod(each["shape"]))
    refused = demo.post("/v2/models/bf1.health/infer", json={"inputs": inputs})
    assert refused.status_code == 400 and "no finite FP32" in refused.json()["error"]
    heat = {"heat": "large", "inputs": {"probe_temperature": 1e39}}
    assert demo.post("/v1/units/eaf1/tap-temperature", json=heat).json()["status"] == "withheld"


def test_every_task_can_be_shadowed_and_has_a_scorecard(demo):
    for unit, task in demo.slots:
        deploy(demo, f"/v1/units/{unit}/models/{task}", altered(reference(task)), "shadow")
    demo.post("/v1/units/eaf1/tap-temperature", json=examples.HEAT | {"time": None})

    def cards(unit, task):
        return Scorecard(**demo.get(f"/v1/units/{unit}/scorecard").json()).tasks[task]

    # The others are recorded at their own steps, of up to hours.
    for unit, task in demo.slots:
        if task in ("health", "tap-temperature", "slag-endpoint"):
            eventually(lambda unit=unit, task=task: cards(unit, task).shadow)
            assert cards(unit, task).shadow[0].drift
    assert cards("eaf1", "tap-temperature").live[0].scores[0].rows > 10
    assert "was not kept" not in demo.server.output()


def fuzz(demo, operation, session, real):
    """The statuses of the replies, each of which has been held to the schema."""
    statuses = set()
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

    @settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases, st.sampled_from([*real * 3, {}]), st.booleans())
    def send(case, known, timeless):
        # Left to chance, nearly every request would end at an unknown unit or an unreadable time.
        case.path_parameters = {k: known.get(k, v) for k, v in case.path_parameters.items()}
        if timeless:
            case.query = {k: v for k, v in case.query.items() if k not in ("at", "from", "to")}
        reply = case.call(base_url=str(demo.base_url), headers=demo.key(), session=session)
        case.validate_response(reply, checks=CHECKS)
        statuses.add(reply.status_code)

    send()
    return statuses


def test_schemathesis_finds_no_fault_and_no_reply_outside_the_schema(demo):
    schema = schemathesis.openapi.from_dict(demo.get("/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)
    real, answered = [], []
    for unit, task in demo.slots:
        live = demo.get(f"/v1/units/{unit}/models/{task}").json()["live"]
        real.append({"unit": unit, "task": task, "name": f"{unit}.{task}", "version": live})
    with requests.Session() as session:
        session.trust_env = False
        for operation in (each.ok() for each in schema.get_all_operations()):
            own = [each for each in real if f"/{each['task']}" in operation.path]
            answered.append(200 in fuzz(demo, operation, session, own or real))
    assert len(answered) > 40 and sum(answered) > 25
