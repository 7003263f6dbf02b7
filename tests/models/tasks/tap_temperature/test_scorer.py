"""A heat's prediction, as GET /heats, the shift report and the scorecard each give it."""

import pytest

from tests.bundles import altered, deploy
from tests.plants import T0, heats
from tests.servers import eventually
from tuyere.api.routes.tasks.tap_temperature import HeatsOut
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso

MODELS = "/eaf1/models/tap-temperature"
TAPPED = T0 + 2 * DAY
SPAN = {"from": iso(T0 + 30 * HOUR), "to": iso(T0 + 4 * DAY)}


class Melter:
    """Asks about heat 7 and posts it, a minute apart."""

    def __init__(self, api, clock, bundle):
        self.api, self.clock, self.pause = api, clock, MINUTE
        deploy(api, MODELS, bundle)
        api.post("/eaf1/heats", json=heats(25).to_dict("records")).raise_for_status()

    def ask(self, probe, time=TAPPED, **more):
        self.clock.now += self.pause
        inputs = {"probe_temperature": probe, "energy": 900, "minutes": 5}
        asked = {"heat": 7, "time": iso(time), "inputs": inputs, **more}
        return self.api.post("/eaf1/tap-temperature", json=asked).raise_for_status().json()

    def post(self, time=TAPPED, **row):
        self.clock.now += self.pause
        self.api.post(
            "/eaf1/heats", json=[{"heat": 7, "time": iso(time), **row}]
        ).raise_for_status()

    def get(self, path, **query):
        return self.api.get(f"/eaf1/{path}", params=SPAN | query).raise_for_status().json()

    def entries(self, role="live"):
        entries = self.get("ledger/tap-temperature", role=role)["entries"]
        return [each["answer"] for each in entries]

    def scores(self, role="live", **query):
        cards = self.get("scorecard", **query)["tasks"]["tap-temperature"][role]
        return [(each["rows"], each["model"]["bias"]) for card in cards for each in card["scores"]]

    def check(self, prediction, measured):
        listed = self.get("heats")
        HeatsOut.model_validate(listed)
        [heat] = listed["heats"]
        assert (heat["answer"], heat["tap_temperature"]) == (prediction, measured)
        assert self.get("reports/shift")["heats"] == [heat]
        result = prediction and measured and prediction["result"]
        error = result and pytest.approx(result["value"] - measured, abs=1e-3)
        assert self.scores() == ([(1, error)] if result else [])
        return heat


@pytest.fixture
def melter(api, clock, tap):
    return Melter(api, clock, tap.bundle)


@pytest.mark.parametrize(
    ("first", "corrections", "measured"),
    [
        (1620, [{"tap_temperature": 1640}], 1640),
        (1620, [{"grade": "S355"}], 1620),
        (1620, [{"tap_temperature": 1640}, {"tap_temperature": 1620}], 1620),
        (16400, [{"tap_temperature": 1640}], 1640),
        (1620, [{"tap_temperature": 16}], None),
        (1620, [{"tap_temperature": -9999}, {"tap_temperature": 1640}], 1640),
        (1620, [{"time": TAPPED - 20 * MINUTE}], 1620),
        (1620, [{"time": TAPPED + hours * HOUR} for hours in (5, 10, 15, 20)], 1620),
    ],
)
def test_no_correction_lets_hindsight_in(melter, first, corrections, measured):
    melter.ask(1590)
    prediction = melter.ask(1600)
    melter.post(tap_temperature=first)
    for n, correction in enumerate(corrections):
        melter.ask(1620 + n)
        melter.post(**correction)
    melter.ask(1630)
    assert len(melter.check(prediction, measured)["replaced"]) == len(corrections)


def test_a_heat_that_was_moved_leaves_nothing_behind(worker, backend, clock, tap):
    melter = Melter(worker(**backend), clock, tap.bundle)
    prediction = melter.ask(1600)
    times = [TAPPED + hours * HOUR for hours in range(0, 25, 5)]
    for time in times:
        melter.post(time, tap_temperature=1620)
    assert melter.get("heats", to=iso(TAPPED + HOUR)) == {"heats": []}
    [heat] = melter.get("heats", **{"from": iso(times[-1])})["heats"]
    assert [each["time"] for each in (*heat["replaced"], heat)] == list(map(iso, times))
    assert heat["answer"] == prediction


@pytest.mark.parametrize("unmeasured", [None, 0, -9999])
def test_a_row_without_the_measurement_does_not_end_the_predicting(melter, unmeasured):
    melter.post(energy=900, tap_temperature=unmeasured)
    prediction = melter.ask(1600)
    melter.post(tap_temperature=1620)
    melter.check(prediction, 1620)


def test_a_heat_that_was_first_asked_about_after_its_measurement_has_no_prediction(melter):
    melter.post(tap_temperature=1620)
    melter.ask(1600)
    melter.post(tap_temperature=1625)
    melter.check(None, 1625)


def test_an_answer_that_was_superseded_is_not_scored(melter, tap):
    deploy(melter.api, MODELS, altered(tap.bundle), "shadow")
    melter.ask(1600)
    eventually(lambda: melter.entries("shadow"))
    melter.api.delete(f"{MODELS}/shadow").raise_for_status()
    withheld = melter.ask(16, TAPPED + HOUR)
    melter.post(tap_temperature=1620)
    melter.check(withheld, 1620)
    assert melter.scores(to=iso(TAPPED)) == [] and len(melter.scores("shadow")) == 1


def test_two_heats_of_one_number_keep_their_own_answers(melter):
    predictions = []
    for probe, time in ((1590, TAPPED), (1610, TAPPED + 7 * HOUR)):
        predictions.append(melter.ask(probe, time - 2 * HOUR))
        melter.post(time, tap_temperature=1620)
    assert [each["answer"] for each in melter.get("heats")["heats"]] == predictions


def test_a_dry_run_is_answered_alike_and_leaves_no_trace(melter, tap):
    deploy(melter.api, MODELS, altered(tap.bundle), "shadow")
    what_if = melter.ask(1600, dry_run=True)
    assert melter.get("heats") == {"heats": []}
    melter.ask(1590, dry_run=True)
    assert melter.ask(1600, dry_run=False) == what_if
    melter.ask(1630, dry_run=True)
    melter.post(tap_temperature=1620)
    melter.check(what_if, 1620)
    melter.api.service.recorder.record_shadows()
    assert [each["result"] for each in eventually(lambda: melter.entries("shadow"))] == [
        what_if["result"]
    ]
    assert melter.entries() == [what_if]


@pytest.mark.parametrize(("pause", "later"), [(MINUTE, 0), (0, 0), (MINUTE, 10 * MINUTE)])
def test_an_answer_that_comes_back_is_recorded_and_a_resend_is_not(
    worker, backend, clock, tap, pause, later
):
    melter = Melter(worker(**backend), clock, tap.bundle)
    melter.pause, a, b = pause, (1590, TAPPED), (1610, TAPPED + later)
    said = [melter.ask(*each) for each in (a, a, b, b, a, a, b, a)]
    changes = [said[n] for n in (0, 2, 4, 6, 7)]
    assert melter.entries() == sorted(changes, key=lambda answer: answer["at"])
    melter.post(tap_temperature=1620)
    melter.check(said[0], 1620)
