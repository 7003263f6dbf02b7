"""Advice and decisions, from the shipped policy on its own simulated furnace."""

import copy
import re

import numpy as np
import orjson
import pytest

from tests.bundles import deploy, first_release, reference
from tests.plants import T0, ms
from tuyere.api.routes.tasks.charging.schemas import ChargingResult, DecisionsOut
from tuyere.api.schemas.replies import Answer
from tuyere.storage.models import Slot
from tuyere_models.core.times import HOUR, MINUTE, iso, iso_each
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.runtime.bundle import unpack
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks.charging.recipe_1.placement import matrix_of, table_of
from tuyere_models.tasks.health.risk import Risk
from tuyere_models.tasks.health.task import Health
from tuyere_training.simulators.blast_furnace import Fault, Upset
from tuyere_training.simulators.histories.blast_furnace import PLANT, demo_furnace


@pytest.fixture(scope="module")
def calm():
    furnace = demo_furnace(1001)
    return furnace, furnace.advance(36 * 60 + 30)


class Shift:
    """The furnace, its control system and its operator's screen."""

    def __init__(self, api, clock, calm, knows_matrix=True, bundle=reference):
        self.api, self.clock, self.furnace = api, clock, copy.deepcopy(calm[0])
        deploy(api, "/bf1/models/charging", bundle("charging"))
        self.post(calm[1])
        if knows_matrix:
            self.record(self.furnace.matrix.body(), T0)

    def post(self, history, **added):
        self.clock.now = T0 + self.furnace.minute * MINUTE
        values = {name: each + added.get(name, 0) for name, each in history.signals.items()}
        body = {"time": iso_each(T0 + (history.minutes + 1) * MINUTE), "values": values}
        content = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
        self.api.post("/bf1/samples", content=content).raise_for_status()

    def run(self, hours, **added):
        self.post(self.furnace.advance(round(60 * hours)), **added)
        return self.ask()

    def record(self, matrix, at=None):
        body = {"matrix": matrix, "time": iso(at or self.clock.now)}
        self.api.post("/bf1/matrices", json=body).raise_for_status()

    def charge(self, matrix):
        self.furnace.set_matrix(Matrix(**matrix))
        self.record(matrix)

    def ask(self):
        answer = self.api.get("/bf1/recommendation").json()
        Answer[ChargingResult].model_validate(answer)
        return answer["result"] or answer["reason"]

    def decide(self, advice, decision, **more):
        path = f"/bf1/recommendations/{advice['id']}/decision"
        return self.api.post(path, json={"decision": decision, **more})

    def log(self):
        log = self.api.get("/bf1/decisions").json()
        DecisionsOut.model_validate(log)
        return log


@pytest.fixture
def shift(worker, clock, calm):
    return Shift(worker(PLANT), clock, calm)


def test_advice_is_a_legal_step_that_truly_does_about_what_it_says(shift):
    advice, furnace = shift.ask(), shift.furnace
    assert advice["action"] == "adjust" and len({c["material"] for c in advice["changes"]}) == 1
    assert not violations(Matrix(**advice["matrix"])) + violations(Matrix(**advice["target"]))
    expected = advice["expected"]
    assert (
        min(expected["gain"], expected["uncertainty"], expected["settled"]["eta_co"]["value"]) > 0
    )
    before, after = (furnace.steady_state(Matrix(**advice[n])) for n in ("present", "matrix"))
    eta_co = expected["settled"]["eta_co"]
    assert eta_co["low"] - 0.1 < after.eta_co - before.eta_co < eta_co["high"] + 0.1
    saving = expected["saving"]
    assert saving["coke_kg_per_t"]["value"] == pytest.approx(4 * eta_co["value"], abs=0.03)
    assert saving["co2_kg_per_t"]["value"] == pytest.approx(12.6 * eta_co["value"], abs=0.1)
    paths = [expected["forecast"][side]["eta_co"]["value"] for side in ("with", "without")]
    effect = np.subtract(*paths)
    assert not effect[:20].any() and 0.3 < effect[-1] / eta_co["value"] <= 1.05


