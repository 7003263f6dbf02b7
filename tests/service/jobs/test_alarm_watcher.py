"""Alarms as the running service raises them, and as a replay of the same data does."""

import csv

import pytest

from tests.bundles import deploy, reference
from tests.plants import read
from tests.servers import sender
from tuyere.alarms.plant_rules import rules_of
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere.reports.replay_folder import write_replay
from tuyere.storage.ledger import GRACE
from tuyere.storage.models import Slot
from tuyere.storage.sources import SourceState, SourceStates
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso, time_of
from tuyere_models.data.steady import mark_tag
from tuyere_models.scoring.entry import Entry
from tuyere_training.simulators.histories import blast_furnace, converter

PLANT = """
[units.bf1]
kind = "blast_furnace"
timezone = "UTC"
signals.top_temperature = {}
signals.oxygen_enrichment = { on_change = true }
signals.si = { delay = "2h" }
targets.si = [0.35, 0.55]

[alarms.hot_top]
unit = "bf1"
signal = "top_temperature"
above = 450
"""
USUAL = {"top_temperature": 200, "blast_volume": 4000, "blast_pressure": 380, "top_pressure": 220}


def limit(name, signal, **keys):
    lines = "".join(f"{key} = {value!r}\n" for key, value in keys.items())
    return f'[alarms.{name}]\nsignal = "{signal}"\n{lines}'


