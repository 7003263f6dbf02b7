"""A camera that stops in mid-blow or has a slow clock, and senders whose data is dated back."""

import pytest

from tests.bundles import deploy
from tests.flames import BUNDLE, END, frame, scaled
from tests.plants import T0
from tuyere.inference.camera_blows import Cameras
from tuyere.ingest.sources.camera import CameraSource
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso, time_of
from tuyere_models.tasks.slag_endpoint.shots import Shot
from tuyere_training.simulators.histories.converter import PLANT

PATH = "/cv1/slag-endpoint"
MIDDLE, LATE, DARK = 2500, END + 200, None  # seconds of the simulated blow


class Converter:
    """Its frames come every ten seconds: posted, or from a source with these keys."""

    def __init__(self, api, clock, source):
        self.api, self.clock, self.taken, self.cameras = api, clock, 0, None
        if source is not None:
            own = {"flame": CameraSource(kind="camera", unit="cv1", url="rtsp://c", **source)}
            service = api.service
            self.cameras = Cameras(own, service.stored, service.frames, service.clock)

    def film(self, stage, frames=3, blow="7", slow=0):
        for _ in range(frames):
            self.clock.now += 10 * SECOND
            self.taken += 1
            content = scaled(LATE, 0.1) if stage is DARK else frame(stage + self.taken)
            if self.cameras:
                self.cameras.take("cv1", "source:flame", Shot.of(content, None, self.clock.now))
            else:
                query = {"blow": blow, "at": iso(self.clock.now - slow)}
                self.api.post(PATH, params=query, content=content).raise_for_status()
        return self.clock.now

    def post_together(self, ages, blow="7"):
        """Frames of those ages in seconds, one straight after another."""
        now = self.clock.now
        for age in ages:
            self.clock.now += 80
            self.taken += 1
            query = {"blow": blow, "at": iso(now - age * SECOND)}
            content = frame(MIDDLE + self.taken)
            self.api.post(PATH, params=query, content=content).raise_for_status()
        self.clock.now = now + SECOND * (len(ages) // 10 + 1)

    def post(self, **values):
        body = {"time": [iso(self.clock.now)], "values": {n: [v] for n, v in values.items()}}
        self.api.post("/cv1/samples", json=body).raise_for_status()

    def data(self, **query):
        return self.api.get("/cv1", params=query).json()["data"]

    def blows(self, **query):
        return self.api.get(f"{PATH}/blows", params=query).json()["blows"]

    def flags(self, after=0):
        """Whether the unit's data, its last blow and an alarm tell of missing frames."""
        self.clock.now += after
        self.api.service.alarm_watcher.look()
        standing = [alarm.name for alarm in self.api.service.alarms.standing()]
        lost = any(each["interrupted"] and not each["frames_returned"] for each in self.blows())
        return [self.data()["stale"], lost, "camera_lost" in standing]

    def gaps(self, at=T0):
        report = self.api.get("/cv1/reports/shift", params={"at": iso(at)}).json()
        return [(gap["from"], gap["minutes"], *gap["signals"]) for gap in report["gaps"]]


FLAGGED, CALM = [True] * 3, [False] * 3


@pytest.fixture
def converter(worker, clock):
    def start(source=None, has_model=True, plant=""):
        clock.now = T0 + HOUR
        api = worker(PLANT + plant)
        if has_model:
            deploy(api, "/cv1/models/slag-endpoint", BUNDLE)
        return Converter(api, clock, source)

    return start


@pytest.mark.parametrize("source", [None, {}], ids=["posted", "source"])
def test_a_camera_that_stops_in_mid_blow_is_flagged_within_a_minute_until_frames_return(
    converter, source
):
    cv1 = converter(source)
    last = cv1.film(MIDDLE)
    assert cv1.flags(30 * SECOND) == CALM
    assert cv1.flags(20 * SECOND) == FLAGGED
    cv1.film(MIDDLE)
    assert cv1.flags() == CALM
    assert cv1.data(at=iso(last + 55 * SECOND))["stale"]
    assert cv1.blows(at=iso(last + 55 * SECOND))[-1]["interrupted"]
    assert [cv1.flags(wait) for wait in (MINUTE, HOUR, 3 * DAY)] == [FLAGGED] * 3
    cv1.film(DARK, 1, blow="8")
    assert cv1.flags()[1:] == CALM[1:]


@pytest.mark.parametrize(
    ("source", "has_model", "ending"),
    [(None, True, LATE), (None, True, DARK), (None, False, MIDDLE), ({}, True, DARK)],
    ids=["called", "turned down", "without a model", "seen by a source"],
)
def test_a_blow_that_ended_and_the_rest_after_it_are_not_flagged(
    converter, source, has_model, ending
):
    cv1 = converter(source, has_model)
    cv1.film(MIDDLE)
    cv1.film(ending)
    assert [cv1.flags(wait) for wait in (MINUTE, 10 * MINUTE, 2 * HOUR)] == [CALM] * 3
    assert cv1.gaps() == []


def test_a_blow_that_its_tag_ends_before_the_call_is_not_flagged(converter):
    cv1 = converter({"blow_tag": "blowing"})
    for is_on in (1, 0):
        cv1.post(blowing=is_on)
        cv1.film(MIDDLE, 4)
    assert cv1.flags(MINUTE) == CALM and cv1.gaps() == []


@pytest.mark.parametrize("ages", [[0], range(50, -1, -10)], ids=["one frame", "gathered"])
def test_a_camera_that_posts_once_a_minute_is_flagged_only_when_it_stops(converter, clock, ages):
    cv1 = converter()
    for _ in range(3):
        clock.now += 59 * SECOND
        cv1.post_together(ages)
    assert cv1.flags(55 * SECOND) == CALM
    cv1.film(DARK, 1)
    clock.now += HOUR
    cv1.post_together(ages, blow="8")
    assert cv1.flags(55 * SECOND) == CALM
    assert cv1.flags(3 * MINUTE) == FLAGGED


def test_frames_that_come_a_little_late_have_not_stopped(converter, clock):
    cv1 = converter()
    cv1.film(MIDDLE)
    clock.now += 50 * SECOND
    cv1.film(MIDDLE, slow=50 * SECOND)
    assert cv1.flags(5 * SECOND) == CALM
    assert cv1.flags(45 * SECOND) == FLAGGED


def test_a_fast_clock_does_not_put_off_the_flag(converter):
    cv1 = converter()
    cv1.film(MIDDLE, slow=-4 * MINUTE)
    assert cv1.flags(MINUTE) == FLAGGED


def test_a_converter_s_report_has_the_gaps_of_its_frames_and_of_its_signals(converter, clock):
    cv1 = converter(plant="\n[units.cv1.signals]\nair = {}\n")
    for _ in range(3):
        clock.now += MINUTE
        cv1.post(air=600)
    paused = cv1.film(MIDDLE)
    clock.now += 110 * SECOND
    stopped = cv1.film(MIDDLE)
    clock.now += MINUTE
    cv1.post(air=600)
    assert cv1.data() == {"newest": iso(clock.now), "stale": False, "silent": ["frames"]}
    silent, clock.now = clock.now, T0 + 9 * HOUR - 10 * SECOND
    cv1.film(LATE, blow="8")
    assert cv1.gaps()[1:] == [
        (iso(paused), 2, "frames"),
        (iso(stopped), 414.2, "frames"),
        (iso(silent), 413.2, "air"),
    ]
    assert (iso(T0 + 8 * HOUR), 60, "frames") in cv1.gaps(T0 + 8 * HOUR)


@pytest.mark.parametrize("slow", [2 * MINUTE, 8 * HOUR])
def test_a_camera_with_a_slow_clock_is_current_and_its_clock_is_named(converter, clock, slow):
    cv1 = converter()
    first = clock.now + 10 * SECOND
    cv1.film(MIDDLE, slow=slow)
    assert cv1.flags() == CALM and cv1.api.get(PATH).json()["at"] == iso(clock.now)
    assert cv1.data()["clock_errors"] == {"engineer0": -slow / SECOND}
    called = cv1.film(LATE, slow=slow)
    assert [(b["first_frame"], b["called_at"]) for b in cv1.blows()] == [(iso(first), iso(called))]
    for error in (slow, 0):
        clock.now += 20 * MINUTE
        assert iso(cv1.film(MIDDLE, 1, f"B{error}", error)) == cv1.blows()[-1]["last_frame"]
    assert "clock_errors" not in cv1.data()


def test_a_late_link_that_catches_up_is_no_longer_taken_for_a_slow_clock(converter, clock):
    cv1 = converter()
    cv1.film(MIDDLE, 4, slow=2 * MINUTE)
    cv1.post_together(range(110, -1, -10))
    cv1.film(LATE, 4)
    [blow] = cv1.blows()
    assert blow["called_at"] and abs(time_of(blow["last_frame"]) - clock.now) <= 10 * SECOND
    assert "clock_errors" not in cv1.data()


def test_a_recording_that_is_posted_in_bursts_is_taken_for_no_slow_clock(converter, clock):
    cv1 = converter()
    newest = cv1.film(LATE)
    for n in range(6):  # its first three frames span a minute, as their arrivals do
        clock.now += MINUTE * (n % 2 == 0)
        query = {"blow": "6", "at": iso(T0 + 30 * n * SECOND)}
        cv1.api.post(PATH, params=query, content=frame(MIDDLE + n)).raise_for_status()
    assert "clock_errors" not in cv1.data() and cv1.blows()[-1]["last_frame"] == iso(newest)


def test_a_link_that_falls_behind_in_a_blow_is_named_and_its_frames_stay_old(converter, clock):
    cv1 = converter()
    cv1.film(MIDDLE)
    clock.now += 7 * MINUTE
    cv1.film(MIDDLE, 8, slow=7 * MINUTE)
    assert cv1.api.get(PATH).json()["reason"]["code"] == "stale"
    assert cv1.data()["behind"] == {"engineer0": 420}


def post_sample(api, time):
    api.post("/bf2/samples", json={"time": [iso(time)], "values": {"top_pressure": [220]}})


def post_heat(api, time):
    api.post("/eaf1/heats", json=[{"heat": str(time), "time": iso(time), "tap_temperature": 1620}])


@pytest.mark.parametrize(
    ("unit", "post", "every"), [("bf2", post_sample, MINUTE), ("eaf1", post_heat, HOUR)]
)
def test_data_that_arrives_steadily_but_dated_back_stays_stale_and_its_sender_is_named(
    api, clock, unit, post, every
):
    def data():
        return api.get(f"/{unit}").json()["data"]

    for n in range(4):  # a backlog
        clock.now += SECOND
        post(api, T0 + 39 * DAY + n * every)
    assert data()["stale"] and "behind" not in data()
    for _ in range(3):
        clock.now += every
        post(api, clock.now - 8 * HOUR)
    newest = iso(clock.now - 8 * HOUR)
    assert data() == {"newest": newest, "stale": True, "silent": [], "behind": {"engineer0": 28800}}
    clock.now += DAY
    assert "behind" not in data()


def test_a_stop_after_heats_that_were_posted_as_late_as_usual_names_no_clock(api, clock):
    for _ in range(4):
        clock.now += HOUR
        post_heat(api, clock.now - 20 * MINUTE)
    clock.now += 170 * MINUTE
    data = api.get("/eaf1").json()["data"]
    assert data["stale"] and "behind" not in data
