import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from sqlalchemy import func, select

from tests.bundles import altered, deploy
from tests.flames import BUNDLE, CAMERA, END, frame, saved, scaled
from tests.plants import PLANT as OTHERS
from tests.servers import eventually, sender
from tuyere.api.routes.tasks.slag_endpoint import BlowsOut, SlagResult
from tuyere.api.schemas.replies import Answer
from tuyere.core.roles import Role
from tuyere.demo.converter import DemoConverter
from tuyere.storage.schema import events
from tuyere_models.core.times import HOUR, MINUTE, SECOND, iso
from tuyere_training.simulators.histories.converter import PLANT

PATH, MODELS = "/cv1/slag-endpoint", "/cv1/models/slag-endpoint"
LATE = END + 200  # well into the end point


@pytest.fixture
def api(worker):
    client = worker(f"{OTHERS}\n{PLANT}")
    deploy(client, MODELS, BUNDLE)
    return client


@pytest.fixture
def post(clock):
    """Sends a frame as taken so many seconds after a start, four minutes ago."""
    start = clock.now - 4 * MINUTE

    def send(api, second, content=None, blow="7"):
        query = {"blow": blow, "at": iso(start + second * SECOND)}
        reply = api.post(PATH, params=query, content=content or frame(LATE + second // 2 % 70))
        return reply.raise_for_status().json()

    return send


def test_evidence_builds_up_across_workers_a_restart_and_a_swap(worker, backend, post):
    one, two = (worker(PLANT, **backend) for _ in range(2))
    deploy(one, MODELS, BUNDLE)
    two.service.registry.reconcile()
    counts = [post(api, 10 * n)["result"]["agreeing_frames"] for n, api in enumerate((one, two))]
    assert counts == [1, 2]
    restarted = worker(PLANT, **backend)
    called = post(restarted, 20)
    Answer[SlagResult].model_validate(called)
    assert (called["result"]["endpoint"], called["result"]["called_at"]) == (True, called["at"])
    version = deploy(one, MODELS, altered(BUNDLE))
    later = post(one, 30, frame(2500))
    assert (later["model"]["version"], later["result"]["stage"]) == (version, "middle")
    assert later["result"]["called_at"] == called["at"]


def test_workers_with_frames_of_one_blow_at_once_make_one_call(worker, backend, post):
    workers = [worker(PLANT, **backend) for _ in range(2)]
    deploy(workers[0], MODELS, BUNDLE)
    workers[1].service.registry.reconcile()
    for second in (0, 10):
        post(workers[0], second)
    with ThreadPoolExecutor(8) as pool:
        said = list(pool.map(lambda n: post(workers[n % 2], 10 + 10 * n), range(1, 13)))
    results = [each["result"] for each in said]
    assert all(each["endpoint"] for each in results)
    assert len({each["called_at"] for each in results}) == 1


def test_a_frame_sent_again_counts_once_and_is_not_frozen(api, post):
    first, second = post(api, 0), post(api, 10)
    assert [post(api, 10), post(api, 0), post(api, 10)] == [second, first, second]
    assert len(api.get("/cv1/ledger/slag-endpoint").json()["entries"]) == 2
    assert post(api, 20, frame(LATE + 5))["reason"]["code"] == "frozen"


def test_a_late_frame_takes_its_place_in_time(api, post):
    post(api, 10)
    newest = post(api, 20)
    assert post(api, 0)["result"]["agreeing_frames"] == 1
    latest = api.get(PATH).json()
    assert (latest["at"], latest["result"]["agreeing_frames"]) == (newest["at"], 3)
    assert not latest["result"]["endpoint"]  # reading makes no call, as none would be kept
    assert api.get(f"{PATH}/frame").headers["Frame-Time"] == newest["at"]
    called = post(api, 30)
    assert post(api, -10)["result"]["called_at"] == called["at"]


def test_frames_from_before_the_first_model_are_evidence(worker, post):
    api = worker(PLANT)
    assert {post(api, second)["reason"]["code"] for second in (0, 10)} == {"no_model"}
    deploy(api, MODELS, BUNDLE)
    assert post(api, 20)["result"]["endpoint"]


def test_blows_are_kept_apart_even_under_one_number(api, post, clock):
    called = [post(api, second) for second in (0, 10, 20)][-1]
    assert not post(api, 30, blow="8")["result"]["endpoint"]
    clock.now += 2 * HOUR
    assert post(api, 25 * 60, frame(LATE + 80))["result"]["endpoint"]
    assert not post(api, 60 * 60, frame(100))["result"]["endpoint"]
    assert post(api, 40)["result"]["endpoint"]
    listed = BlowsOut.model_validate(api.get(f"{PATH}/blows").json()).blows
    assert [(each.blow, each.called_at) for each in listed] == [
        ("8", None),
        ("7", called["at"]),
        ("7", None),
    ]
    assert len(api.get(f"{PATH}/blows", params={"to": called["at"]}).json()["blows"]) == 1


def test_an_operator_reads_the_present_state_and_sees_it_go_stale(api, post, clock):
    operator = {"Authorization": f"Bearer {api.service.keys.create('shift', Role.OPERATOR)}"}
    assert api.get(PATH, headers=operator).json()["reason"]["code"] == "stale"
    assert api.get(f"{PATH}/frame", headers=operator).status_code == 404
    called = [post(api, second) for second in (0, 10, 20)][-1]
    assert api.get(PATH, headers=operator).json() == called
    post(api, 30, scaled(LATE, 0.1))
    for code in ("dark", "stale"):
        reason = api.get(PATH, headers=operator).json()["reason"]
        assert reason["code"] == code and f"called at {called['at']}" in reason["message"]
        clock.now += 10 * MINUTE


def test_one_small_picture_and_one_event_a_blow_are_all_that_is_kept(api, post):
    for second in range(20):
        post(api, second)
    post(api, 20, saved(CAMERA.picture(100).resize((1920, 1080))))
    shown = api.get(f"{PATH}/frame")
    assert Image.open(io.BytesIO(shown.content)).size == (240, 135)
    with api.service.database.reading() as connection:
        kept = connection.execute(select(func.count(), func.sum(func.length(events.c.body)))).one()
    assert kept[0] == 2 and kept[1] < 20_000


def test_a_shadow_judges_the_same_blow(api, post):
    version = deploy(api, MODELS, altered(BUNDLE), "shadow")
    live = [post(api, second) for second in (0, 10, 20)]

    def shadows():
        return api.get("/cv1/ledger/slag-endpoint?role=shadow").json()["entries"]

    assert eventually(lambda: len(shadows()) == 3)
    assert [e["answer"]["result"] for e in shadows()] == [each["result"] for each in live]
    assert shadows()[0]["answer"]["model"]["version"] == version


def test_a_bad_request_names_its_cause_and_stores_nothing(api, clock):
    good = frame(100)
    for path, query, content, status, said in [
        (PATH, {}, good, 422, "blow"),
        (PATH, {"blow": " "}, good, 422, "blank"),
        (PATH, {"blow": "a\nb"}, good, 422, "control"),
        (PATH, {"blow": "1" * 65}, good, 422, "64"),
        (PATH, {"blow": "1", "at": iso(clock.now + HOUR)}, good, 422, "ahead"),
        (PATH, {"blow": "1"}, good[:-400], 422, "cut off"),
        (PATH, {"blow": "1"}, saved(CAMERA.picture(100).convert("L")), 422, "greyscale"),
        (PATH, {"blow": "1"}, bytes(33 << 20), 413, "32 MB"),
        ("/bf1/slag-endpoint", {"blow": "1"}, good, 404, "no task"),
    ]:
        reply = api.post(path, params=query, content=content)
        assert reply.status_code == status and said in reply.json()["detail"], reply.text
    assert api.get(f"{PATH}/blows").json() == {"blows": []}


def test_the_demos_converter_is_found_blowing_and_goes_on_to_the_next_blow(api, clock):
    send = sender(api)
    demo = DemoConverter(send, clock.now)
    demo.catch_up(clock.now)
    result = api.get(PATH).json()["result"]
    assert (result["stage"], result["endpoint"]) == ("middle", False)
    clock.now += 16 * MINUTE
    demo.catch_up(clock.now)
    *_, first, second = api.get(f"{PATH}/blows").json()["blows"]
    assert first["called_at"] and not second["called_at"]
    assert api.get(PATH).json()["result"]["stage"] == "early"
