import csv
import io
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import plants
from tests.bundles import deploy, reference
from tests.plants import T0, ms
from tuyere.api.routes.reports import ShiftReport
from tuyere.api.routes.tasks.tap_temperature import HeatsOut
from tuyere.reports.shift import shift_around
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_models.data.events import Event
from tuyere_models.files.batches import Batch
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS
from tuyere_models.scoring.entry import Entry

END = T0 + 8 * HOUR  # of the shift that begins at 08:00 in Shanghai


def post(api, minutes, unit="bf1", **tags):
    values = {tag: [of(n) for n in minutes] for tag, of in tags.items()}
    body = {"time": [iso(T0 + round(n * MINUTE)) for n in minutes], "values": values}
    api.post(f"/{unit}/samples", json=body).raise_for_status()


def report(api, unit="bf1", **asked):
    made = api.get(f"/{unit}/reports/shift", params=asked or {"at": iso(T0)}).json()
    ShiftReport.model_validate(made)
    return made


def sheet(api, headers=None, delimiter=",", **asked):
    reply = api.get("/bf1/reports/shift", params={"at": iso(T0), **asked}, headers=headers)
    return list(csv.reader(io.StringIO(reply.content.decode("utf-8-sig")), delimiter=delimiter))


@given(st.integers(0, 366 * 24).map(lambda hours: T0 + hours * HOUR), st.sampled_from([0, 1, -1]))
def test_shifts_follow_each_other_without_gap_or_overlap(hour, nudge):
    unit = plants.unit('shifts = ["22:00", "2:30", "14.00"]', zone="Europe/Berlin")
    start, end = shift_around(unit, hour + nudge)
    assert start <= hour + nudge < end
    assert shift_around(unit, start) == shift_around(unit, end - 1) == (start, end)
    assert shift_around(unit, end)[0] == end


@pytest.mark.parametrize(("night", "hours"), [("2024-03-31", 7), ("2024-10-27", 9)])
def test_a_night_shift_is_as_long_as_the_clocks_make_it(night, hours):
    unit = plants.unit("shifts = [06:00:00, 14:00:00, 22:00:00]", zone="Europe/Berlin")
    start, end = shift_around(unit, ms(f"{night}T00:00Z"))
    assert end - start == hours * HOUR


@pytest.mark.parametrize("shifts", ["[]", '["25:00"]', '["24:30"]', "[6]", '["early"]'])
def test_a_shift_that_is_no_time_of_day_is_refused(shifts):
    with pytest.raises(InputError, match="shifts"):
        plants.unit(f"shifts = {shifts}")


def test_levels_casts_and_gaps_are_the_shifts_own(api):
    minutes = [n for n in range(-60, 540) if not 100 < n < 130]
    post(api, minutes, 风量=lambda n: 4000 + 100 * (n % 2) if 0 <= n < 480 else 9000)
    post(api, minutes, 顶压=lambda n: -9999 if n >= 470 else 0.2)
    post(api, [10 + n / 100 for n in range(1, 99)], 风量=lambda n: 4000)  # a burst weighs no more
    post(api, [-1, 0, 300, 480], si=lambda n: 0.4 + n / 1000)
    post(api, [-2000], **{"O2 set": lambda n: 3.0, "喷煤": lambda n: 30.0})
    made = report(api)
    assert (made["from"], made["to"], made["complete"]) == (iso(T0), iso(END), True)
    levels = {row.pop("signal"): row for row in made["signals"]}
    assert levels["blast_volume"] == pytest.approx(
        {"unit": "m³/min", "count": 451, "mean": 4049.9, "sd": 50, "min": 4000, "max": 4100},
        abs=0.01,
    )
    assert (levels["top_pressure"]["mean"], levels["oxygen_enrichment"]["count"]) == (200, 480)
    assert [cast["si"] for cast in made["casts"]] == [0.4, 0.7]
    assert [(gap["from"], gap["minutes"], sorted(gap["signals"])) for gap in made["gaps"]] == [
        (iso(T0), 480, ["coal_rate"]),
        (iso(T0 + 100 * MINUTE), 30, ["blast_volume", "top_pressure"]),
        (iso(T0 + 469 * MINUTE), 11, ["top_pressure"]),
    ]


def test_an_analyser_that_draws_air_makes_a_gap_in_gas_use(api):
    gases = {"co": 25, "co2": 21, "h2": 2}
    post(
        api, range(480), **{g: lambda n, v=v: v / 20 if 9 < n < 19 else v for g, v in gases.items()}
    )
    assert [(gap["minutes"], gap["signals"]) for gap in report(api)["gaps"]] == [(10, ["eta_co"])]


def test_hourly_data_has_no_gap_until_three_hours_are_missed(api):
    post(api, [60 * n for n in range(-5, 9) if n not in (1, 4, 5, 6)], 风量=lambda n: 4000)
    assert [gap["minutes"] for gap in report(api)["gaps"]] == [240]


@pytest.mark.parametrize(("last_day", "gaps"), [(0, []), (5, []), (-4, [480])])
def test_a_daily_value_has_no_gap_until_it_is_three_days_late(api, last_day, gaps):
    post(api, [1440 * day - 60 for day in range(-9, last_day + 1)], 喷煤=lambda n: 30.0)
    assert [gap["minutes"] for gap in report(api)["gaps"]] == gaps


def test_a_counter_has_no_mean(worker):
    tags = '[units.eaf1.signals]\nkwh = { stages = "counter" }\npower = { stages = "rate" }\n'
    api = worker(plants.PLANT + tags)
    post(api, range(30), "eaf1", kwh=lambda n: 100 * n, power=lambda n: 60)
    assert [row["signal"] for row in report(api, "eaf1")["signals"]] == ["power"]


