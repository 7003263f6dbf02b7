"""Posts as control systems send them: with bad cells, wrong clocks and stuck heat numbers."""

import json

import pytest

from tests.plants import heats, read
from tuyere.api.routes.data import Receipt
from tuyere.core.roles import Role
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso, time_of

STATE = json.dumps({"Name": "I/O Timeout", "Value": 246, "IsSystem": True})


def stored(api, signal="top_pressure", unit="bf2"):
    found = api.get(f"/{unit}/samples", params={"signal": signal}).json()
    return list(zip(map(time_of, found["time"]), found["values"].get(signal, []), strict=True))


def post(api, rows, tag="top_pressure", **options):
    body = {"time": [iso(time) for time, _ in rows], "values": {tag: [v for _, v in rows]}}
    return api.post("/bf2/samples", json=body, **options).raise_for_status().json()


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize(
    "cell", ['"Bad Input"', "NaN", "-Infinity", "1e999", "9" * 400, "true", STATE, "[1]", '"1,234"']
)
def test_a_cell_that_is_no_number_costs_only_itself(api, clock, cell, rows):
    times = [clock.now - n * MINUTE for n in range(rows, 0, -1)]
    values = {
        "top_pressure": [220.5, 777, *[222] * (rows - 2)],
        "si": ["0.4"] + [None] * (rows - 1),
    }
    body = json.dumps({"time": [*map(iso, times)], "values": values}).replace("777", cell)
    receipt = Receipt(**api.post("/bf2/samples", content=body).json())
    [left_out] = receipt.left_out
    assert left_out.count == 1 and left_out.first.startswith("values.top_pressure.1, ")
    assert receipt.bad == {"top_pressure": {"not a number": 1}}
    assert stored(api)[:3] == list(zip(times, [220.5, None, 222], strict=False))
    assert stored(api, "si") == [(times[0], 0.4)]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("time", ["soon", None, {}, "1970-01-01T00:00:00Z", "2030-01-01T00:00:00Z"])
def test_a_row_without_a_usable_time_costs_only_itself(api, clock, time, as_file):
    times = [iso(clock.now - MINUTE), time, iso(clock.now)]
    body = json.dumps({"time": times, "values": {"top_pressure": [220, 221, 222]}})
    table = "time,top_pressure\n" + "".join(f"{t},{220 + n}\n" for n, t in enumerate(times))
    receipt = api.post("/bf2/samples", content=table if as_file else body).json()
    assert (receipt["stored"], [each["count"] for each in receipt["left_out"]]) == (2, [1])
    assert stored(api) == [(clock.now - MINUTE, 220), (clock.now, 222)]


def test_a_faulty_tag_costs_only_itself(api, clock):
    values = {"top_pressure": [220], "short": [], "a\x00": [1], "coded": [1], "TOP_PRESSURE": [9]}
    body = {"time": [iso(clock.now)], "values": values, "quality": {"coded": [0], "other": [0]}}
    assert len(api.post("/bf2/samples", json=body).json()["left_out"]) == 5
    assert stored(api) == [(clock.now, 220)]


@pytest.mark.parametrize(
    ("table", "cause", "first"),
    [
        ('time,top_pressure,blast_volume\n{0},220,"1,234"', "`decimal", "'blast_volume', '1,234'"),
        ("time;top_pressure;blast_volume\n{0};220;4.200 m3/min", "`decimal", "'4.200'"),
        ("time,top_pressure,si,si quality\n{0},220,1,192", "`quality`", "'si'"),
        ("tag,time,value,quality\ntop_pressure,{0},220,Good\nsi,{0},1,192", "`quality`", "'si'"),
        ("time,top_pressure," + "x" * 201 + "\n{0},220,1", "not a name", "column 3"),
        ("tag,time,value\ntop_pressure,{0},220\n" + "x" * 201 + ",{0},1", "not a name", "file"),
    ],
)
def test_a_posted_file_keeps_the_rest_where_an_import_is_refused(api, clock, table, cause, first):
    table = table.format(iso(clock.now))
    [left_out] = api.post("/bf2/samples", content=table).json()["left_out"]
    assert left_out["count"] == 1 and cause in left_out["cause"] and first in left_out["first"]
    assert stored(api) == [(clock.now, 220)] and not stored(api, "si")
    assert not any(value for _, value in stored(api, "blast_volume"))
    with pytest.raises(InputError, match=cause):
        read(table)


@pytest.mark.parametrize("cells", [None, 300, "Good", {}])
@pytest.mark.parametrize("part", ["values", "quality"])
@pytest.mark.parametrize("rows", [1, 300])
def test_a_tag_without_a_list_costs_only_itself(api, clock, part, cells, rows):
    values = {"top_pressure": [220] * rows, "si": [0.4] * rows}
    body = {"time": [iso(clock.now - n * MINUTE) for n in range(rows)], "values": values}
    body.setdefault(part, {})["si"] = cells
    receipt = api.post("/bf2/samples", json=body).json()
    assert receipt["stored"] == rows and "'si'" in receipt["left_out"][0]["first"]