class Site:
    """A worker whose jobs the test runs itself."""

    def __init__(self, api, clock):
        self.api, self.clock, self.service = api, clock, api.service
        for timer in api.service.scheduler.timers.values():
            timer.stop()

    def post(self, *ago, **values):
        """Rows from so many seconds ago. A value may be a list, with an entry for each."""
        times = [iso(self.clock.now - each * SECOND) for each in ago or [0]]
        columns = {t: v if isinstance(v, list) else [v] * len(times) for t, v in values.items()}
        self.api.post("/bf1/samples", json={"time": times, "values": columns}).raise_for_status()

    def run(self, seconds, every=None, **values):
        """Lets time pass. With `every`, the usual values are posted, or these in their place."""
        for _ in range(seconds // (every or seconds)):
            self.clock.now += (every or seconds) * SECOND
            if every:
                self.post(**USUAL | values)
            self.service.alarm_watcher.look()
        return self.states()

    def alarms(self):
        self.service.alarm_watcher.look()
        return self.api.get("http://test/v1/alarms").json()["alarms"][::-1]

    def states(self):
        return [(each["alarm"], each["state"]) for each in self.alarms()]

    def answers(self, task, minutes, result=None, code=None, step=1):
        """Records the same answer at each step, while data comes."""
        for _ in range(minutes):
            self.clock.now = (at := (self.clock.now // MINUTE + 1) * MINUTE) + GRACE
            self.post(**USUAL)
            if at % (step * MINUTE) == 0:
                self.record(task, at, result, code)
            self.service.alarm_watcher.look()
        return self.run(10)

    def record(self, task, at, result=None, code=None):
        reason = code and {"code": code, "message": Message("No frame has been posted.")}
        answer = {"task": task, "result": result, "reason": reason}
        self.service.ledger.record(Slot("bf1", task), Entry(at, "v", answer, self.clock.now))


@pytest.fixture
def start(worker, clock):
    def started(plant=PLANT, *tasks, **settings):
        site = Site(worker(plant, **settings), clock)
        for task in tasks:
            unit = next(iter(site.service.plant.units))
            deploy(site.api, f"/{unit}/models/{task}", reference(task))
        return site

    return started


def graded(grade, warning=False):
    said = {"label": "mild upset", "reasons": ["So."], "conditions": ["hanging"]}
    return {"grade": grade, "warning": warning, **said}


def test_a_limit_is_raised_at_once_and_cleared_beyond_its_deadband_by_one_of_two_workers(
    start, backend
):
    site, other = start(**backend), start(**backend)
    site.post(top_temperature=451)
    [alarm] = site.alarms()
    assert alarm["message"] == "top_temperature is 451 °C, above its limit of 450 °C."
    assert (alarm["at"], other.alarms()) == (iso(site.clock.now), [alarm])
    for value in (449, 452, 447):
        assert site.run(10, 10, top_temperature=value) == [("hot_top", "raised")]
    assert site.run(10, 10) == other.states() == [("hot_top", "cleared")]
    assert [each["state"] for each in other.alarms()[0]["changes"]] == ["raised", "cleared"]


def test_an_excursion_between_two_looks_or_before_a_restart_is_one_alarm(start):
    site = start()
    site.post(300, 290, 280, top_temperature=[200, 500, 200])
    [alarm] = site.alarms()
    assert time_of(alarm["cleared"]) - time_of(alarm["at"]) == 10 * SECOND
    site.post(20, 10, top_temperature=[500, 200])
    assert start().states() == start().states() == [("hot_top", "cleared")] * 2


def test_an_excursion_in_a_gap_that_is_filled_late_is_raised_once(start):
    site = start()
    site.run(10, 10, top_temperature=500)
    site.run(120, 60)
    site.post(40, 30, top_temperature=[500, 200])
    assert site.states() == site.run(120, 60) == [("hot_top", "cleared")] * 2


def test_a_sample_that_is_dated_ahead_clears_no_alarm(start):
    site = start()
    site.run(10, 10, top_temperature=500)
    site.post(-235, top_temperature=200)
    assert site.states() == site.run(120, 10, top_temperature=500) == [("hot_top", "raised")]
    assert site.run(10, 10) == [("hot_top", "cleared")]


def test_a_sender_whose_clock_is_ahead_raises_at_once_and_clears_when_its_time_has_come(start):
    site = start()
    site.post(-180, -190, top_temperature=[500, 200])
    assert site.states() == site.run(185) == [("hot_top", "raised")]
    assert site.run(10) == [("hot_top", "cleared")]


def test_a_delay_goes_on_through_a_restart_and_ends_between_two_samples(start):
    site = start(plant := PLANT + 'for = "45s"')
    site.run(30, 10, top_temperature=500)
    site.run(10, 10)
    assert site.run(40, 10, top_temperature=500) == []
    site = start(plant)
    assert site.run(14) == []
    assert site.run(2) == [("hot_top", "raised")]


def test_imports_and_old_or_bad_samples_raise_nothing(start, clock):
    site = start(PLANT, "health")
    rows = "".join(f"{iso(clock.now - n * MINUTE)},500\n" for n in range(5))
    batch = read(f"time,top_temperature\n{rows}", site.service.plant.units["bf1"])
    site.service.intake.store_import("bf1", [batch], "me", "file")
    site.post(602, 601, top_temperature=500)
    clock.now += GRACE
    site.record("health", clock.now - GRACE, graded(2))
    assert site.states() == site.run(10) == site.run(3600) == []
    site.post(top_temperature=9999)
    assert site.states() == []


def test_an_import_that_corrects_a_live_sample_raises_nothing(start, clock):
    site = start()
    site.run(60, 60)
    batch = read(f"time,top_temperature\n{iso(clock.now)},500\n", site.service.plant.units["bf1"])
    site.service.intake.store_import("bf1", [batch], "me", "file")
    assert site.run(5) == []


def test_a_value_that_stands_and_a_late_assay_raise_their_limits(start):
    rich = limit("rich", "oxygen_enrichment", above=5, **{"for": "3min"})
    site = start(PLANT + rich + limit("lean", "si", below=0.2))
    site.post(oxygen_enrichment=6)
    site.post(3600, si=0.1)
    assert site.run(120, 60) == [("lean", "raised")]
    site.post(60, si=0.4)
    assert site.run(120, 60) == [("lean", "cleared"), ("rich", "raised")]


LOW = "".join(limit(name, name, below=value / 2) for name, value in USUAL.items())


def test_a_stop_raises_one_of_the_limits_that_it_passes(start):
    site = start(PLANT + LOW)
    site.run(60, 60)
    stopped = dict.fromkeys(USUAL, 1) | {"top_temperature": 50}
    assert len(site.run(120, 60, **stopped)) == len(site.run(3600)) == 1


def test_a_restart_after_a_stop_raises_no_limit_that_was_held_back(start):
    site = start(PLANT + LOW)
    site.run(120, 60, **dict.fromkeys(USUAL, 1) | {"top_temperature": 50})
    assert len(site.run(60, 60)) == len(start(PLANT + LOW).states()) == 1


@pytest.mark.parametrize("zeros", [False, True])
def test_a_lost_link_is_one_alarm_that_a_restart_keeps(start, zeros):
    site = start(PLANT + LOW)
    site.run(180, 60)
    down = {"every": 60, **dict.fromkeys(USUAL, 0)} if zeros else {}
    assert site.run(240, **down) == []
    assert site.run(120, **down) == [("data_lost", "raised")]
    site = start(PLANT + LOW)
    assert site.run(60) == site.run(3600) == [("data_lost", "raised")]
    assert site.run(60, 60) == [("data_lost", "cleared")]


def test_a_value_that_is_marked_as_steady_is_not_lost_and_outlasts_a_delay(start):
    site = start(PLANT + 'for = "12min"')
    site.post(top_temperature=500)
    for minute in range(1, 14):
        assert site.run(60) == [("hot_top", "raised")] * (minute > 12)
        site.post(**{mark_tag("top_temperature"): 60 * minute})


def test_hourly_rows_are_not_lost_until_three_are_missed(start):
    site = start()
    site.post(7200, 3600, 0, **USUAL)
    assert site.states() == site.run(3 * 3600 - 10) == []
    assert site.run(20) == [("data_lost", "raised")]


@pytest.fixture
def source(monkeypatch, clock):
    """Sets the state of bf1's source, for every worker."""

    def becomes(state, ago=0):
        own = [SourceState("lab", "sql", "bf1", state, clock.now - ago)]
        monkeypatch.setattr(SourceStates, "all", lambda _: own)

    return becomes


@pytest.mark.parametrize("every", [None, 60])
def test_a_source_that_is_down_beside_live_or_only_old_data_is_one_alarm(start, source, every):
    site = start()
    site.post(3600, **USUAL)
    source("failing")
    assert site.states() == site.run(240, every) == []
    assert site.run(240, every) == [("source_down", "raised")]
    assert site.alarms()[0]["message"] == "The source lab is not working."
    source("starting")
    site = start()
    assert site.run(60, every) == [("source_down", "raised")]
    source("connected")
    assert site.run(5) == [("source_down", "cleared")]


def test_the_only_link_raises_one_alarm_when_it_is_lost_and_none_at_a_start(start, source, clock):
    start().run(120, 60)
    clock.now += HOUR
    source("stopped", HOUR)
    site = start()
    assert site.run(1) == []
    source("failing")
    assert [site.run(120) for _ in range(8)][-1] == [("data_lost", "raised")]
    assert site.run(60, 60) == [("data_lost", "cleared")]


def test_a_shelved_alarm_is_not_raised_until_its_time_is_up(start):
    site = start()
    site.run(60, 60, top_temperature=500)
    site.api.post("http://test/v1/alarms/1/shelve", json={"for": "5min"}).raise_for_status()
    for value in (200, 500, 200, 500):
        assert site.run(60, 60, top_temperature=value) == [("hot_top", "shelved")]
    site.run(60, 60, top_temperature=500)
    assert site.run(2) == [("hot_top", "cleared"), ("hot_top", "raised")]


@pytest.mark.parametrize("plant", [PLANT + "enabled = false", PLANT.replace("bf1", "bf2")])
def test_an_alarm_whose_rule_or_unit_is_gone_is_cleared(start, plant):
    start().run(60, 60, top_temperature=500)
    assert start(plant).states() == [("hot_top", "cleared")]


def test_an_upset_is_one_alarm_through_other_grades_silence_and_a_stop(start):
    site = start(PLANT + '[alarms.upset]\ninstructions.hanging = "Call {Li}."', "health")
    assert site.answers("health", 1, graded(4)) == [("upset", "raised")]
    assert site.alarms()[0]["instruction"].startswith("Call {Li}. Look at")
    for result in (graded(2), graded(7, warning=True), graded(3), graded(5)):
        site.answers("health", 2, result)
    assert site.answers("health", 20, code="frozen") == [("upset", "raised")]
    assert site.answers("health", 14, graded(8)) == [("upset", "raised")]
    assert site.answers("health", 2, graded(8)) == [("upset", "cleared")]
    assert site.answers("health", 1, graded(7, warning=True))[1:] == [("early_warning", "raised")]


def test_tasks_that_stay_silent_are_one_alarm(start):
    site = start(PLANT + '[alarms.task_silent]\nfor = "5min"', "health")
    assert site.answers("health", 8, code="short_history") == []
    assert site.answers("health", 10, code="frozen") == []
    assert site.answers("health", 2, code="frozen") == [("task_silent", "raised")]


def test_a_cold_hearth_stands_until_it_is_unlikely(start, clock):
    site = start(PLANT, "silicon")
    for value, expected in ((0.37, []), (0.33, ["raised"]), (0.36, ["raised"]), (0.5, ["cleared"])):
        clock.now += 2 * HOUR - clock.now % (2 * HOUR) - MINUTE
        steps = [{"value": value, "low": value - 0.1, "high": value + 0.1}]
        states = site.answers("silicon", 1, {"steps": steps}, step=120)
        assert [state for name, state in states if name == "cold_hearth"] == expected


def test_heat_level_judges_the_hearth_in_place_of_silicon_by_stated_bands_alone(start, clock):
    def states(p_low, p_high, later=1470.0, **now):
        clock.now += 2 * HOUR - clock.now % (2 * HOUR)
        site.record("silicon", clock.now, {"steps": [{"value": 0.2, "low": 0.1, "high": 0.3}]})
        clock.now -= MINUTE
        iron = {"band": {"low": 1490, "high": 1520, "source": "plant"}, "value": [later] * 8}
        si = {"band": {"source": "training"}, "p_low": [1] * 8, "p_high": [0] * 8}
        iron |= {"now": 1465.0, "p_low": [p_low] * 8, "p_high": [p_high] * 8}
        result = {"chill": False, "state": "normal", "judged_by": "hot_metal_temperature"} | now
        result["signals"] = {"si": si, "hot_metal_temperature": iron}
        found = site.answers("heat-level", 1, result, step=60)
        return [f"{name} {state}" for name, state in found if name.endswith("hearth")]

    site = start(PLANT, "silicon", "heat-level")
    assert states(0.1, 0.6) == states(0.35, 0) == []
    assert (
        states(0.45, 0) == states(0.25, 0) == states(0.1, 0, state="cold") == ["cold_hearth raised"]
    )
    assert "expected at 1470.0 °C" in site.alarms()[-1]["message"]
    assert states(0, 0.9) == ["cold_hearth cleared", "hot_hearth raised"]
    assert states(0.1, 0.1, chill=True)[1:] == ["hot_hearth cleared", "cold_hearth raised"]
    states(0, 0)
    states(0.1, 0, later=1495.0, state="cold")
    assert any("is at 1465 °C" in each["message"] for each in site.alarms())


def test_a_blow_s_end_point_is_one_alarm_that_clears_by_itself(start, clock):
    site = start(converter.PLANT, "slag-endpoint")
    for _ in range(5):
        clock.now += 5 * SECOND
        answer = {"result": {"blow": "7", "endpoint": True, "called_at": iso(clock.now)}}
        entry = Entry(clock.now, "v", answer | {"reason": None, "at": clock.now}, clock.now, "7")
        site.service.ledger.record(Slot("cv1", "slag-endpoint"), entry)
        assert site.states() == [("end_point", "raised")]
    assert site.run(180) == [("end_point", "cleared")]


def test_a_replay_raises_what_the_service_did_and_the_reports_list_it(start, clock, tmp_path):
    tight = limit("tight", "pressure_drop", above=200, instruction="=1+1", **{"for": "90s"})
    site = start(blast_furnace.PLANT + tight, "health")
    send = sender(site.api)
    furnace, first = DemoFurnace(send, clock.now + 2 * DAY - 5 * HOUR), clock.now
    furnace.catch_up(clock.now)
    furnace.bring_on("hang")
    for _ in range(40):
        clock.now += MINUTE - clock.now % MINUTE
        furnace.catch_up(clock.now)
        site.run(15)
        site.service.recorder.record_due()
        site.run(10)
    live = [(each["alarm"], each["at"], each["message"]) for each in site.alarms()]
    assert {"upset", "tight"} <= {name for name, *_ in live}
    service, out = site.service, tmp_path / "out"
    models = [("live", service.registry.loaded[Slot("bf1", "health")])]
    write_replay(
        service.stored["bf1"], rules_of(service.plant)["bf1"], models, first, clock.now, out
    )
    with (out / "alarms.csv").open(encoding="utf-8-sig") as file:
        rows = [*csv.DictReader(file)]
    assert [(row["alarm"], row["at"], row["message"]) for row in rows] == live
    assert "'=1+1" in {row["instruction"] for row in rows}
    assert f"There were {len(live)} in all" in (out / "report.html").read_text("utf-8")
    shift = send("GET", "/bf1/reports/shift", params={"from": iso(first)})
    assert [(each["alarm"], each["at"], each["message"]) for each in shift["alarms"]] == live
    sheet = site.api.get("/bf1/reports/shift", params={"from": iso(first), "format": "csv"})
    assert ",upset,high," in sheet.text
    metrics = site.api.get("http://test/metrics").text
    grade = send("GET", "/bf1/ledger/health")["entries"][-1]["answer"]["result"]["grade"]
    assert f'tuyere_grade{{unit="bf1"}} {grade}.0' in metrics
    assert 'tuyere_prediction{field="risk",task="health",unit="bf1"}' in metrics
    assert 'tuyere_alarm_state{alarm="upset",priority="high",unit="bf1"} 1.0' in metrics