def test_advice_stays_the_same_on_every_worker_until_it_expires(shift, worker):
    first = shift.ask()
    late = {"time": [iso(shift.clock.now - 3 * HOUR)], "values": {"si": [0.9]}}
    shift.api.post("/bf1/samples", json=late).raise_for_status()
    assert shift.run(3.4) == first == worker(PLANT).get("/bf1/recommendation").json()["result"]
    later = shift.run(0.2)
    assert later["issued"] == first["expires"] and later["id"] != first["id"]


def test_steps_are_eight_hours_apart_though_the_same_matrix_is_posted_again(shift):
    shift.charge(matrix := shift.ask()["matrix"])
    changed = shift.clock.now
    waiting = shift.run(7.9)
    assert (waiting["action"], waiting["matrix"], waiting["changes"]) == ("hold", matrix, [])
    assert ms(waiting["expires"]) == changed + 8 * HOUR
    shift.record(matrix)
    assert "less than 8 h ago" not in shift.run(0.2)["reasons"][0]


def test_a_rising_pressure_drop_brings_advice_to_go_back_and_not_to_try_again(shift):
    advice = shift.ask()
    shift.charge(advice["matrix"])
    back = shift.run(8, blast_pressure=17)
    assert back["going_back"] and back["matrix"] == advice["present"]
    assert "Pressure drop is" in back["reasons"][0]
    shift.charge(back["matrix"])
    assert shift.run(8)["matrix"] != advice["matrix"]


@pytest.mark.parametrize("bundle", [reference, first_release])
def test_going_back_does_not_wait_for_a_long_interval_to_end(worker, clock, calm, bundle):
    shift = Shift(worker(PLANT + 'interval = "24h"'), clock, calm, bundle=bundle)
    shift.charge((advice := shift.ask())["matrix"])
    back = shift.run(4, blast_pressure=19)
    assert back["going_back"] and back["matrix"] == advice["present"]


def test_an_interval_of_days_counts_from_the_change_though_the_matrix_is_posted_again(
    worker, clock, calm
):
    shift = Shift(worker(PLANT + 'interval = "3d"'), clock, calm, bundle=first_release)
    for hours in range(-96, 36, 12):
        shift.record(shift.furnace.matrix.body(), T0 + hours * HOUR)
    advice = shift.ask()
    assert (advice["action"], advice["evidence"], advice["trial"]) == ("adjust", None, None)


def test_a_gap_of_an_hour_counts_as_a_stop_wherever_it_falls(shift):
    shift.furnace.fail_sensor(minutes=70)
    shift.run(2)
    assert {shift.run(0.25)["code"] for _ in range(4)} == {"restart"}


def test_one_change_counts_for_one_recommendation_however_idle_angles_are_recorded(shift):
    first = shift.ask()
    shift.decide(first, "rejected").raise_for_status()
    second = shift.run(4)
    table = table_of(Matrix(**second["matrix"]))
    table[:, 0] *= table[:, 1] > 0
    shift.record(matrix_of(table).body())
    shift.decide(second, "accepted").raise_for_status()
    log = shift.log()
    assert [each["charged"] and each["charged"]["as_advised"] for each in log["decisions"]] == [
        None,
        True,
    ]
    assert [each["recommendations"] for each in log["pooled"].values()] == [1, 1]


@pytest.mark.parametrize(
    ("trouble", "hours", "code"),
    [
        (lambda f: f.bring_on(Upset.HANGING, 5), 0.4, "upset"),
        (lambda f: f.stop(120), 5 / 60, "off_blast"),
        (lambda f: f.stop(120), 1.5, "off_blast|upset"),
        (lambda f: f.stop(120), 10, "restart"),
        (lambda f: f.fail_sensor(minutes=60), 0.9, "stale"),
        (lambda f: f.fail_sensor("co", "co2", minutes=60, fault=Fault.AIR), 0.9, "bad_data"),
    ],
)
def test_advice_is_withheld_at_once_when_the_furnace_or_its_data_fail(shift, trouble, hours, code):
    assert shift.ask()["action"] == "adjust"
    trouble(shift.furnace)
    assert shift.run(hours)["code"] in code.split("|")


def test_advice_waits_while_the_live_health_model_warns_and_then_stands_again(shift, monkeypatch):
    deploy(shift.api, "/bf1/models/health", reference("health"))
    advice = shift.ask()
    with monkeypatch.context() as patch:
        patch.setattr(Risk, "chance", lambda _, sizes: np.full(len(sizes), 0.5))
        assert shift.run(0.1)["code"] == "warning"
        assert shift.decide(advice, "accepted").status_code == 409
    assert shift.run(0.25) == advice


