import pytest

from tests.bundles import deploy, reference
from tuyere.demo import controls
from tuyere.demo.blast_furnace import FURNACE_PLANT, DemoFurnace
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso
from tuyere_training.simulators.histories.blast_furnace import PLANT


def sender(api):
    return lambda method, path, **body: api.request(method, path, **body).raise_for_status().json()


@pytest.fixture
def driven(monkeypatch, clock):
    """Controls, and a way to let wall time pass until they have caught up."""
    monkeypatch.setattr(controls, "now", lambda: clock.now)
    own = controls.Controls()

    def wait(span):
        before, clock.now = own.now, clock.now + span
        while (after := own.next_time()) > own.now:
            assert after - own.now <= MINUTE
            own.now = after
        return own.now - before

    return own, wait


def test_time_follows_the_speed_and_a_race_ends_by_itself(driven):
    own, wait = driven
    assert wait(8 * HOUR) == 8 * HOUR  # as after a laptop's sleep
    own.set_speed(60)
    assert wait(SECOND) == MINUTE
    assert wait(HOUR) == 2 * MINUTE  # what the machine could not keep up with is dropped
    raced = sum(wait(2 * SECOND) for _ in range(2000))
    assert own.speed == 1 and 2 * DAY - 3 * MINUTE <= raced < 2 * DAY + HOUR


def test_a_trouble_is_brought_on_once_and_speeds_time_up(driven):
    own, _ = driven
    own.bring_on("hang")
    own.bring_on("hang")
    assert (list(own.asked), own.troubles(), own.speed) == (["hang"], ["hang"], 60)


def test_the_demo_opens_with_advice_on_coal_even_in_the_last_minute_of_an_hour(worker, clock):
    api, clock.now = worker(FURNACE_PLANT), clock.now // HOUR * HOUR + 59 * MINUTE
    DemoFurnace(sender(api), clock.now).catch_up(clock.now)
    deploy(api, "/bf1/models/heat-level", reference("heat-level"))
    assert api.get("/bf1/heat-level").json()["result"]["advice"]["action"] == "hold"


def test_wet_coke_cools_the_hearth_and_accepted_advice_brings_it_back(worker, clock):
    send = sender(api := worker(FURNACE_PLANT))

    def after(hours):
        clock.now += hours * HOUR
        furnace.catch_up(clock.now)
        return send("GET", "/bf1/heat-level")["result"]

    furnace = DemoFurnace(send, clock.now)
    furnace.catch_up(clock.now)
    deploy(api, "/bf1/models/heat-level", reference("heat-level"))
    furnace.bring_on("wet_coke")
    advice = (cold := after(9))["advice"]
    path = f"/bf1/heat-level/recommendations/{advice['id']}/decision"
    send("POST", path, json={"decision": "accepted"})
    furnace._follow_decisions()
    assert (cold["state"], after(10)["state"]) == ("cold", "normal")
    assert send("GET", "/bf1/heat-level/decisions")["decisions"][0]["applied"]["as_advised"]


@pytest.mark.parametrize(("trouble", "shown"), [("hang", 1), ("stop", 5), ("dead_sensor", "stale")])
def test_each_trouble_shows_in_the_health_answer(worker, clock, trouble, shown):
    send, start = sender(api := worker(PLANT)), clock.now

    def health(at):
        answer = send("GET", "/bf1/health", params={"at": iso(at)})
        return answer["result"]["grade"] if answer["result"] else answer["reason"]["code"]

    furnace = DemoFurnace(send, start)
    furnace.catch_up(start)
    deploy(api, "/bf1/models/health", reference("health"))
    clock.now += furnace.bring_on(trouble)
    furnace.catch_up(clock.now)
    assert health(start) >= 7
    assert shown in {health(at) for at in range(start, clock.now, 5 * MINUTE)}
