"""Advice for a chute of the plant's own: trials, going back, and learning while it is served."""

from unittest.mock import patch

import numpy as np
import pytest

from tests.plants import ms, readings
from tests.replays import Site, compared
from tests.six_positions import model, plant
from tuyere.api.routes.tasks.charging.schemas import ChargingResult
from tuyere.api.schemas.replies import Answer
from tuyere.storage.record.compaction import compact
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_models.data.matrices import charged
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import violations
from tuyere_training.simulators.histories import START

CALM_DAYS = 7  # a seed of disturbances under which nothing upsets the furnace


class Trial:
    """The furnace on other days, long after its history, and its first advice."""

    def __init__(self, folder, text=None):
        own = plant().furnace
        self.site, self.furnace = Site(folder, text or plant().file), own.on_other_days(CALM_DAYS)
        self.start = START + 40 * DAY
        self.model = self.site.promote("charging", model().bundle)
        self.site.post(self.start, events=[charged(self.start - 9 * DAY, own.house_matrix)])
        self.first = self.run(40)

    def run(self, hours, **factors):
        history = self.furnace.advance(round(60 * hours))
        time = self.start + (history.minutes + 1) * MINUTE
        samples = {
            n: readings(time, each * factors.get(n, 1)) for n, each in history.signals.items()
        }
        self.site.post(time[-1], samples)
        return self.ask()

    def charge(self, advice):
        self.furnace.set_matrix(matrix := Matrix(**advice["matrix"]))
        self.site.post(self.site.now, events=[charged(self.site.now, matrix)])

    def record(self, time, *entries):
        """The house matrix with those entries, as plants keep it: no angle without a ring."""
        rows = self.furnace.house_matrix.body()
        for row, position, value in entries:
            rows[row][position - 1] = value
        for dump in self.furnace.bounds.chute.dumps:
            used = np.sign(rows[f"{dump}_rings"])
            rows[f"{dump}_angles"] = (used * rows[f"{dump}_angles"]).tolist()
        single = {name: np.float32(row).tolist() for name, row in rows.items()}
        self.site.api.post("/matrices", json={"time": iso(time), "matrix": single})

    def ask(self, **asked):
        answer = self.site.api.get("/recommendation", **asked).json()
        Answer[ChargingResult].model_validate(answer)
        return answer["result"] or answer["reason"]


@pytest.fixture
def trial(tmp_path):
    return Trial(tmp_path)


def test_advice_that_is_mostly_the_simulators_is_offered_as_a_trial(trial):
    advice, evidence = trial.first, trial.first["evidence"]
    assert advice["action"] == "adjust"
    assert not violations(Matrix(**advice["matrix"]), trial.furnace.bounds)
    assert evidence["plant"] + evidence["simulator"] == 1 and 0 < evidence["plant"] < 0.5
    assert ms(advice["trial"]["watch_until"]) == ms(advice["expires"]) + DAY
    assert "kPa higher than before" in advice["trial"]["go_back_if"][0]
    in_chinese = trial.ask(headers={"Accept-Language": "zh"})
    said = in_chinese["trial"]["go_back_if"] + in_chinese["reasons"]
    assert not any(each.isascii() or " the " in each for each in said)
    path = f"/recommendations/{advice['id']}/decision"
    logged = trial.site.api.post(path, json={"decision": "accepted"}).json()["advice"]
    assert (logged["trial"], logged["evidence"]) == (advice["trial"], evidence)


@pytest.mark.parametrize(
    ("factors", "reason"),
    [
        ({"blast_pressure": 1.05}, "Pressure drop is"),
        ({"co2": 0.85}, "η_CO is"),
        ({"cooling_water_rise": 1.3}, "more harm than good"),
    ],
)
def test_a_harmful_step_is_taken_back_long_before_the_next_is_allowed(trial, factors, reason):
    trial.charge(trial.first)
    back = trial.run(12, **factors)
    assert back["going_back"] and back["matrix"] == trial.first["present"] and not back["trial"]
    assert reason in back["reasons"][0]