def test_advice_needs_a_known_matrix_within_the_bounds(worker, clock, calm):
    shift = Shift(worker(PLANT), clock, calm, knows_matrix=False)
    assert shift.ask()["code"] == "matrix_unknown"
    matrix = shift.furnace.matrix
    shift.record((matrix | {"ore_rings": (3, *matrix["ore_rings"][1:])}).body())
    refusal = shift.ask()
    assert refusal["code"] == "out_of_bounds" and "ore_rings_1 is 3" in refusal["message"]


def test_the_units_limits_bind_a_policy_that_was_trained_under_others(worker, clock, calm):
    still = PLANT.replace("centre_rings = true", "angle = 0\nrings = 0")
    advice = Shift(worker(still), clock, calm).ask()
    assert advice["matrix"] == advice["target"] == advice["present"]


def test_decisions_are_appended_with_what_was_charged_and_what_followed(
    worker, backend, clock, calm
):
    shift = Shift(worker(PLANT, **backend), clock, calm)
    advice, decided = shift.ask(), shift.clock.now
    shift.decide(advice, "rejected", note="<b>wet\x00coke</b>").raise_for_status()
    for _ in range(2):
        shift.decide(advice, "accepted").raise_for_status()
    assert shift.ask() == advice  # accepting is not charging
    first, second = shift.log()["decisions"]
    assert (first["who"], first["note"]) == ("engineer0", "<b>wet\x00coke</b>")
    assert (second["matrix"], second["charged"], second["after_8h"]) == (
        advice["matrix"],
        None,
        None,
    )

    shift.charge(advice["matrix"])
    health = unpack(content := reference("health"))
    shift.api.service.models.add(Slot("bf1", "health"), health, content, "ann")
    for minute, grade in enumerate([4] * 30 + [8] * 90, 1):
        said = Entry(
            decided + minute * MINUTE, health.version, {"result": {"grade": grade}}, decided
        )
        shift.api.service.ledger.record(Slot("bf1", "health"), said)
    shift.run(9, co2=1.5, co=-1.5)
    last = shift.log()["decisions"][-1]
    assert last["charged"]["as_advised"] and last["after_24h"] is None
    stepped = advice["expected"]["settled"]["eta_co"]["value"]
    assert last["after_8h"]["eta_co_change"] == pytest.approx(3.2 + stepped, abs=1.2)
    assert last["after_8h"]["hours_by_grade"] == {"4": 0.5, "8": 1.5}
    assert last["after_8h"]["upset_percent"] == 25
    shift.run(22)
    log = shift.log()
    assert log == shift.log() and log["decisions"][-1]["after_24h"]["eta_co_change"] is not None
    assert [each["recommendations"] for each in log["pooled"].values()] == [1, 0]


def test_stale_advice_can_be_rejected_but_not_taken(shift):
    advice = shift.ask()
    shift.run(4)
    assert "expired" in shift.decide(advice, "accepted").json()["detail"]
    assert shift.decide(advice, "rejected").status_code == 200


def test_a_matrix_may_be_charged_first_and_the_decision_logged_afterwards(shift):
    advice = shift.ask()
    shift.charge(advice["matrix"])
    assert shift.decide(advice, "modified", matrix=advice["present"]).status_code == 409
    assert shift.decide(advice, "accepted").json()["charged"]["as_advised"]


def test_decisions_that_make_no_sense_are_refused(shift):
    advice = shift.ask()
    assert shift.decide({"id": "20240301T0800-0"}, "accepted").status_code == 404
    assert shift.decide(advice, "modified").json()["field"] == "matrix"
    assert shift.decide(advice, "accepted", matrix=advice["present"]).json()["field"] == "matrix"
    assert shift.decide(advice, "maybe").json()["field"] == "decision"
    assert shift.log()["decisions"] == []


def heat_the_top(shift, minutes=20):
    """Nobody asks meanwhile. Returns the samples as they would have been without it."""
    history, rise = shift.furnace.advance(minutes), np.minimum(np.arange(minutes) * 100, 300)
    shift.post(history, **{f"top_temperature_{n}": rise for n in range(1, 5)})
    return history


def settle(shift, minutes=90):
    shift.post(shift.furnace.advance(minutes))