def test_a_bound_or_a_unit_in_a_cell_is_read_as_in_a_file(api, clock):
    cells = {"Si": ["<0.10", ">1.5"], "top_pressure": ["0.22 MPa", ">300"]}
    times = [clock.now - MINUTE, clock.now]
    api.post("/bf2/samples", json={"time": [*map(iso, times)], "values": cells})
    assert [value for _, value in stored(api, "si")] == [0.1, 1.5]
    assert [value for _, value in stored(api)] == [220, None]
    api.post("/eaf1/heats", json=[{"time": iso(clock.now), "tap_temperature": "1630 °C"}])
    assert listed(api, clock)[0]["tap_temperature"] == 1630


def test_true_is_a_good_quality_and_is_not_the_code_1(api, clock):
    times = [iso(clock.now - n * MINUTE) for n in (3, 2, 1, 0)]
    body = {"values": {"si": [0.4] * 4}, "quality": {"si": [True, 1, False, {"Value": 192}]}}
    api.post("/bf1/samples", json=body | {"time": times})
    assert [value for _, value in stored(api, "si", "bf1")] == [0.4, None, None, None]


def test_workers_agree_on_two_clocks_of_one_key_and_on_one_that_is_put_right(
    worker, backend, clock
):
    workers, start = [worker(**backend), worker(**backend)], clock.now
    key = {"Authorization": f"Bearer {workers[0].service.keys.create('dcs', Role.INGEST)}"}
    fast = [(start + (n + 6 * (n < 8)) * MINUTE + 20_000 * (n < 8), 200 + n) for n in range(12)]
    for n in range(12):
        api, clock.now = workers[n % 2], start + n * MINUTE
        receipt = post(api, fast[max(n - 3, 0) : n + 1], headers=key)
        assert post(api, [(clock.now, 30 + n)], "coal_rate", headers=key)["stored"] == 1
        if n == 5:
            assert "clock is 6.3 min ahead" in receipt["notes"][0] and receipt["stored"] == 1
            assert api.get("/bf2").json()["data"]["clock_errors"] == {"dcs": 380}
            assert 'clock_error_seconds{unit="bf2"} 380' in api.get("http://test/metrics").text
    assert stored(api) == [(start + n * MINUTE, 200 + n) for n in range(12)]
    assert stored(api, "coal_rate") == [(start + n * MINUTE, 30 + n) for n in range(12)]
    assert "clock_errors" not in api.get("/bf2").json()["data"]
    shown = api.get("/bf2/samples/versions", params={"tag": "top_pressure"}).json()["samples"]
    given = [each["versions"][-1].get("given_time", each["time"]) for each in shown]
    assert given == [iso(time) for time, _ in fast]


def test_what_a_fast_clock_s_first_windows_stored_is_withdrawn(api, clock):
    start, error = clock.now, 7 * MINUTE + 13_000
    for n in range(9, 13):
        clock.now = start + n * MINUTE
        post(api, [(start + m * MINUTE + error, 200 + m) for m in range(n - 9, n + 1)])
    assert stored(api) == [(start + n * MINUTE, 200 + n) for n in range(13)]


@pytest.mark.parametrize("as_file", [False, True])
def test_local_times_in_the_repeated_hour_are_placed_by_their_arrival(api, clock, as_file):
    start = time_of("2024-10-26T23:40:00Z")
    walls = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"]
    for n, wall in enumerate(f"2024-10-27 {each}" for each in walls):
        clock.now = start + n * 20 * MINUTE
        body = json.dumps({"time": [wall], "values": {"top_pressure": [220]}})
        api.post("/bf2/samples", content=f"time,top_pressure\n{wall},220" if as_file else body)
    assert stored(api) == [(start + n * 20 * MINUTE, 220) for n in range(8)]


def listed(api, clock):
    span = {"from": iso(clock.now - 2 * DAY), "to": iso(clock.now + DAY)}
    return api.get("/eaf1/heats", params=span).json()["heats"]


def test_bad_cells_and_rows_cost_no_other_heat(api, clock):
    rows = [
        {"heat": 1, "time": iso(clock.now - HOUR), "tap_temperature": "1630", "energy": True},
        {"heat": 2, "time": iso(clock.now), "tap_temperature": "Bad Input"},
        {"heat": 3, "tap_temperature": 1600},
        {"heat": "\x00", "time": iso(clock.now)},
    ]
    receipt = api.post("/eaf1/heats", json=rows).json()
    assert [each["count"] for each in receipt["left_out"]] == [2, 1, 1]
    assert [heat["tap_temperature"] for heat in listed(api, clock)] == [1630, None]
    assert api.post("/eaf1/heats", json=rows[2:]).json()["field"] == "0.time"