def test_a_shift_in_progress_runs_up_to_now(api, clock):
    clock.now = T0 + HOUR
    post(api, range(-30, 61), 风量=lambda n: 4000)
    made = report(api, format="json")
    assert (made["complete"], made["gaps"], made["grades"]["unrecorded"]) == (False, [], 60)
    assert sheet(api, format="csv")[2][4:6] == ["in progress", "2024-03-01 09:00:00"]
    coming = report(api, at=iso(T0 + DAY))
    assert (coming["until"], coming["grades"]["unrecorded"]) == (iso(T0 + DAY), 0)
    assert sheet(api, format="csv", at=iso(T0 + DAY))[2][4] == "not begun"


def test_the_time_in_each_grade_is_what_the_ledger_said(worker):
    api = worker(plants.PLANT_FOR_REFERENCE)
    version = deploy(api, "/bf2/models/health", reference("health"), "shadow")
    grades = dict.fromkeys(range(-10, 60), 9) | dict.fromkeys(range(60, 90), 4) | {90: None, 200: 9}
    for minute, grade in grades.items():
        answer = {
            "result": grade and {"grade": grade},
            "reason": None if grade else {"code": "gap"},
        }
        entry = Entry(T0 + minute * MINUTE, version, answer, T0)
        api.service.ledger.record(Slot("bf1", "health"), entry)
    made = report(api)["grades"]
    assert {grade: n for grade, n in made["minutes"].items() if n} == {"9": 65, "4": 30}
    assert (made["withheld"], made["unrecorded"]) == (5, 380)
    spells = api.get("/bf1/health/spells", params={"from": iso(T0), "to": iso(END)}).json()[
        "spells"
    ]
    assert [(each["grade"], each["withheld"]) for each in spells] == [
        (9, None),
        (4, None),
        (None, "gap"),
        (9, None),
    ]
    assert [a["to"] == b["from"] for a, b in pairwise(spells)] == [True, True, False]


def decided(api, note):
    advice = {"id": "a", "issued": iso(T0 - HOUR), "action": "adjust", "changes": []}
    advice["reasons"] = [Message("Go back.")]
    body = {"who": "-Li", "decision": "rejected", "note": note, "advice": advice}
    events = [Event("decision", "a", T0 + MINUTE, body)]
    api.service.intake.store("bf1", Batch(events=events), "li")


def test_the_sheet_is_in_local_time_and_no_note_is_a_formula(api):
    decided(api, '=HYPERLINK("x"),\n湿焦')
    for minute, matrix in ((-5, DEFAULT_BOUNDS.lower), (30, DEFAULT_BOUNDS.upper)):
        api.post("/bf1/matrices", json={"time": iso(T0 + minute * MINUTE), "matrix": matrix.body()})
    rows = sheet(api, format="csv")
    assert rows == sheet(api, {"Accept": "text/csv"})
    assert rows[2][:4] == ["bf1", "2024-03-01 08:00:00", "2024-03-01 16:00:00", "Asia/Shanghai"]
    assert ["2024-03-01 08:30:00", "ore", "angle", "1", "36.0", "41.0"] in rows
    assert rows[rows.index(["Advice and decisions"]) + 2] == [
        *("2024-03-01 07:00:00", "adjust", "Go back.", "2024-03-01 08:01:00"),
        *("'-Li", "rejected", '\'=HYPERLINK("x"),\n湿焦'),
    ]


def test_the_sheet_follows_the_readers_language_and_the_plants_decimal_mark(worker):
    api = worker(plants.PLANT.replace('quality = "opc_da"', 'decimal = ","'))
    decided(api, "hold")
    post(api, [5], si=lambda n: 0.45)
    rows = sheet(api, {"Accept-Language": "zh"}, ";", format="csv")
    assert ["2024-03-01 08:05:00", "0,45", "", ""] in rows and ["9", "优秀", "0,0"] in rows
    assert rows[rows.index(["建议与决定"]) + 2][2::2] == ["建议退回。", "'-Li", "hold"]


@pytest.mark.parametrize(
    ("asked", "status"),
    [({"from": iso(T0)}, 413), ({"at": iso(T0), "to": iso(T0)}, 422), ({"format": "pdf"}, 422)],
)
def test_a_report_that_cannot_be_made_is_refused(api, asked, status):
    assert api.get("/bf1/reports/shift", params=asked).status_code == status


def test_a_heat_shows_the_last_answer_before_its_measurement(api, clock, tap):
    deploy(api, "/eaf1/models/tap-temperature", tap.bundle)

    def ask(heat, probe):
        clock.now += MINUTE
        inputs = {"probe_temperature": probe, "energy": 900, "minutes": 5}
        return api.post("/eaf1/tap-temperature", json={"heat": heat, "inputs": inputs}).json()

    clock.now = T0
    _, last = ask("A", 1590), ask("A", 1610)
    rows = [{"heat": name, "time": iso(clock.now), "tap_temperature": 1620} for name in "AB"]
    api.post("/eaf1/heats", json=rows).raise_for_status()
    ask("A", 1630)  # with hindsight
    _, unmeasured = ask("C", 1600), ask("C", 1605)
    heats = api.get("/eaf1/heats").json()
    HeatsOut.model_validate(heats)
    assert [(each["heat"], each["tap_temperature"], each["answer"]) for each in heats["heats"]] == [
        ("A", 1620, last),
        ("B", 1620, None),
        ("C", None, unmeasured),
    ]
    assert report(api, "eaf1")["heats"] == heats["heats"]
    assert "A,2024-03-01 00:02:00,1620.0," in api.get("/eaf1/reports/shift?format=csv").text
