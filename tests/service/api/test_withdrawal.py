from tests.bundles import MODELS, deploy, promote, reference, serving
from tests.plants import PLANT, T0
from tests.servers import eventually
from tuyere.inference.answering import PostedWindow
from tuyere.storage.models import Slot
from tuyere_training.simulators.histories import blast_furnace

WITHDRAWN = {"code": "no_model", "message": "An engineer has withdrawn the silicon model of bf1."}


def test_a_first_model_is_withdrawn_on_every_worker_and_can_be_promoted_again(
    worker, backend, silicon
):
    api = worker(**backend)
    version, other = promote(api, silicon), worker(**backend)
    assert serving(other) == version
    refused = api.post(f"{MODELS}/rollback").json()
    assert refused["status"] == 409 and "withdraw it" in refused["detail"]
    withdrawn = api.request("DELETE", f"{MODELS}/live", json={"note": "The furnace is relined."})
    assert withdrawn.json() == {"version": version}
    assert serving(api) is None and eventually(lambda: serving(other) is None)
    for each in (api, other, worker(**backend)):
        assert each.get("/bf1/silicon").json()["reason"] == WITHDRAWN
    assert api.delete(f"{MODELS}/live").json() == {"version": None}
    listed = api.get(MODELS).json()
    assert listed["live"] is None
    assert [(c["action"], c["version"], c["who"], c["note"]) for c in listed["history"][2:]] == [
        ("withdraw", version, "engineer0", "The furnace is relined.")
    ]
    assert promote(api, silicon) == serving(api) == eventually(lambda: serving(other))


def test_no_rollback_leads_back_past_a_withdrawal(api, silicon, other_silicon):
    first, _ = promote(api, silicon), promote(api, other_silicon)
    api.delete(f"{MODELS}/live").raise_for_status()
    assert api.post(f"{MODELS}/rollback").status_code == 409 and serving(api) is None
    promote(api, silicon)
    assert api.post(f"{MODELS}/rollback").status_code == 409 and serving(api) == first


def test_a_withdrawal_leaves_the_shadow_running(api, silicon):
    version = promote(api, silicon)
    deploy(api, MODELS, silicon.bundle, "shadow")
    api.delete(f"{MODELS}/live").raise_for_status()
    assert api.get(MODELS).json()["shadow"] == version and serving(api) is None
    assert api.delete(f"{MODELS}/shadow").json() == {"version": version}
    assert not api.service.registry.loaded


def test_a_model_that_no_longer_loads_can_be_withdrawn(worker, silicon):
    version = promote(worker(), silicon)
    api = worker(PLANT.replace('quality = "opc_da"', 'cast_period = "3h"'))
    assert api.delete(f"{MODELS}/live").json() == {"version": version}
    assert api.get("/bf1/silicon").json()["reason"] == WITHDRAWN


def test_windows_that_waited_while_their_model_was_withdrawn_are_withheld(worker):
    api = worker(blast_furnace.PLANT)
    deploy(api, "/bf1/models/health", reference("health"))
    api.delete("/bf1/models/health/live").raise_for_status()
    answers = api.service.answering.answer_all(
        Slot("bf1", "health"), [PostedWindow(T0, {}, {})] * 2
    )
    assert [(each["reason"]["code"], each["model"]) for each in answers] == [("no_model", None)] * 2