@pytest.mark.parametrize(
    ("old", "passing", "new", "said"),
    [
        (
            [],
            [("ore_rings", 2, 3.5)],
            [("ore_angles", 6, 38.3)],
            "Angles of ore: 0.5° towards the centre at position 6.",
        ),
        (
            [("small_ore_rings", 4, 0.5), ("small_ore_angles", 4, 35.9)],
            [],
            [],
            "Rings of small_ore: 0.5 instead of 0 at position 4 (35.9°).",
        ),
        (
            [],
            [],
            [("ore_angles", 6, 39.3)],
            "Angles of ore: 0.5° towards the centre at position 6.",
        ),
    ],
)
def test_going_back_leads_only_to_what_the_furnace_ran_on(trial, old, passing, new, said):
    now = trial.site.now
    for time, entries in ((now - 8 * DAY, old), (now - 10 * MINUTE, passing or old), (now, new)):
        trial.record(time, *entries)
    back = trial.run(8, blast_pressure=1.05)
    assert back["going_back"] and back["reasons"][1] == said
    assert len(set(back["reasons"])) == len(back["reasons"])


def test_the_shift_report_lists_no_angle_that_the_plant_never_set(trial):
    trial.record(now := trial.site.now, ("small_ore_angles", 5, 33.1))
    [row] = trial.site.api.get("/reports/shift", params={"at": iso(now)}).json()["matrices"]
    assert [(each["position"], each["to"]) for each in row["changes"]] == [(5, 33.1)]


def test_a_step_is_learned_from_without_training_and_alike_everywhere(trial):
    trial.charge(trial.first)
    changed, before = trial.site.now, trial.first["evidence"]
    watched, *_, waiting = (trial.run(12) for _ in range(5))
    assert ms(watched["trial"]["watch_until"]) == changed + DAY and not waiting["trial"]
    assert waiting["action"] == "hold" and iso(changed + 3 * DAY) in waiting["reasons"][0]
    assert waiting["evidence"]["changes"] == before["changes"] + 1

    # A compaction does not make it read the same samples again.
    for _ in range(2):
        with patch.object(trial.model.task, "summary", wraps=trial.model.task.summary) as summary:
            compact(trial.site.service.database, "bf1")
            trial.ask()
    assert not summary.called

    trial.site.post(trial.site.now + DAY)
    for entry in trial.site.replay(trial.model, changed + 12 * HOUR, changed + 48 * HOUR)[::12]:
        assert (
            compared(entry)[3]
            == trial.site.api.get("/recommendation", params={"at": iso(entry.at)}).json()
        )

    # What was learned goes when its samples do.
    span = {"from": iso(changed), "to": iso(changed + 23 * HOUR)}
    trial.site.api.delete("/samples", params=span).raise_for_status()
    assert (
        trial.ask(params={"at": iso(changed + 60 * HOUR)})["evidence"]["changes"]
        == before["changes"]
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("\nore_rings =", "\n#", "no bounds yet"), ("\nlength = ", "\nlength = 3.1 #", "no longer")],
)
def test_a_model_does_not_serve_a_chute_without_bounds_or_another_chute(tmp_path, old, new, said):
    site = Site(tmp_path, plant().file.replace(old, new))
    refusal = site.api.post("/models/charging", content=model().bundle)
    assert refusal.status_code == 422 and said in refusal.text


def test_a_trial_is_watched_for_its_day_though_the_interval_is_shorter(tmp_path):
    trial = Trial(tmp_path, plant().file.replace('interval = "3d"', ""))
    trial.charge(trial.first)
    watched = trial.run(12)
    assert watched["trial"] and "still being watched" in watched["reasons"][0]
    assert "still being watched" not in trial.run(16)["reasons"][0]
