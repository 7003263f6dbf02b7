import gc
import weakref

import pytest

from tests.bundles import MODELS, altered, promote, serving
from tests.plants import PLANT, as_body, casts, heats
from tests.servers import eventually
from tuyere.storage.models import Slot
from tuyere_models.runtime.bundle import InputSignal


def test_upload_promote_and_roll_back_are_recorded(worker, backend, silicon, other_silicon):
    api = worker(**backend)
    first = api.post(MODELS, content=silicon.bundle).json()["version"]
    assert serving(api) is None
    assert promote(api, silicon) == promote(api, silicon) == first == serving(api)
    second = promote(api, other_silicon)
    assert serving(api) == second
    assert api.post(f"{MODELS}/rollback").json()["version"] == first == serving(api)
    assert api.post(f"{MODELS}/rollback").status_code == 409
    listed = api.get(MODELS).json()
    assert (listed["live"], [each["version"] for each in listed["versions"]]) == (
        first,
        [first, second],
    )
    assert [(each["action"], each["version"], each["who"]) for each in listed["history"]] == [
        ("upload", first, "engineer0"),
        ("promote", first, "engineer0"),
        ("upload", second, "engineer0"),
        ("promote", second, "engineer0"),
        ("rollback", first, "engineer0"),
    ]
    assert serving(worker(**backend)) == first


def test_an_unfit_bundle_is_refused_and_the_old_one_keeps_serving(api, silicon, tap):
    api.post("/bf1/samples", json=as_body(casts(20)))
    live = promote(api, silicon)
    more = InputSignal(
        name="stock_line", unit="m", has_entry=False, training_range=(1, 2), usual=(1, 1, 2)
    )
    richer = altered(silicon.bundle, inputs=[*silicon.model.manifest.inputs, more])
    for path, content, said in [
        (MODELS, silicon.bundle[:-200], "not a whole zip file"),
        (MODELS, tap.bundle, "is for tap-temperature, not silicon"),
        (MODELS, richer, "bf1 lacks: stock_line"),
        ("/bf2/models/silicon", silicon.bundle, "bf2 lacks: blast_volume, coal_rate"),
    ]:
        reply = api.post(path, content=content)
        assert reply.status_code == 422 and said in reply.json()["detail"]
    assert api.put(f"{MODELS}/live", json={"version": "0" * 16}).status_code == 404
    assert api.put("/bf2/models/silicon/live", json={"version": live}).status_code == 404
    assert serving(api) == live and len(api.get(MODELS).json()["versions"]) == 1


def test_a_bundle_with_an_input_that_the_unit_does_not_list_is_refused(worker, tap):
    reply = worker(PLANT.replace(', "minutes"', "")).post(
        "/eaf1/models/tap-temperature", content=tap.bundle
    )
    assert reply.status_code == 422 and "minutes" in reply.json()["detail"]


def test_a_bundle_with_an_input_that_the_units_heats_lack_is_refused(worker, tap):
    api = worker(PLANT + '[units.eaf2]\nkind = "eaf"\ntimezone = "UTC"')
    api.post("/eaf2/heats", json=heats(3).drop(columns="minutes").to_dict("records"))
    reply = api.post("/eaf2/models/tap-temperature", content=tap.bundle)
    assert reply.status_code == 422 and "eaf2 lacks: minutes" in reply.json()["detail"]


def test_a_live_model_that_no_longer_suits_the_plant_file_says_why(worker, silicon):
    promote(worker(), silicon)
    api = worker(PLANT.replace('quality = "opc_da"', 'cast_period = "3h"'))
    reason = api.get("/bf1/silicon").json()["reason"]
    assert reason["code"] == "no_model" and "cast_period of 2 h" in reason["message"]


def test_a_worker_keeps_the_old_model_when_the_wanted_one_is_corrupt(
    worker, silicon, other_silicon
):
    api = worker()
    live, version = (
        promote(api, silicon),
        api.post(MODELS, content=other_silicon.bundle).json()["version"],
    )
    with api.service.database.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE bundles SET content = x'00' WHERE version = ?", (version,)
        )
    assert api.put(f"{MODELS}/live", json={"version": version}).status_code == 422
    api.service.models.promote(Slot("bf1", "silicon"), version, "another worker", None)
    assert eventually(lambda: api.service.registry.refusal(Slot("bf1", "silicon")))
    assert serving(api) == live


def test_units_share_a_model_and_a_replaced_one_is_freed(worker, silicon, other_silicon):
    api = worker(PLANT + "[units.bf2.signals]\ncoal_rate = {}\nblast_volume = {}\n")
    paths = [MODELS, "/bf2/models/silicon"]
    for path in paths:
        promote(api, silicon, path)
    [old] = {
        id(model): weakref.ref(model) for model in api.service.registry.loaded.values()
    }.values()
    for path in paths:
        promote(api, other_silicon, path)
    gc.collect()
    assert old() is None


@pytest.mark.parametrize("directive", ["sandbox", "default-src 'none'"])
def test_a_report_is_served_without_the_right_to_run_script(api, silicon, directive):
    reply = api.get(f"{MODELS}/{promote(api, silicon)}/report")
    assert reply.text == silicon.report and directive in reply.headers["content-security-policy"]
