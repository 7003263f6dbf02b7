import threading

import pytest

from tests.bundles import MODELS, altered, deploy, reference, serving
from tests.forks import metric
from tests.plants import T0, as_body, casts
from tests.servers import eventually, sender
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere.inference import answering
from tuyere.storage.ledger import GRACE
from tuyere.storage.models import SHADOW, Slot
from tuyere_models.core.times import HOUR, iso
from tuyere_models.tasks import tasks_of
from tuyere_training.simulators.histories import blast_furnace

AT = T0 + 38 * HOUR
TAP = "/eaf1/models/tap-temperature"


def said(api, path, role):
    entries = api.get(path, params={"from": iso(T0), "role": role}).json()["entries"]
    return [entry["answer"] for entry in entries]


def ask(api, number):
    inputs = {"probe_temperature": 1600 + number, "energy": 900, "minutes": 5}
    heat = {"heat": f"A{number}", "time": iso(AT + number), "inputs": inputs}
    return api.post("/eaf1/tap-temperature", json=heat).raise_for_status().json()


def shadow_of_heats(api):
    return api.service.registry.loaded[Slot("eaf1", "tap-temperature", SHADOW)].task


def test_a_shadow_answers_each_step_into_the_ledger_alone(
    worker, backend, clock, silicon, other_silicon
):
    clock.now = AT
    api = worker(**backend)
    api.post("/bf1/samples", json=as_body(casts(20)))
    live = deploy(api, MODELS, silicon.bundle)
    shadow = deploy(api, MODELS, other_silicon.bundle, "shadow")
    worker(**backend)  # a second worker records it too
    clock.now = AT + GRACE
    [shadowed] = eventually(lambda: said(api, "/bf1/ledger/silicon", "shadow"))
    [served] = eventually(lambda: said(api, "/bf1/ledger/silicon", "live"))
    assert serving(api) == served["model"]["version"] == live
    assert api.get(MODELS).json()["shadow"] == shadow

    api.put(f"{MODELS}/live", json={"version": shadow, "override": "It did well."})
    assert api.get("/bf1/silicon", params={"at": iso(AT)}).json() == shadowed != served
    assert api.get(MODELS).json()["shadow"] is None
    assert eventually(lambda: len(api.service.registry.loaded) == 1)


def test_each_task_of_a_blast_furnace_gives_its_shadow_the_same_data(worker, clock):
    clock.now = AT
    api, tasks = worker(blast_furnace.PLANT), tasks_of("blast_furnace")
    send = sender(api)
    DemoFurnace(send, AT).catch_up(AT)
    for task in tasks:
        deploy(api, f"/bf1/models/{task}", reference(task))
        deploy(api, f"/bf1/models/{task}", altered(reference(task)), "shadow")
    clock.now = AT + GRACE
    api.service.recorder.record_due()
    api.service.recorder.record_shadows()
    cards = api.get("/bf1/scorecard", params={"from": iso(AT)}).json()["tasks"]
    for task in tasks:
        live, shadow = (said(api, f"/bf1/ledger/{task}", role)[-1] for role in ("live", "shadow"))
        assert live["at"] == shadow["at"] == iso(AT) and live["status"] == shadow["status"] == "ok"
        assert live["result"] == shadow["result"]
        assert cards[task]["live"][0]["drift"] == cards[task]["shadow"][0]["drift"] != []


def test_a_shadow_can_be_stopped_and_the_history_says_so(api, silicon):
    version = deploy(api, MODELS, silicon.bundle, "shadow")
    assert api.put(f"{MODELS}/shadow", json={"version": "0" * 16}).status_code == 404
    stopped = [api.delete(f"{MODELS}/shadow").json()["version"] for _ in range(2)]
    assert stopped == [version, None] and not api.service.registry.loaded
    history = api.get(MODELS).json()["history"]
    assert [each["action"] for each in history] == ["upload", "shadow", "unshadow"]


def test_a_first_model_can_be_tried_as_a_shadow_with_none_live(api, tap):
    deploy(api, TAP, tap.bundle, "shadow")
    assert ask(api, 0)["reason"]["code"] == "no_model"
    [answer] = eventually(lambda: said(api, "/eaf1/ledger/tap-temperature", "shadow"))
    assert answer["status"] == "ok" and not said(api, "/eaf1/ledger/tap-temperature", "live")


@pytest.fixture
def shadowed(api, tap):
    deploy(api, TAP, tap.bundle)
    deploy(api, TAP, altered(tap.bundle), "shadow")
    return api


def test_a_shadow_that_hangs_holds_up_no_live_answer(shadowed, monkeypatch):
    api, entered, released = shadowed, threading.Event(), threading.Event()
    answer = shadow_of_heats(api).answer

    def hanging(question):
        entered.set()
        released.wait(120)
        return answer(question)

    monkeypatch.setattr(shadow_of_heats(api), "answer", hanging)
    monkeypatch.setattr(answering, "MAX_FOR_SHADOWS", 3)
    before = metric(api.get("http://test/metrics").text, "shadow_dropped_total")
    live = [ask(api, 0)]
    assert entered.wait(60)
    live += [ask(api, number) for number in range(1, 6)]
    assert api.get("http://test/readyz").status_code == 200
    assert said(api, "/eaf1/ledger/tap-temperature", "live") == live
    assert not said(api, "/eaf1/ledger/tap-temperature", "shadow")
    released.set()
    eventually(lambda: len(said(api, "/eaf1/ledger/tap-temperature", "shadow")) == 4)
    late = said(api, "/eaf1/ledger/tap-temperature", "shadow")
    assert [each["result"] for each in late] == [each["result"] for each in live[:4]]
    assert metric(api.get("http://test/metrics").text, "shadow_dropped_total") == before + 2


def test_a_shadow_that_fails_fails_no_live_answer_and_is_marked_down(shadowed, monkeypatch):
    monkeypatch.setattr(shadow_of_heats(shadowed), "answer", lambda question: 1 / 0)
    assert ask(shadowed, 0)["status"] == "ok"
    [answer] = eventually(lambda: said(shadowed, "/eaf1/ledger/tap-temperature", "shadow"))
    assert answer["reason"]["code"] == "model_fault"
    assert shadowed.get("http://test/readyz").status_code == 200