def assert_only_rejected(shift, advice, why):
    for decision, matrix in (("accepted", None), ("modified", advice["present"])):
        refused = shift.decide(advice, decision, matrix=matrix)
        assert refused.status_code == 409 and why in refused.json()["detail"]
    assert shift.log()["decisions"] == []
    assert shift.decide(advice, "rejected").status_code == 200


def test_advice_cannot_be_taken_during_an_upset(shift):
    advice = shift.ask()
    heat_the_top(shift)
    assert_only_rejected(shift, advice, "Top temperature")


def test_an_upset_that_nobody_saw_voids_advice_on_every_worker_until_the_next(shift, worker):
    advice, before = shift.ask(), shift.clock.now
    heat_the_top(shift)
    settle(shift)
    elsewhere = worker(PLANT).get("/bf1/recommendation").json()["reason"]
    assert elsewhere == shift.ask() and elsewhere["code"] == "voided"
    assert elsewhere["message"].endswith(f"New advice is due at {advice['expires']}.")
    as_of_then = shift.api.get("/bf1/recommendation", params={"at": iso(before)}).json()
    assert as_of_then["result"] == advice
    assert_only_rejected(shift, advice, "made the advice void")
    fresh = shift.run(2)
    assert fresh["issued"] == advice["expires"]
    assert shift.decide(fresh, "accepted").status_code == 200


def test_past_advice_stands_until_it_was_found_void(shift):
    advice, before = shift.ask(), shift.clock.now
    shift.api.service.recorder.record(Slot("bf1", "charging"), before)
    heat_the_top(shift)
    shift.ask()
    then, since = (
        shift.api.get("/bf1/past/charging", params={"at": iso(at)}).json()
        for at in (before + MINUTE, shift.clock.now)
    )
    assert (then["source"], then["answer"]["result"]) == ("ledger", advice)
    assert (since["source"], since["answer"]["reason"]["code"]) == ("ledger", "voided")


def test_advice_cannot_be_taken_in_a_stop(shift):
    advice = shift.ask()
    shift.furnace.stop(30)
    settle(shift, 60)
    assert_only_rejected(shift, advice, "cannot be taken now")


def test_void_advice_stays_void_when_the_samples_are_corrected(worker, backend, clock, calm):
    shift = Shift(worker(PLANT, **backend), clock, calm)
    advice = shift.ask()
    corrected = heat_the_top(shift)
    assert shift.ask()["code"] == "upset"
    shift.post(corrected)
    other = worker(PLANT, **backend)
    assert other.get("/bf1/recommendation").json()["reason"]["code"] == "voided"
    assert_only_rejected(shift, advice, "made the advice void")


def test_an_upset_in_the_ledger_of_health_voids_advice(shift):
    advice, at = shift.ask(), shift.clock.now + 7 * MINUTE
    said = {"result": {"grade": 4, "reasons": ["The stock line stalled for 6 min."]}}
    shift.api.service.ledger.record(Slot("bf1", "health"), Entry(at, "v", said, at))
    said = shift.run(1)["message"]
    assert f"The upset at {iso(at)} made the advice void." in said
    assert "The reasons at that time were: “The stock" in said
    assert_only_rejected(shift, advice, iso(at))


@pytest.mark.parametrize(("hours", "code"), [(0.3, "upset"), (2, "voided")])
def test_an_upset_that_only_the_live_health_model_sees_voids_advice(shift, hours, code):
    deploy(shift.api, "/bf1/models/health", reference("health"))
    advice, began = shift.ask(), shift.clock.now + 10 * MINUTE
    assert advice["action"] == "adjust"
    live = shift.api.service.registry.loaded[Slot("bf1", "health")].task

    def more_wary(history, at, to_explain=None):
        answers = zip(at, Health.answer_each(live, history, at), strict=True)
        return [e | {"grade": 4} if 0 <= t - began < 15 * MINUTE else e for t, e in answers]

    live.answer_each = more_wary
    assert shift.run(hours)["code"] == code
    assert_only_rejected(shift, advice, "upset")


def test_advice_cannot_be_taken_while_data_is_late_but_can_once_it_has_come(shift):
    advice, late = shift.ask(), shift.furnace.advance(45)
    shift.clock.now += 45 * MINUTE
    refused = shift.decide(advice, "accepted")
    assert refused.status_code == 409 and "no sample" in refused.json()["detail"]
    shift.post(late)
    assert shift.ask() == advice and shift.decide(advice, "accepted").status_code == 200


