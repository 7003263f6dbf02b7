"""Advice on energy, from the request to the scorecard, the alarm and a replay."""

import pytest

from tests.plants import PLANT, T0
from tests.replays import Site
from tests.reports import shown, written
from tuyere.demo.eaf import DemoEaf
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_models.tasks import replayer_of
from tuyere_training.simulators.histories import eaf

EAF = PLANT[PLANT.index("[units.eaf1]") :] + 'energy_input = "energy"'
HEAT = {"probe_temperature": 1600, "energy": 1000, "minutes": 5}


@pytest.fixture
def site(tmp_path, tap):
    site = Site(tmp_path, EAF)
    site.now = T0 + DAY
    site.model = site.promote("tap-temperature", tap.bundle)
    return site


def ask(site, heat, target, time=None, **changes):
    asked = {"heat": heat, "inputs": HEAT | changes, "target": target, "time": time}
    return site.api.post("tap-temperature", json=asked)


def tapped(site, heat, energy):
    measured = {"energy": energy, "tap_temperature": 1585 + 0.03 * energy}
    row = HEAT | measured | {"heat": heat, "time": iso(site.now)}
    site.now += MINUTE
    site.api.post("heats", json=[row]).raise_for_status()
    site.now += HOUR


@pytest.mark.parametrize("target", [162, 2950, "hot"])
def test_an_impossible_target_is_refused(site, target):
    reply = ask(site, "A", target)
    assert reply.status_code == 422 and "target" in reply.text


def test_a_heat_that_followed_the_advice_is_scored_for_the_energy_that_it_got(site):
    for heat in range(6):
        change = ask(site, heat, 1635).json()["result"]["to_target"]["change"]
        assert change == pytest.approx(20 / 0.03, rel=0.15)
        tapped(site, heat, 1000 + change * (heat % 2))
    [card] = site.api.get("scorecard").json()["tasks"]["tap-temperature"]["live"]
    scores = {each["target"]: (each["rows"], each["model"]["mae"] < 3) for each in card["scores"]}
    steered = "Tap temperature, after a change of energy"
    assert scores == {"tap_temperature": (2, True), steered: (3, True)}
    listed = site.api.get("heats").json()
    kept, followed = listed["heats"][-2:]
    assert kept["after_change"] is None and listed["inputs"] == HEAT
    assert followed["after_change"]["value"] == pytest.approx(1635, abs=0.1)


def test_a_replay_advises_on_the_target_that_was_asked_for(site, tmp_path):
    said = ask(site, "A", 1635).json()["result"]
    tapped(site, "A", 1000)
    tapped(site, "B", 1000)
    entries = site.replay(site.model, T0, site.now + DAY)
    asked, unasked = map(replayer_of("tap-temperature").columns, entries)
    assert (asked["target"], asked["to_target_change"]) == (1635, said["to_target"]["change"])
    assert not [name for name in unasked if "target" in name]
    report = shown(written(site, tmp_path, (site.model, entries)))
    assert "of its answers: It advised on energy. This furnace's heats show 0.03" in report


def test_a_heat_that_is_too_hot_without_any_energy_raises_an_alarm_that_clears(site):
    def alarms(after):
        site.now += after
        site.service.alarm_watcher.look()
        listed = site.api.get("http://test/v1/alarms").json()["alarms"]
        return [(each["alarm"], each["state"]) for each in listed]

    planned = iso(site.now + 8 * MINUTE)
    ask(site, "A", 1600, planned)
    assert alarms(2000) == []
    ask(site, "A", 1600, planned, probe_temperature=1640)
    assert alarms(2000) == [("hot_heat", "raised")]
    assert alarms(3 * MINUTE) == alarms(6 * MINUTE) == [("hot_heat", "cleared")]


def test_the_listed_inputs_give_the_same_answer_again_in_any_unit_of_measure(tmp_path, tap):
    site = Site(tmp_path, EAF + '\nsignals.probe_temperature.unit = "degF"')
    site.promote("tap-temperature", tap.bundle)
    said = ask(site, "A", 1635, probe_temperature=2912).json()["result"]
    assert ask(site, "A", 1635, **site.api.get("heats").json()["inputs"]).json()["result"] == said


def test_the_demo_asks_before_tapping_with_its_whole_plan_and_its_target(tmp_path):
    site = Site(tmp_path, eaf.PLANT)
    site.promote("tap-temperature")

    def send(method, path, **body):
        return site.api.request(method, path.removeprefix("/eaf1"), **body).raise_for_status()

    demo, began = DemoEaf(send, site.now + DAY), site.now
    while site.now < began + HOUR:
        demo.catch_up(site.now)
        site.now += 2 * MINUTE
    probed = site.ledger("tap-temperature", began, site.now)[0]
    assert probed.recorded < probed.at and probed.answer["result"]["missing"] == []
    assert probed.answer["result"]["to_target"]["unit"] == "kWh"
