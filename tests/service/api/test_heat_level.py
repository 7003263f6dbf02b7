"""The heat level and decisions on coal, from the shipped model on the demo's furnace."""

import copy
import csv

import numpy as np
import pytest

from tests.bundles import deploy, reference
from tests.plants import T0, as_body, ms
from tuyere.api.routes.reports import ShiftReport
from tuyere.api.routes.tasks.heat_level.schemas import CoalDecisionsOut, HeatLevelResult
from tuyere.api.schemas.replies import Answer
from tuyere.demo.blast_furnace import FURNACE_PLANT
from tuyere.storage.models import Slot
from tuyere_models.core.times import HOUR, MINUTE, iso
from tuyere_models.scoring.entry import Entry
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import DEMO_SEED
from tuyere_training.simulators.histories.blast_furnace import PLANT, furnace_tables

SLOT = Slot("bf1", "heat-level")


@pytest.fixture(scope="module")
def cooling():
    """A furnace whose coal has stood still while wet coke cooled it, and its history."""
    furnace = Furnace(DEMO_SEED).on_other_days(1001)
    furnace.set_coal(52.5)
    first = furnace.advance(40 * 60)
    furnace.cool(12, 24 * 60)
    return furnace, [first, furnace.advance(6 * 60 + 10)]


class Shift:
    """The furnace, its control system and its operator's screen."""

    def __init__(self, api, clock, cooling, noise=0.0):
        self.api, self.clock, self.furnace = api, clock, copy.deepcopy(cooling[0])
        self._noise, self._random = noise, np.random.default_rng(0)
        deploy(api, "/bf1/models/heat-level", reference("heat-level"))
        for history in cooling[1]:
            self.post(history)

    def post(self, history):
        self.clock.now = T0 + self.furnace.minute * MINUTE
        tables = furnace_tables(history, T0)
        tables["signals"]["coal_rate"] += self._random.normal(0, self._noise, len(history.minutes))
        for table in (tables["signals"], tables["casts"]):
            if len(table):
                self.api.post("/bf1/samples", json=as_body(table)).raise_for_status()

    def run(self, hours):
        self.post(self.furnace.advance(round(60 * hours)))
        return self.ask()

    def ask(self, **query):
        answer = self.api.get("/bf1/heat-level", params=query).json()
        Answer[HeatLevelResult].model_validate(answer)
        return answer["result"]

    def decide(self, advice, decision, **more):
        path = f"/bf1/heat-level/recommendations/{advice['id']}/decision"
        return self.api.post(path, json={"decision": decision, **more})

    def log(self):
        log = self.api.get("/bf1/heat-level/decisions").json()
        CoalDecisionsOut.model_validate(log)
        return log

    def record(self):
        self.api.service.recorder.record(SLOT, self.clock.now // HOUR * HOUR)


@pytest.fixture
def shift(worker, clock, cooling):
    return Shift(worker(FURNACE_PLANT), clock, cooling)


@pytest.mark.parametrize("noise", [0, 0.4])
def test_accepted_advice_is_seen_in_the_coal_rate_and_its_effect_is_logged(
    worker, clock, cooling, noise
):
    shift = Shift(worker(FURNACE_PLANT), clock, cooling, noise)
    advice = shift.ask()["advice"]
    assert advice["action"] == "adjust" and advice["coal_rate"] > advice["present"]
    assert shift.decide(advice, "accepted").json()["applied"] is None
    shift.run(0.25)
    assert shift.log()["decisions"][0]["applied"] is None
    shift.furnace.set_coal(advice["coal_rate"])
    changed = clock.now
    assert shift.run(0.5)["no_advice"]["code"] == "coal_changed"
    shift.run(8)
    [row] = (log := shift.log())["decisions"]
    assert row["applied"]["as_advised"] and 0 <= ms(row["applied"]["time"]) - changed < 10 * MINUTE
    assert log["pooled"]["followed"]["recommendations"] == 1

    def mean_si(end):
        span = {"from": iso(end - 4 * HOUR + 1), "to": iso(end), "signal": "si"}
        return np.mean(shift.api.get("/bf1/samples", params=span).json()["values"]["si"])

    before, after = (mean_si(ms(row["applied"]["time"]) + hours * HOUR) for hours in (0, 8))
    assert row["after_8h"]["si_change"] == pytest.approx(after - before, abs=0.001)
    nearer = abs(before - 0.57) - abs(after - 0.57)
    assert row["after_8h"]["si_nearer"] == pytest.approx(nearer, abs=0.001)
    assert shift.api.get("/bf1/decisions").json()["decisions"] == []


def test_a_rate_may_be_set_first_and_logged_afterwards_but_no_other_rate_is_accepted(shift):
    advice = shift.ask()["advice"]
    shift.furnace.set_coal(chosen := advice["coal_rate"] + 1)
    shift.run(0.2)
    assert shift.decide(advice, "accepted").status_code == 409
    row = shift.decide(advice, "modified", coal_rate=chosen).raise_for_status().json()
    assert (row["applied"]["coal_rate"], row["applied"]["as_advised"]) == (chosen, False)


def test_a_decision_needs_a_rate_within_the_limits_and_advice_that_stands(shift):
    advice = shift.ask()["advice"]
    for sent in ({}, {"coal_rate": 66.5}, {"coal_rate": "53"}, {"coal_rate": True}, {"matrix": {}}):
        assert shift.decide(advice, "modified", **sent).status_code == 422
    assert shift.decide({"id": "unknown"}, "rejected").status_code == 404
    assert shift.decide(advice, "modified", coal_rate=54).json()["coal_rate"] == 54
    shift.run(1)
    assert "expired" in shift.decide(advice, "accepted").json()["detail"]
    assert shift.decide(advice, "rejected").status_code == 200


def test_a_late_assay_withdraws_advice_only_if_it_speaks_against_it(shift):
    def after_late(*assays):
        sampled = ms(advice["issued"]) - 6 * MINUTE - np.arange(len(assays))[::-1] * MINUTE
        body = {"time": [*map(iso, sampled.tolist())], "values": {"si": assays}}
        shift.api.post("/bf1/samples", json=body).raise_for_status()
        return shift.run(0.05)["advice"]

    advice = shift.ask()["advice"]
    revised = after_late(0.6, 0.61)
    assert revised["id"] != advice["id"] and revised["change"] > 0
    assert shift.decide(advice, "accepted").status_code == 200
    assert after_late(*np.linspace(0.8, 0.9, 12).tolist())["change"] <= 0
    assert "has changed" in shift.decide(revised, "accepted").json()["detail"]
    assert shift.decide(revised, "modified", coal_rate=54).status_code == 200


def test_an_upset_that_only_health_saw_ends_the_advice_but_not_the_forecast(shift):
    before, asked = shift.ask(), shift.clock.now
    shift.record()
    version = deploy(shift.api, "/bf1/models/health", reference("health"))
    upset = {"reason": None, "result": {"grade": 3, "reasons": []}}
    shift.api.service.ledger.record(
        Slot("bf1", "health"), Entry(asked + MINUTE, version, upset, asked + MINUTE)
    )
    during = shift.run(0.1)
    assert (during["advice"], during["no_advice"]["code"]) == (None, "voided")
    assert during["signals"].keys() == before["signals"].keys()
    assert shift.decide(before["advice"], "accepted").status_code == 409
    assert shift.ask(at=iso(asked))["advice"]["id"] == before["advice"]["id"]
    past = shift.api.get("/bf1/past/heat-level").json()["answer"]["result"]
    assert past["no_advice"]["code"] == "voided"
    assert shift.run(1)["advice"]


def test_without_limits_there_is_a_forecast_and_nothing_to_decide(worker, clock, cooling):
    shift = Shift(worker(PLANT), clock, cooling)
    assert shift.ask()["no_advice"]["code"] == "not_configured"
    assert shift.log()["decisions"] == []


def test_the_scorecard_and_the_shift_report_follow_the_ledger(shift):
    def report(**query):
        return shift.api.get("/bf1/reports/shift", params={"from": iso(start), **query})

    start = shift.clock.now // HOUR * HOUR
    assert (
        report().json()["heat_level"] is None and b"heat level" not in report(format="csv").content
    )
    shift.decide(shift.ask()["advice"], "rejected", note="Coke instead.")
    for _ in range(12):
        shift.clock.now = shift.clock.now // HOUR * HOUR + MINUTE
        shift.record()
        shift.run(1)
    [card] = shift.api.get("/bf1/scorecard?task=heat-level").json()["tasks"]["heat-level"]["live"]
    names = [f"{s} at {h} h" for s in ("si", "hot_metal_temperature") for h in (4, 8)]
    assert sorted(each["target"] for each in card["scores"]) == sorted(names)
    assert all(each["naive"]["mae"] and each["model"]["width"] for each in card["scores"])
    found = ShiftReport.model_validate(report().json())
    assert sum(found.heat_level.minutes.values()) == 12 * 60 and found.heat_level.minutes["cold"]
    assert found.coal_advice[0].decisions[0].note == "Coke instead."
    rows = csv.reader(report(format="csv").text.splitlines())
    assert ["rejected", "Coke instead."] in [row[-2:] for row in rows]
