import asyncio
import json

import pytest

from tests.plants import PLANT, T0, heats
from tuyere.api import bodies
from tuyere.api.routes.data import Receipt
from tuyere_models.core.times import DAY, MINUTE, iso
from tuyere_models.data.events import Recent

TIMES = [iso(T0 + n * MINUTE) for n in range(3)]
SPAN = {"from": TIMES[0], "to": TIMES[-1]}


def stored(api, unit="bf1"):
    return api.get(f"/{unit}/samples", params=SPAN).json()["values"]


def test_samples_come_back_by_signal_in_its_unit_with_bad_ones_null(worker, backend):
    api = worker(**backend)
    body = {
        "time": TIMES,
        "values": {"顶压": [0.22, 0.221, -9999], "SI": [0.4, 0.5, None], "Other Tag": [1, 2, 3]},
        "quality": {"SI": [192, 0, None]},
    }
    receipt = Receipt(**api.post("/bf1/samples", json=body).json())
    assert (receipt.received, receipt.stored, receipt.unmapped) == (8, 8, ["Other Tag"])
    assert receipt.bad == {"top_pressure": {"sentinel": 1}, "si": {"bad quality": 1}}
    assert api.get("/bf1/samples", params=SPAN).json() == {
        "time": TIMES,
        "values": {"top_pressure": [220, 221, None], "si": [0.4, None, None]},
    }
    assert api.post("/bf1/samples", json=body).json()["stored"] == 0


def test_a_correction_wins_a_null_erases_nothing_and_bad_quality_withdraws(worker, backend):
    api = worker(**backend)
    api.post("/bf1/samples", json={"time": TIMES, "values": {"si": [0.4, 0.4, 0.4]}})
    again = {
        "time": TIMES,
        "values": {"si": [0.5, None, None]},
        "quality": {"si": [None, None, "Bad"]},
    }
    assert api.post("/bf1/samples", json=again).json()["stored"] == 2
    assert stored(api) == {"si": [0.5, 0.4, None]}


def test_a_file_in_local_time_stores_what_json_does(api):
    text = "时间;顶压\n01.03.2024 08:00;0,22\n01.03.2024 08:01;I/O Timeout\n"
    assert api.post("/bf1/samples", content=text.encode("gbk")).json()["stored"] == 2
    assert stored(api) == {"top_pressure": [220, None]}
    assert (
        api.post("/bf1/samples", json={"time": TIMES[:1], "values": {"顶压": [0.22]}}).json()[
            "stored"
        ]
        == 0
    )


def test_a_wrong_unit_is_named_and_can_be_mended_afterwards(worker):
    api = worker(PLANT.replace('"MPa"', '"kPa"'))
    [note] = api.post("/bf1/samples", json={"time": TIMES[:1], "values": {"顶压": [0.22]}}).json()[
        "notes"
    ]
    assert 'fits unit = "MPa"' in note
    assert stored(worker(PLANT)) == {"top_pressure": [220]}


def body(**changes):
    return json.dumps({"time": TIMES, "values": {"si": [0.4, 0.5, 0.6]}} | changes)


@pytest.mark.parametrize(
    ("content", "field"),
    [
        (body(time=["yesterday"] * 3), "time.0"),
        (body(time=["1970-01-01T00:00:00Z"] * 3), "time.0"),
        (body(time=TIMES[:2]), "values.si"),
        (body(values={"si": 0.4}), "values.si"),
        (body(value={}), "value"),
        (body(values={"a\x00": [1] * 3}), None),
        (body()[:-5], None),
        ("[" * 100_000, None),
        ("time,si\nsoon,0.5\n", None),
    ],
    ids=range(9),
)
def test_a_request_that_cannot_be_understood_stores_nothing_and_names_the_field(
    api, content, field
):
    reply = api.post("/bf1/samples", content=content)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert reply.json().get("field") == field
    assert stored(api) == {}


def test_an_error_does_not_grow_with_the_body(api):
    reply = api.post("/bf1/samples", content=body(values={"x" * 9000: ["bad"] * 50_000}))
    assert reply.status_code == 422 and len(reply.content) < 1000


def test_a_body_past_a_limit_is_refused(api):
    chunked = (bytes(1 << 20) for _ in range((bodies.DATA_BYTES >> 20) + 1))
    rows = "time,si\n" + f"{TIMES[0]},0.4\n" * (bodies.DATA_LIMITS.rows + 1)
    for content in (chunked, rows, "[" + "0," * 2_000_001, body(time=TIMES[:1] * 200_001)):
        assert api.post("/bf1/samples", content=content).status_code == 413
    assert api.post("/bf1/samples", files={"file": b"time,si"}).status_code == 415
    assert stored(api) == {}


def test_heats_are_the_same_from_a_file_and_from_json(worker, backend):
    api, table = worker(**backend), heats(5)
    assert api.post("/eaf1/heats", content=table.to_csv(index=False)).json()["stored"] == 5
    assert api.post("/eaf1/heats", json=table.to_dict("records")).json()["stored"] == 0
    correction = {"heat": "H4", "time": table["time"][3], "tap_temperature": 16}
    receipt = api.post("/eaf1/heats", json=[correction]).json()
    assert (receipt["stored"], receipt["bad"]) == (1, {"tap_temperature": {"impossible": 1}})
    kept = api.service.events.recent("eaf1", Recent("heat", 0, 10), T0 + DAY)
    assert len(kept) == 5 and kept[-1].body["energy"] == table["energy"][4]
    assert (iso(kept[-1].time), kept[-1].body["tap_temperature"]) == (table["time"][3], 16)


def test_columns_are_taken_by_their_names_and_never_by_their_places(api):
    shuffled = f"喷煤,Top Press,time,顶压\n31,0.5,{TIMES[0]},0.22\n"
    assert api.post("/bf1/samples", content=shuffled).json()["unmapped"] == ["Top Press"]
    assert stored(api) == {"top_pressure": [220], "coal_rate": [31]}


def test_a_body_that_stalls_or_is_compressed_is_refused(api, monkeypatch):
    assert (
        api.post("/bf1/samples", content="x", headers={"Content-Encoding": "gzip"}).status_code
        == 415
    )

    async def trickle():
        await asyncio.sleep(0.02)
        return {"type": "http.request", "body": b"t", "more_body": True}

    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.05)
    monkeypatch.setattr(bodies.Request, "receive", staticmethod(trickle))
    assert api.post("/bf1/samples", content=body()).status_code == 408
