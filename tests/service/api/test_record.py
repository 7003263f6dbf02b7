"""A sample's versions, and its withdrawal."""

import json
from unittest.mock import patch

import pytest

from tests.plants import T0, UNITS
from tuyere.core.errors import NotReadyError
from tuyere.core.roles import Role
from tuyere.reports.exporting import export
from tuyere.storage.record import editing
from tuyere_models.core.times import DAY, MINUTE, iso

TIMES = [iso(T0 + n * MINUTE) for n in range(3)]
SPAN = {"from": TIMES[0], "to": TIMES[-1]}


def key_of(api, name, role):
    return {"Authorization": f"Bearer {api.service.keys.create(name, role)}"}


def post(api, values, **others):
    body = {"time": TIMES, "values": values}
    return api.post("/bf1/samples", json=body, **others).raise_for_status().json()


def shown(api):
    return api.get("/bf1/samples", params=SPAN).json()["values"]


def test_a_clock_that_steps_back_is_told_and_the_first_values_stay_on_record(api, clock, tmp_path):
    first, began = post(api, {"顶压": [0.21, 0.22, 0.23]}), clock.now
    clock.now += MINUTE
    again = post(api, {"顶压": [0.21, 0.25, None]}, headers=key_of(api, "dcs", Role.INGEST))
    assert (first["replaced"], again["stored"], again["replaced"]) == (0, 1, 1)
    assert shown(api)["top_pressure"] == [210, 250, 230]
    versions = [
        {"value": 0.22, "quality": None, "who": "engineer0", "recorded": iso(began)},
        {"value": 0.25, "quality": None, "who": "dcs", "recorded": iso(clock.now)},
    ]
    corrected = {"tag": "顶压", "time": TIMES[1], "versions": versions}
    every = api.get("/bf1/samples/versions", params=SPAN).json()["samples"]
    assert [each["time"] for each in every] == TIMES and every[1] == corrected
    only = api.get("/bf1/samples/versions", params=SPAN | {"corrected": True})
    assert only.json()["samples"] == [corrected]
    with api.service.samples.snapshot("bf1", T0, T0 + DAY) as snapshot:
        export(snapshot, UNITS["bf1"], tmp_path / "out")
    assert json.loads((tmp_path / "out" / "corrections.jsonl").read_bytes()) == corrected


def test_withdrawn_values_are_gone_from_answers_and_logged_and_may_be_sent_again(api):
    post(api, {"顶压": [0.21, 0.22, 0.23], "Si": [0.4, 0.5, 0.6]})
    asked = {"from": TIMES[1], "to": TIMES[2], "tag": "SI"}
    assert api.delete("/bf1/samples", params=asked).json() == {"id": 1, "withdrawn": 2}
    assert shown(api) == {"top_pressure": [210, 220, 230], "si": [0.4, None, None]}
    [change] = api.service.data_changes.all("bf1")
    assert (change.who, change.subject, change.first) == ("engineer0", "si", T0 + MINUTE)
    kept = api.get("/bf1/samples/versions", params=asked).json()["samples"][0]["versions"]
    assert [(each["value"], each["quality"]) for each in kept] == [(0.5, None), (None, "withdrawn")]
    assert api.delete("/bf1/samples", params=SPAN).json()["withdrawn"] == 4 and not shown(api)
    assert api.get("/bf1").json()["data"]["newest"] is None
    assert post(api, {"Si": [0.4, 0.5, 0.6]})["stored"] == 3


def test_a_withdrawal_that_was_cut_off_is_finished_by_the_same_request(api):
    post(api, {"Si": [0.4, 0.5, 0.6]})
    with patch.object(editing, "withdraw", side_effect=NotReadyError("down")):
        assert api.delete("/bf1/samples", params=SPAN).status_code == 503
    assert api.delete("/bf1/samples", params=SPAN).json() == {"id": 1, "withdrawn": 3}
    assert [change.finished for change in api.service.data_changes.all("bf1")] == [True]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"from": TIMES[0]}, "to"),
        ({"to": TIMES[2]}, "from"),
        ({"from": TIMES[2], "to": TIMES[0]}, "later than"),
        ({"from": "", "to": TIMES[2]}, "from"),
        (SPAN | {"tag": ""}, "has stored no"),
        (SPAN | {"tags": "si"}, "tags"),
        (SPAN | {"signal": "si"}, "signal"),
        (SPAN | {"tag": ["顶压", "top_pressure"]}, "that signal's tags are 顶压"),
    ],
)
def test_a_slip_in_a_withdrawal_takes_out_nothing(api, asked, cause):
    post(api, {"顶压": [0.21, 0.22, 0.23]})
    reply = api.delete("/bf1/samples", params=asked)
    assert reply.status_code == 422 and cause in reply.text
    assert shown(api)["top_pressure"] == [210, 220, 230]


@pytest.mark.parametrize("role", [Role.VIEWER, Role.OPERATOR, Role.INGEST])
def test_only_an_engineer_may_withdraw(api, role):
    reply = api.delete("/bf1/samples", params=SPAN, headers=key_of(api, "other", role))
    assert reply.status_code == 403
