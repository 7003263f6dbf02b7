import pytest

from tests.bundles import MODELS, altered, deploy, serving
from tests.plants import PLANT
from tuyere.storage.models import Slot
from tuyere.storage.schema import model_changes
from tuyere_models.runtime.bundle import Score

SIMULATED_PLANT = PLANT.replace('quality = "opc_da"', "simulated = true")


def upload(api, result, **changes):
    content = altered(result.bundle, **{"lost_to_naive": False} | changes)
    return api.post(MODELS, content=content).json()["version"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"lost_to_naive": True}, "lost to its naive answer on the test rows (MAE"),
        ({"trained_on": "simulated"}, "trained on simulated data, and the unit is real"),
        ({"trained_on": "plant_and_simulated"}, "rests mostly on the simulator"),
    ],
)
def test_promotion_against_the_evidence_needs_a_reason_which_is_recorded(
    api, other_silicon, changes, said
):
    sound, doubtful = upload(api, other_silicon), upload(api, other_silicon, **changes)
    assert api.put(f"{MODELS}/live", json={"version": sound}).status_code == 200
    for override in (None, "", " \n"):
        refused = api.put(f"{MODELS}/live", json={"version": doubtful, "override": override}).json()
        assert (refused["status"], refused["field"]) == (409, "override")
        assert said in refused["detail"]
    assert serving(api) == sound
    wanted = {"version": doubtful, "override": "No other furnace is like ours."}
    assert api.put(f"{MODELS}/live", json=wanted).status_code == 200
    assert api.put(f"{MODELS}/live", json={"version": doubtful}).status_code == 200  # no change
    listed = api.get(MODELS).json()
    assert serving(api) == listed["live"] == doubtful
    assert [bool(each["objection"]) for each in listed["versions"]] == [False, True]
    plain, overridden = listed["history"][-2:]
    assert (plain["note"], plain["overrode"]) == (None, None)
    assert (overridden["who"], overridden["note"]) == ("engineer0", wanted["override"])
    assert said in overridden["overrode"]


def test_a_simulated_bundle_suits_a_simulated_unit(worker, other_silicon):
    api = worker(SIMULATED_PLANT)
    version = upload(api, other_silicon, trained_on="simulated")
    assert api.put(f"{MODELS}/live", json={"version": version}).status_code == 200


def test_a_shadow_needs_no_reason_and_is_no_way_round_one(api, other_silicon):
    version = upload(api, other_silicon, lost_to_naive=True)
    assert api.put(f"{MODELS}/shadow", json={"version": version}).status_code == 200
    assert api.put(f"{MODELS}/live", json={"version": version}).status_code == 409
    assert api.post(f"{MODELS}/rollback").status_code == 409
    assert serving(api) is None


def test_a_rollback_needs_no_second_reason(api, other_silicon):
    first = deploy(api, MODELS, altered(other_silicon.bundle, lost_to_naive=True))
    deploy(api, MODELS, other_silicon.bundle)
    assert api.post(f"{MODELS}/rollback").json()["version"] == first == serving(api)


def test_a_rollback_is_no_way_to_a_simulated_bundle_once_the_unit_is_real(worker, other_silicon):
    trial = worker(SIMULATED_PLANT)
    version = upload(trial, other_silicon, trained_on="simulated")
    trial.put(f"{MODELS}/live", json={"version": version}).raise_for_status()
    api = worker()
    live = deploy(api, MODELS, other_silicon.bundle)
    refused = api.post(f"{MODELS}/rollback").json()
    assert refused["status"] == 409 and "the unit is real" in refused["detail"]
    assert serving(api) == live


TWINS = PLANT + "[units.bf2.signals]\ncoal_rate = {}\nblast_volume = {}\n"
OF_BF2 = "/bf2/models/silicon"
FOREIGN = "it was trained for the unit bf1, not for bf2"


def test_a_bundle_of_another_unit_needs_a_reason_but_not_to_be_a_shadow(worker, other_silicon):
    api = worker(TWINS)
    wanted = api.post(OF_BF2, content=altered(other_silicon.bundle, lost_to_naive=False)).json()
    assert api.get(OF_BF2).json()["versions"][0]["objection"] == FOREIGN
    assert api.put(f"{OF_BF2}/shadow", json=wanted).status_code == 200
    refused = api.put(f"{OF_BF2}/live", json=wanted).json()
    assert (refused["status"], refused["field"]) == (409, "override")
    assert FOREIGN in refused["detail"] and api.get(OF_BF2).json()["live"] is None
    api.put(f"{OF_BF2}/live", json=wanted | {"override": "They are twins."}).raise_for_status()
    change = api.get(OF_BF2).json()["history"][-1]
    assert (change["note"], change["overrode"]) == ("They are twins.", FOREIGN)
    deploy(api, OF_BF2, altered(other_silicon.bundle, report="another"))
    assert api.post(f"{OF_BF2}/rollback").json() == wanted


@pytest.mark.parametrize("trained_on", ["plant", "simulated"])
def test_a_rollback_needs_each_objection_to_have_been_set_aside(worker, other_silicon, trained_on):
    """The first release asked no reason for another unit's bundle."""
    api, slot = worker(TWINS), Slot("bf2", "silicon")
    content = altered(other_silicon.bundle, lost_to_naive=False, trained_on=trained_on)
    version = api.post(OF_BF2, content=content).json()["version"]
    listed = api.get(OF_BF2).json()["versions"][0]["objection"]
    overrode = listed.removesuffix(FOREIGN).removesuffix("; and ") or None
    api.service.models.promote(
        slot, version, "the first release", overrode and "A trial.", overrode
    )
    live = deploy(api, OF_BF2, altered(other_silicon.bundle, report="another"))
    refused = api.post(f"{OF_BF2}/rollback").json()
    assert refused["status"] == 409 and f"because {FOREIGN}." in refused["detail"]
    assert api.get(OF_BF2).json()["live"] == live


def test_a_rollback_recognises_each_objection_in_the_english_that_databases_hold(
    worker, other_silicon
):
    """Do not change this text to follow a rewording: databases in use cannot follow it."""
    stored = (
        "it lost to its naive answer on the test rows (MAE: 0.0600 against 0.0500); and "
        "it was trained on simulated data, and the unit is real; and "
        "it was trained for the unit bf1, not for bf2"
    )
    api, score = worker(TWINS), Score(target="si", measure="MAE", model=0.06, naive=0.05, rows=9)
    doubts = {"lost_to_naive": True, "trained_on": "simulated", "scores": [score]}
    first = deploy(api, OF_BF2, altered(other_silicon.bundle, **doubts))
    with api.service.database.writing() as connection:
        connection.execute(
            model_changes.update().filter_by(action="promote").values(overrode=stored)
        )
    deploy(api, OF_BF2, other_silicon.bundle)
    assert api.post(f"{OF_BF2}/rollback").json() == {"version": first}
