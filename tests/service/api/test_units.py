"""What the API tells of a unit, and of its stored data."""

import pytest

from tests.bundles import deploy
from tuyere_models.core.times import HOUR, MINUTE, SECOND, iso
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS


def post(api, clock, tag, every, ago, value=0.2):
    times = [iso(clock.now - ago - n * every) for n in range(20)]
    api.post("/bf1/samples", json={"time": times, "values": {tag: [value] * 20}}).raise_for_status()


def data(api, unit="bf1"):
    return api.get(f"/{unit}").json()["data"]


def test_a_key_is_told_its_role(api):
    assert api.get("http://test/v1/key").json() == {"name": "engineer0", "role": "engineer"}


@pytest.mark.parametrize(
    ("every", "ago", "stale"),
    [
        (10 * SECOND, 5 * MINUTE, False),
        (10 * SECOND, 6 * MINUTE, True),
        (HOUR, 2 * HOUR, False),
        (HOUR, 4 * HOUR, True),
    ],
)
def test_data_is_stale_by_its_own_pace_and_no_assay_hides_that(api, clock, every, ago, stale):
    assert data(api) == {"newest": None, "stale": True, "silent": []}
    post(api, clock, "顶压", every, ago)
    for tag in ("si", "O2 set", "unmapped"):
        post(api, clock, tag, 2 * HOUR, 0)
    assert data(api) == {"newest": iso(clock.now - ago), "stale": stale, "silent": []}


def test_one_silent_signal_is_named_and_a_steady_set_point_is_not(api, clock):
    post(api, clock, "风量", MINUTE, 0)
    for tag in ("顶压", "O2 set", "si"):
        post(api, clock, tag, MINUTE, HOUR)
    assert data(api) == {"newest": iso(clock.now), "stale": False, "silent": ["top_pressure"]}


def test_an_arc_furnace_is_as_fresh_as_its_heats(api, clock):
    heats = [
        {"heat": n, "time": iso(clock.now - n * HOUR), "tap_temperature": 1620} for n in (2, 3)
    ]
    api.post("/eaf1/heats", json=heats).raise_for_status()
    assert not data(api, "eaf1")["stale"]
    clock.now += 2 * HOUR
    assert data(api, "eaf1")["stale"]


def test_an_arc_furnace_that_posts_no_heat_is_as_fresh_as_its_questions(api, clock, tap):
    deploy(api, "/eaf1/models/tap-temperature", tap.bundle)
    api.post("/eaf1/tap-temperature", json={"heat": 1, "inputs": {}}).raise_for_status()
    assert data(api, "eaf1") == {"newest": iso(clock.now), "stale": False, "silent": []}
    clock.now += 4 * HOUR
    assert data(api, "eaf1")["stale"]


def test_samples_are_given_by_signal_and_as_means_of_steps(api, clock):
    seconds = [-150, -100, -70, -61, 0]
    values = {"顶压": [0.1, 0.2, -9999, 0.3, 0.4], "风量": [4000] * 5}
    api.post(
        "/bf1/samples",
        json={"time": [iso(clock.now + s * SECOND) for s in seconds], "values": values},
    )
    asked = {"from": iso(clock.now - 200 * SECOND), "to": iso(clock.now), "signal": "Top Pressure"}
    assert api.get("/bf1/samples", params=asked | {"step": "1min"}).json() == {
        "time": [iso(clock.now - n * MINUTE) for n in (2, 1, 0)],
        "values": {"top_pressure": [100, 250, 400]},
    }


@pytest.mark.parametrize(
    ("query", "status"),
    [("signal=nothing", 422), ("step=soon", 422), ("step=0", 422), ("step=1s", 413)],
)
def test_samples_that_cannot_be_given_name_the_field(api, query, status):
    refusal = api.get(f"/bf1/samples?{query}").json()
    assert (refusal["status"], refusal["field"]) == (status, query.partition("=")[0])


def test_the_last_matrix_is_the_one_in_force(api, clock):
    for hours, matrix in ((90, DEFAULT_BOUNDS.upper), (50, DEFAULT_BOUNDS.lower)):
        api.post(
            "/bf1/matrices", json={"time": iso(clock.now - hours * HOUR), "matrix": matrix.body()}
        )
    [only] = api.get("/bf1/matrices").json()["matrices"]
    assert {name: only[name] for name in ("time", "matrix")} == {
        "time": iso(clock.now - 50 * HOUR),
        "matrix": api.get("/bf1").json()["bounds"]["lower"],
    }


@pytest.mark.parametrize("path", ["../__init__.py", "%2e%2e/index.html", "nothing.js", "%00"])
def test_the_console_serves_only_its_own_files(api, path):
    assert (
        api.get("http://test/console/main.js").headers["content-type"].startswith("text/javascript")
    )
    assert api.get(f"http://test/console/{path}").status_code == 404


def test_the_first_heat_after_a_long_stop_is_new_as_soon_as_it_is_asked_about(api, clock, tap):
    deploy(api, "/eaf1/models/tap-temperature", tap.bundle)
    heats = [{"heat": n, "time": iso(clock.now - n * HOUR), "energy": 900} for n in (1, 2)]
    api.post("/eaf1/heats", json=heats).raise_for_status()
    clock.now += 200 * HOUR
    assert data(api, "eaf1")["stale"]
    api.post("/eaf1/tap-temperature", json={"heat": 3, "inputs": {}}).raise_for_status()
    assert data(api, "eaf1") == {"newest": iso(clock.now), "stale": False, "silent": []}
    clock.now += 4 * HOUR
    assert data(api, "eaf1")["stale"]