@pytest.mark.parametrize("row", [None, 7, []])
def test_a_heat_that_is_no_object_costs_only_itself(api, clock, row):
    heat = {"heat": 1, "time": iso(clock.now), "tap_temperature": 1630}
    receipt = api.post("/eaf1/heats", json=[row, heat]).json()
    assert (receipt["stored"], [each["count"] for each in receipt["left_out"]]) == (1, [1])
    assert api.post("/eaf1/heats", json=[row]).status_code == 422


def test_heats_from_a_fast_clock_are_dated_by_their_arrival(api, clock):
    start = clock.now
    for n, delay in enumerate([3 * MINUTE, 0, 5 * MINUTE, MINUTE]):
        clock.now = start + n * HOUR + delay
        row = {"heat": n, "time": iso(start + (n + 8) * HOUR), "tap_temperature": 1600 + n}
        api.post("/eaf1/heats", json=[row])
    times = [(heat["time"], heat["given_time"]) for heat in listed(api, clock)]
    assert times == [(iso(start + n * HOUR), iso(start + (n + 8) * HOUR)) for n in range(4)]


def test_late_heats_from_a_clock_that_is_put_right_keep_their_order(api, clock):
    start = clock.now
    for n, delay in enumerate([3, 9, 5, 14, 4, 8, 6, 12, 7, 15, 4]):
        clock.now, time = start + (50 * n + delay) * MINUTE, start + 50 * n * MINUTE
        row = {"heat": n, "time": iso(time + HOUR * (n < 7)), "tap_temperature": 1600 + n}
        api.post("/eaf1/heats", json=[row])
        assert n < 7 or listed(api, clock)[n]["time"] == iso(time)
    assert [heat["tap_temperature"] for heat in listed(api, clock)] == [*range(1600, 1611)]


@pytest.mark.parametrize("columns", [["tap_temperature"], ["tap_temperature", "energy", "minutes"]])
@pytest.mark.parametrize("how", ["one by one", "the last three", "as a file"])
def test_heats_under_a_stuck_number_are_kept_apart_and_can_be_corrected(api, clock, columns, how):
    times = [clock.now + n * 50 * MINUTE for n in range(8)]
    table = heats(8)[columns].assign(heat="H7", time=[*map(iso, times)])
    rows = table.to_dict("records")
    for n, clock.now in enumerate(times):
        if how != "as a file":
            sent = rows[n if how == "one by one" else max(n - 2, 0) : n + 1]
            receipt = api.post("/eaf1/heats", json=sent).json()
    if how == "as a file":
        receipt = api.post("/eaf1/heats", content=table.to_csv(index=False)).json()
    assert ["'H7' seems stuck" in note for note in receipt["notes"]] == [True]
    api.post("/eaf1/heats", json=[{"heat": "H7", "time": iso(times[3]), "tap_temperature": 1555}])
    kept = listed(api, clock)
    assert [(h["time"], len(h["replaced"])) for h in kept] == [
        (iso(time), n == 3) for n, time in enumerate(times)
    ]


@pytest.mark.parametrize(
    "correction",
    [
        {"minutes_later": 60},
        {"minutes_later": -120, "tap_temperature": 1650},
        {"minutes_later": 10, "tap_temperature": 1650, "energy": 2100, "minutes": 9},
    ],
)
def test_a_real_correction_stays_one(api, clock, correction):
    row = {"heat": "H7", "tap_temperature": 1630, "energy": 2000, "minutes": 8}
    api.post("/eaf1/heats", json=[row | {"time": iso(time := clock.now)}])
    clock.now, mended = clock.now + 2 * HOUR, row | correction
    mended["time"] = iso(time + mended.pop("minutes_later") * MINUTE)
    assert api.post("/eaf1/heats", json=[mended]).json()["notes"] == []
    assert [heat["time"] for heat in listed(api, clock)] == [mended["time"]]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ([(0, 1560, 9), (28, 1640, 9)], 1),
        ([(0, None, 2), (45, 1640, 9)], 1),
        ([(50 * n, 1640, 9) for n in range(5)], 5),
    ],
)
def test_probes_are_one_heat_and_equal_heats_are_not(api, clock, rows, count, as_file):
    start, table = clock.now, "heat,time,tap_temperature,energy,minutes\n"
    for minute, temperature, energy in rows:
        clock.now = start + minute * MINUTE
        row = {"heat": "A", "time": iso(clock.now), "tap_temperature": temperature}
        row |= {"energy": energy, "minutes": energy if count == 1 else None}
        table += ",".join(str(cell or "") for cell in row.values()) + "\n"
        if not as_file:
            api.post("/eaf1/heats", json=[row])
    if as_file:
        api.post("/eaf1/heats", content=table)
    assert len(listed(api, clock)) == count
