"""A viewer's key changes nothing, through any route that the service has or will have."""

import pytest
from sqlalchemy import select

from tests.bundles import altered, deploy, reference
from tests.flames import frame
from tests.servers import sender
from tuyere.core.roles import Role
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere.storage.schema import metadata
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso, time_of
from tuyere_models.tasks import tasks_of
from tuyere_training.simulators.histories import blast_furnace, converter, eaf

ASKING = {"health", "forecast", "silicon", "tap-temperature"}  # the POSTs that answer a viewer


@pytest.fixture
def works(worker, clock):
    """Every task is live, a heat has a shadow, advice is open, and a decision's outcome is due."""
    clock.now = time_of("2026-03-01T08:20:00Z")  # the time of the examples
    api = worker("\n".join(each.PLANT for each in (blast_furnace, eaf, converter)))
    api.slots = [
        {"unit": name, "task": task, "name": f"{name}.{task}"}
        | {"version": deploy(api, f"/{name}/models/{task}", reference(task))}
        for name, unit in api.service.plant.units.items()
        for task in tasks_of(unit.kind)
    ]
    deploy(api, "/eaf1/models/tap-temperature", altered(reference("tap-temperature")), "shadow")
    for timer in api.service.scheduler.timers.values():  # they write whether or not anyone asks
        timer.stop()
    send = sender(api)
    DemoFurnace(send, clock.now).catch_up(clock.now)
    clock.now -= 32 * HOUR
    api.advice = send("GET", "/bf1/recommendation")["result"]["id"]
    send("POST", f"/bf1/recommendations/{api.advice}/decision", json={"decision": "rejected"})
    clock.now += 32 * HOUR
    send("POST", "/cv1/slag-endpoint?blow=1", content=frame(100))
    return api


def everything(api):
    with api.service.database.reading() as connection:
        return {
            name: set(connection.execute(select(table))) for name, table in metadata.tables.items()
        }


def requests(api, clock):
    """Each operation of the OpenAPI document with its own example, for each unit and task."""
    query = {"blow": "1", "from": iso(clock.now - 2 * DAY), "to": iso(clock.now + MINUTE)}
    for path, operations in api.get("http://test/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            bodies = operation.get("requestBody", {}).get("content", {})
            body = {"json": bodies.get("application/json", {}).get("example")}
            if "image/jpeg" in bodies:
                body = {"content": frame(200)}
            span = query | {"from": iso(clock.now - HOUR)} if "/past" in path else query
            for url in {path.format(**slot, id=api.advice) for slot in api.slots}:
                yield method.upper(), path, {"url": f"http://test{url}", "params": span, **body}


def test_a_viewer_reads_and_asks_and_nothing_stored_changes(works, clock):
    key = {"Authorization": f"Bearer {works.service.keys.create('guest', Role.VIEWER)}"}
    before, statuses = everything(works), {}
    for method, path, request in requests(works, clock):
        reply = works.request(method, headers=key, **request)
        statuses.setdefault((method, path), set()).add(reply.status_code)
    works.service.recorder.record_shadows()
    assert everything(works) == before
    for (method, path), seen in statuses.items():
        if path.startswith("/v1/"):
            reads = method == "GET" or path.removeprefix("/v1/units/{unit}/") in ASKING
            reads &= not path.endswith("/comparison")  # it takes seconds, so it is for engineers
            assert 200 in seen if reads else seen == {403}, (method, path, seen)
