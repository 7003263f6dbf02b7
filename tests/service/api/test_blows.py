"""Blows under one number, and a camera whose clock steps."""

from dataclasses import dataclass

import orjson
import pytest
from sqlalchemy import select, update

from tests.bundles import deploy
from tests.flames import BUNDLE, END, frame, scaled
from tuyere.storage.schema import events
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso, time_of
from tuyere_training.simulators.histories.converter import PLANT

PATH = "/cv1/slag-endpoint"
EARLY, MIDDLE, LATE = 100, 2500, END + 200  # seconds of the simulated blow


@dataclass
class Camera:
    """It takes a frame every ten seconds. A live one's arrive at once, and the others in a rush."""

    api: object
    clock: object
    now: int
    is_live: bool = True
    error: int = 0  # of its clock
    blow: str = "7"
    taken: int = 0

    def post(self, stamp, content):
        query = {"blow": self.blow, "at": iso(stamp)}
        return self.api.post(PATH, params=query, content=content).raise_for_status().json()

    def wait(self, time):
        self.now += time
        self.clock.now += time * self.is_live

    def film(self, stage, frames=1):
        answers = []
        for _ in range(frames):
            self.wait(10 * SECOND)
            self.taken += 1
            content = scaled(LATE, 0.1) if stage is None else frame(stage + self.taken)
            self.sent = (self.now + self.error, content)
            answers.append(self.post(*self.sent))
        return answers

    def blows(self):
        return self.api.get(f"{PATH}/blows").json()["blows"]

    def shows(self, answer):
        """Whether all that can be read back is of this answer's frame."""
        times = (
            self.api.get(f"{PATH}/frame").headers["Frame-Time"],
            self.blows()[-1]["last_frame"],
        )
        return self.api.get(PATH).json() == answer and set(times) == {answer["at"]}


@pytest.fixture
def camera(worker, clock):
    api = worker(PLANT)
    deploy(api, "/cv1/models/slag-endpoint", BUNDLE)
    return Camera(api, clock, clock.now)


def called(answers):
    """None where the answer is withheld."""
    return [each["result"] and each["result"]["endpoint"] for each in answers]


@pytest.mark.parametrize(
    ("pause", "dark", "stage", "first"),
    [
        (2 * MINUTE, 0, EARLY, [False] * 3),
        (25 * MINUTE, 0, EARLY, [False] * 3),
        (0, 8, EARLY, [False] * 3),
        (15 * MINUTE, 0, MIDDLE, [False] * 3),
        (3 * MINUTE, 0, MIDDLE, [None, None, False]),
        (0, 0, EARLY, [None, None, False]),
    ],
)
def test_a_reused_number_is_a_new_blow_with_a_call_of_its_own(camera, pause, dark, stage, first):
    call = camera.film(LATE, 3)[-1]
    camera.film(None, dark)
    camera.wait(pause)
    answers = camera.film(stage, 3)
    assert called(answers) == first and camera.shows(answers[-1])
    again = camera.film(LATE, 3)
    assert called(again) == [False, False, True]
    old, new = camera.blows()
    assert (old["called_at"], new["called_at"]) == (call["at"], again[-1]["at"])
    assert new["first_frame"] == answers[0]["at"]


@pytest.mark.parametrize(("pause", "frames"), [(15 * MINUTE, 1), (3 * MINUTE, 13)])
def test_a_blow_that_ended_without_a_call_lends_the_next_no_clock(camera, pause, frames):
    camera.film(MIDDLE, 5)
    camera.wait(pause)
    answers = camera.film(EARLY, frames)
    assert answers[-1]["result"]["minutes_left"]["low"] > 30
    assert [each["first_frame"] for each in camera.blows()][1:] == [answers[0]["at"]]


def test_a_call_stands_through_smoke_a_roll_out_and_a_silence(camera):
    call = camera.film(LATE, 3)[-1]
    assert called(camera.film(MIDDLE, 3)) == [True] * 3
    assert f"called at {call['at']}" in camera.film(EARLY)[0]["reason"]["message"]
    camera.film(LATE)
    camera.film(None, 10)
    camera.wait(20 * MINUTE)
    assert camera.film(LATE)[0]["result"]["called_at"] == call["at"]
    assert len(camera.blows()) == 1


STEPS = [-20 * 365 * DAY, -HOUR, -10 * MINUTE, -55 * SECOND, 2 * MINUTE, 4 * MINUTE, 8 * HOUR]


