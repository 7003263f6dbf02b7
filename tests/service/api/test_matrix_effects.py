import numpy as np
import pytest

from tests.changes import CHANGED, END, PLANT, SAID, TILTED, batch
from tests.chutes import MATRIX
from tests.plants import T0, readings
from tests.replays import Site
from tests.reports import entry
from tuyere.api.routes.tasks.charging.effects import EffectsOut
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, HOUR, iso


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, PLANT)
    site.imported(batch(without=["cooling_water_rise"]))
    return site


def effects(site, headers=None, **params):
    reply = site.api.get("/matrices/effects", params=params, headers=headers)
    EffectsOut.model_validate_json(reply.content)
    return reply.json()["effects"]


def charge(site, time, matrix):
    sent = {"time": iso(time), "matrix": matrix.body()}
    site.api.post("/matrices", json=sent).raise_for_status()


def test_a_furnace_without_a_model_or_bounds_is_told_what_followed_its_change(site):
    charge(site, CHANGED + 2 * HOUR, TILTED)  # the same again
    [effect] = effects(site)
    assert (effect["time"], effect["description"]) == (iso(CHANGED), [SAID])
    assert [each["position"] for each in effect["changes"]] == [4, 5, 6]
    assert effect["figures"]["eta_co"]["verdict"] == "beyond" and not effect["confounders"]
    assert effect["figures"]["cooling_water_rise"] is effect["grades"] is None
    hourly = dict(zip(effect["hourly"]["time"], effect["hourly"]["values"]["eta_co"], strict=True))
    after = [v for t, v in hourly.items() if effect["after"]["from"] < t <= effect["after"]["to"]]
    assert np.mean(after) == pytest.approx(effect["figures"]["eta_co"]["after"], abs=0.01)
    [chinese] = effects(site, {"Accept-Language": "zh"})
    assert chinese["message"].startswith("超出日常波动：")


def test_the_span_and_the_limit_choose_changes_and_leave_their_figures_alone(site):
    charge(site, CHANGED + DAY, MATRIX)
    first, second = effects(site)
    assert first["confounders"][0]["code"] == "next_change"
    assert effects(site, to=iso(CHANGED)) == [first]
    assert effects(site, limit=1) == effects(site, **{"from": iso(CHANGED + HOUR)}) == [second]
    assert effects(site, to=iso(CHANGED - HOUR)) == []
    assert site.api.get("/matrices/effects", params={"from": "2020-01-01"}).status_code == 413


def test_a_change_of_this_minute_is_listed_as_unfinished(site):
    site.now = END
    charge(site, END, MATRIX)
    newest = effects(site)[-1]
    assert newest["after"] is None and newest["confounders"][0]["code"] == "unfinished"


def test_grades_are_the_ledgers_until_the_plant_has_its_own(site):
    times = range(CHANGED - 2 * DAY, CHANGED + 2 * DAY, HOUR)
    for at in times:
        result = {"grade": 8 if at < CHANGED else 4} if at != CHANGED else None
        site.service.ledger.record(Slot("bf1", "health"), entry(at, result))
    assert effects(site)[0]["grades"] == {
        "source": "ledger",
        "before": {"8": 24},
        "after": {"4": 24},
    }
    site.imported(batch(grade=readings(shifts := range(T0, END, 8 * HOUR), [7] * len(shifts))))
    assert effects(site)[0]["grades"] == {
        "source": "plant",
        "before": {"7": 24},
        "after": {"7": 24},
    }


def test_only_a_blast_furnace_has_them(api):
    assert api.get("/eaf1/matrices/effects").status_code == 404
    assert api.get("/bf1/matrices/effects").json() == {"effects": []}