def test_a_matrix_that_was_charged_before_the_upset_can_still_be_logged(shift):
    advice = shift.ask()
    shift.charge(advice["matrix"])
    heat_the_top(shift)
    assert shift.decide(advice, "accepted").json()["charged"]["as_advised"]


@pytest.mark.parametrize("minutes_later", [1, 90, 240])
def test_charging_void_advice_does_not_make_it_acceptable(shift, minutes_later):
    advice = shift.ask()
    heat_the_top(shift)
    settle(shift, minutes_later)
    shift.charge(advice["matrix"])
    refused = shift.decide(advice, "accepted")
    assert refused.status_code == 409 and "no longer valid" in refused.json()["detail"]


def test_stored_advice_and_the_reason_why_it_is_void_are_read_back_in_chinese(shift):
    advice = shift.ask()
    shift.decide(advice, "rejected", note="Go back.").raise_for_status()
    heat_the_top(shift)
    shift.ask()
    settle(shift, 90)
    assert shift.log()["decisions"][0]["advice"]["reasons"] == advice["reasons"]
    shift.api.headers["Accept-Language"] = "zh"
    [decision], span = shift.log()["decisions"], {"from": advice["issued"]}
    [reported, *_] = shift.api.get("/bf1/reports/shift", params=span).json()["advice"]
    sheet = shift.api.get("/bf1/reports/shift", params=span | {"format": "csv"}).text
    assert decision["note"] == "Go back." and reported["reasons"] == decision["advice"]["reasons"]
    assert " ".join(reported["reasons"]) in sheet
    refusal = shift.decide(advice, "accepted").json()["detail"]
    assert "使建议作废" in refusal and not re.search("[a-z]{3}", f"{refusal}{reported['reasons']}")


def test_advice_for_a_matrix_that_turns_out_not_to_be_in_force_cannot_be_taken(shift):
    advice = shift.ask()
    shift.record(advice["matrix"], shift.clock.now - 20 * HOUR)
    assert_only_rejected(shift, advice, "not in force")


def test_a_decision_with_an_illegal_matrix_is_refused_and_names_the_entry(shift):
    advice = shift.ask()

    def with_entry(row, position, value):
        values = list(advice["matrix"][row])
        values[position - 1] = value
        return advice["matrix"] | {row: values}

    for entry, told in [
        (("ore_angles", 1, 385), "ore_angle_1 is 385, outside 36 to 41"),
        (("ore_angles", 1, 45), "ore_angle_1 is 45, outside 36 to 41"),
        (("coke_angles", 1, 40.25), "coke_angle_1 is 40.25, not a multiple of 0.5°"),
        (("coke_angles", 1, 40.0000001), "coke_angle_1 is 40.0000001, not a multiple"),
        (("ore_angles", 2, 40), "ore_angle_2 is not below"),
        (("ore_rings", 1, 1.5), "ore_rings_1 is 1.5, not a whole number"),
        (("coke_rings", 3, 0), "coke_rings_3 is 0, outside 3 to 4"),
        (("coke_rings", 3, 1e300), "coke_rings_3 is 1e+300"),
    ]:
        for decision in ("modified", "accepted", "rejected"):
            refused = shift.decide(advice, decision, matrix=with_entry(*entry))
            assert refused.status_code == 422 and told in refused.json()["detail"]
    assert shift.log()["decisions"] == []
    idle = advice["matrix"]["ore_rings"].index(0) + 1
    assert shift.decide(advice, "modified", matrix=with_entry("ore_angles", idle, 0)).is_success


def test_what_was_really_charged_is_recorded_unless_no_chute_could_do_it(shift):
    matrix = Matrix(**shift.ask()["present"])
    shift.record((matrix | {"ore_angles": (45.2, *matrix["ore_angles"][1:])}).body())
    assert shift.api.get("/bf1/matrices").json()["matrices"][-1]["matrix"]["ore_angles"][0] == 45.2
    absurd = (matrix | {"ore_angles": (385, *matrix["ore_angles"][1:])}).body()
    refused = shift.api.post("/bf1/matrices", json={"matrix": absurd})
    assert refused.status_code == 422 and "position 1 is 385" in refused.json()["detail"]