@pytest.mark.parametrize("step", STEPS)
def test_the_converter_is_followed_through_a_step_of_the_clock_and_back(camera, step):
    camera.film(MIDDLE, 8)
    camera.error = step
    stepped = camera.film(MIDDLE, 3)[-1]
    assert stepped["at"] == iso(camera.now) and camera.shows(stepped)
    answers = camera.film(LATE, 3)
    assert called(answers) == [False, False, True]
    camera.error = 0
    for answer in camera.film(LATE, 3):
        assert answer["result"]["called_at"] == answers[-1]["at"]
    assert answer["at"] == iso(camera.now) and camera.shows(answer)
    assert len(camera.blows()) == 1


@pytest.mark.parametrize("step", [-DAY, -20 * MINUTE, -45 * SECOND, DAY])
@pytest.mark.parametrize("is_live", [True, False], ids=["live", "recorded"])
def test_a_step_neither_delays_a_call_nor_takes_it_back(camera, step, is_live):
    camera.is_live, camera.now = is_live, camera.now - 4 * MINUTE * (not is_live)
    camera.film(MIDDLE, 8)
    camera.error = step
    answers = camera.film(LATE, 3)
    assert called(answers) == [False, False, True] and camera.shows(answers[-1])
    camera.error = 2 * step
    assert {e["result"]["called_at"] for e in camera.film(LATE, 4)} == {answers[-1]["at"]}


@pytest.mark.parametrize("step", [-DAY, -HOUR, -8 * MINUTE, 3 * MINUTE, HOUR])
@pytest.mark.parametrize("number", ["7", "8"])
def test_a_step_between_two_blows_hides_neither(camera, step, number):
    call = camera.film(LATE, 3)[-1]
    camera.wait(15 * MINUTE)
    camera.error, camera.blow = step, number
    answers = camera.film(EARLY, 6)
    assert True not in called(answers)
    assert answers[-1]["at"] == iso(camera.now) and camera.shows(answers[-1])
    assert [each["called_at"] for each in camera.blows()] == [call["at"], None]


def test_a_step_into_an_earlier_blow_of_that_number_does_not_bring_its_call(camera):
    camera.film(LATE, 8)
    camera.wait(HOUR)
    camera.film(MIDDLE, 4)
    camera.error = -HOUR - 90 * SECOND
    assert called(camera.film(MIDDLE, 4)) == [False] * 4


def test_a_clock_that_stops_blinds_nothing(camera):
    camera.film(MIDDLE, 3)
    for _ in range(3):
        camera.error -= 10 * SECOND
        [answer] = camera.film(LATE)
    assert answer["result"]["called_at"] == iso(camera.now) and camera.shows(answer)


@pytest.mark.parametrize("step", [0, -HOUR, HOUR])
def test_late_and_repeated_frames_are_taken_for_no_step(camera, step):
    first = camera.film(MIDDLE, 3)[-1]
    repeated, missed = camera.sent, [camera.now + 10 * SECOND * n for n in range(1, 9)]
    camera.wait(80 * SECOND)
    camera.film(MIDDLE, 2)
    camera.error = step
    newest = camera.film(MIDDLE, 3)[-1]
    late = [camera.post(stamp, frame(MIDDLE + 100 + n)) for n, stamp in enumerate(missed)]
    assert [time_of(each["at"]) for each in late] == missed
    assert camera.post(*repeated) == first
    assert camera.post(*camera.sent)["at"] == newest["at"]
    assert camera.api.get(PATH).json()["at"] == newest["at"]
    assert camera.film(MIDDLE)[0]["at"] == iso(camera.now) and len(camera.blows()) == 1


def test_a_recording_and_a_link_that_has_fallen_behind_keep_their_times(camera):
    newest = camera.film(MIDDLE, 3)[-1]
    recording = Camera(camera.api, camera.clock, camera.now - 5 * HOUR, is_live=False, blow="6")
    assert recording.film(LATE, 7)[-1]["at"] == iso(recording.now)
    assert camera.shows(newest)
    camera.clock.now += 7 * MINUTE
    assert camera.film(MIDDLE, 7)[-1]["at"] == iso(camera.now)
    assert camera.api.get(PATH).json()["reason"]["code"] == "stale"


def test_a_blow_that_was_stored_without_the_cameras_clock_goes_on(camera):
    call = camera.film(LATE, 3)[-1]
    with camera.api.service.database.writing() as connection:
        body = orjson.loads(connection.scalar(select(events.c.body).filter_by(kind="picture")))
        stored = orjson.dumps({"jpeg": body["jpeg"]}).decode()
        connection.execute(update(events).filter_by(kind="picture").values(body=stored))
    assert camera.shows(call)
    camera.error = -HOUR
    answer = camera.film(LATE, 3)[-1]
    assert answer["result"]["called_at"] == call["at"] and camera.shows(answer)
