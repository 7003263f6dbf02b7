"""Charging, trained on a made-up furnace with a known response."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from tuyere_models.tasks.charging.placement import matrix_of, mean_angles, paper_bounds, table_of

from tests.plants import T0, casts, readings, scores, unit
from tuyere.cli.train import train as train_command
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.data.matrices import charged
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.tasks.charging.levels import DROP, GAS_USE
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.blast_furnace.gas import REFERENCE_MATRIX
from tuyere_training.tasks.charging import agent, embedded_models, fit
from tuyere_training.tasks.forecast import fit as forecast_fit
from tuyere_training.tasks.health import fit as health_fit

HOUSE, UNIT, HOURS = table_of(REFERENCE_MATRIX), unit(), 1200
NO_OFFSETS = np.zeros(4)


def shifts(tables):
    """The mean angles of ore and of coke, from the house matrix's."""
    whole = np.array([0.0, 1.0])
    return (mean_angles(tables, whole) - mean_angles(HOUSE, whole))[..., 0]


def records(effect=1.0, every=10, described=UNIT):
    """Ore outwards gains η_CO for nothing. Coke outwards gains it too, at a high pressure drop."""
    random, tables = np.random.default_rng(0), []
    for n in range(HOURS // every):
        steps = legal_steps(tables[-1], paper_bounds(unit()), StepLimits()) if n % 5 else [HOUSE]
        tables.append(random.choice(steps))
    hourly = pd.DataFrame(shifts(np.repeat(tables, every, axis=0))).shift().bfill()
    ore, coke = effect * hourly.ewm(alpha=0.4).mean().to_numpy().T
    drift = pd.Series(random.normal(0, 1.5, HOURS)).ewm(alpha=0.02).mean().to_numpy()
    signals = {
        "eta_co": 47 + ore + coke + drift + random.normal(0, 0.2, HOURS),
        "pressure_drop": 165 + 8 * coke + random.normal(0, 1, HOURS),
        "top_temperature": random.normal(200, 5, HOURS),
        "top_pressure": random.normal(220, 0.3, HOURS),
        "blast_volume": random.normal(4200, 10, HOURS),
    }
    time = T0 + HOUR // 12 * np.arange(1, 12 * HOURS + 1)
    events = [charged(T0 + n * every * HOUR, matrix_of(each)) for n, each in enumerate(tables)]
    samples = {
        name: readings(time, hours.repeat(12) * random.normal(1, 0.002, len(time)))
        for name, hours in signals.items()
    }
    return Records("u", described, PackedSamples([samples]), events, False)


def trained(history, method="auto", using=(), task="charging"):
    return train(task, Job(history, method, using=using))


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fit, "MAX_DECISIONS", 1000)
        patch.setattr(fit, "STARTS", 20)
        patch.setattr(fit, "CHECKS", 8)
        patch.setattr(health_fit, "CHECKS", 5)
        patch.setattr(health_fit, "MAX_TEST_MINUTES", 500)
        patch.setattr(forecast_fit, "MAX_TRAINING_ROWS", 500)
        patch.setattr(forecast_fit, "MAX_SCORED_ROWS", 100)
        yield


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    for task, method in (("health", "rule"), ("forecast", "persistence")):
        (folder / f"{task}.zip").write_bytes(trained(records(), method, task=task).bundle)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def td3(bundles):
    """The result, and the environment that it was trained in."""
    environments, learn = [], agent.learn
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent, "learn", lambda *given: environments.append(given[1]) or learn(*given))
        return trained(records(), using=bundles), environments[0]


def test_the_response_is_learned_with_honest_uncertainty(td3):
    options = td3[0].model.task.policy(UNIT).options(HOUSE, NO_OFFSETS)
    effects, (ore, coke) = (options.levels - options.levels[0])[1:], shifts(options.steps[1:]).T
    for level, truth in ((GAS_USE, ore + coke), (DROP, 100 * 8 / 165 * coke)):
        errors = np.abs(effects[..., level].mean(axis=1) - truth)
        assert errors.mean() < 0.25 * np.abs(truth).mean()
        assert (errors < 2 * effects[..., level].std(axis=1)).mean() > 0.8
    assert scores(td3[0])["MAE"].model < scores(td3[0])["MAE"].naive


def test_td3_takes_the_free_gain_and_not_the_one_that_costs_pressure_drop(td3):
    assert td3[0].model.manifest.method == "td3"
    ore, coke = shifts(td3[0].model.task.policy(UNIT).final_matrix(HOUSE, NO_OFFSETS))
    assert ore > 0.4 and coke <= 0


def test_the_environment_keeps_to_gymnasiums_rules_and_to_the_units_interval(td3):
    environment = td3[1]
    check_env(environment, skip_render_check=True)
    environment.action_space.seed(0)
    moved = []
    for episode in range(10):
        environment.reset(seed=episode)
        for _ in range(10):
            before = environment.options
            *_, truncated, _ = environment.step(environment.action_space.sample())
            moved.append(environment.options is not before)
        assert truncated
    moved = np.reshape(moved, (10, 10))
    assert moved.sum() > 10 and not (moved[:, 1:] & moved[:, :-1]).any()


def test_ddpg_trains_and_brings_models_of_its_own_where_none_is_given(monkeypatch):
    monkeypatch.setattr(embedded_models, "EMBEDDED", {"health": "rule", "forecast": "persistence"})
    monkeypatch.setattr(fit, "MAX_DECISIONS", 200)
    result = trained(records(), "ddpg")
    assert result.model.manifest.method == "ddpg" and "actor" in result.fitted.graphs
    assert result.model.task.health.settings.method == "rule"


def test_where_matrices_do_nothing_the_advice_is_to_hold(bundles):
    result = trained(records(effect=0), "search", bundles)
    assert result.model.task.policy(UNIT).final_matrix(HOUSE, NO_OFFSETS) is HOUSE


def test_effects_that_fail_on_validation_leave_the_naive_answer(bundles):
    usual, reversed_ = dict(records().samples), records(effect=-1)
    for name, each in usual.items():
        each.value[12 * 840 :] = reversed_.samples[name].value[12 * 840 :]
    result = trained(replace(reversed_, samples=PackedSamples([usual])), using=bundles)
    assert result.model.manifest.method == "hold"
    assert {outcome["action"] for _, outcome in result.fitted.checks} == {"hold"}


def without(rows, *signals):
    samples = dict(records().samples)
    for name in signals:
        samples[name].value[rows] = np.nan
    return replace(records(), samples=PackedSamples([samples]))


def test_a_history_of_finer_angles_trains_too(bundles):
    history = records()
    for event in history.events:
        event.body["ore_angles"] = [angle + 0.2 for angle in event.body["ore_angles"]]
    assert trained(history, "search", bundles).model.manifest.method == "search"


def alternating(history):
    two = [event.body for event in history.events[:2]]
    return replace(
        history, events=[replace(e, body=two[n % 2]) for n, e in enumerate(history.events)]
    )


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (lambda: records(every=100), "varied too little"),
        (lambda: alternating(records()), "among 2 matrices"),
        (lambda: without(slice(120, 9600), *records().samples), "varied too little"),
        (lambda: without(slice(11_000), "top_temperature"), "top_temperature overlaps"),
        (lambda: replace(records(), events=[]), "no charging matrix"),
        (lambda: replace(records(), samples=PackedSamples()), "needs eta_co"),
        (
            lambda: records(
                described=unit(f"bounds.ore_rings = {{lower={[5] * 11}, upper={[6] * 11}}}")
            ),
            "State the furnace's own `bounds`",
        ),
    ],
)
def test_a_history_with_too_little_to_learn_is_refused_before_anything_is_trained(history, message):
    with pytest.raises(InputError, match=message):
        trained(history())


def test_a_simulated_model_cannot_be_embedded_in_a_plants_bundle(bundles, tmp_path):
    made = trained(replace(records(), simulated=True), "rule", task="health")
    (tmp_path / "health.zip").write_bytes(made.bundle)
    with pytest.raises(InputError, match="trained on simulated data"):
        trained(records(), using=[tmp_path / "health.zip"])
    with pytest.raises(InputError, match="one health bundle"):
        trained(records(), using=bundles * 2)


@pytest.mark.parametrize("task", ["health", "forecast"])
def test_the_command_refuses_a_bundle_that_was_trained_for_another_unit(
    bundles, tmp_path, monkeypatch, task
):
    entry = 'kind = "blast_furnace"\ntimezone = "UTC"\n'
    (tmp_path / "plant.toml").write_text(f"[units.u]\n{entry}[units.twin]\n{entry}")
    monkeypatch.setenv("TUYERE_PLANT", str(tmp_path / "plant.toml"))
    casts(10).to_csv(data := tmp_path / "casts.csv", index=False)
    bundle, out = bundles[0].with_stem(task), tmp_path / "charging.zip"
    with pytest.raises(InputError, match=rf"--using .*{task}\.zip: it was trained for the unit u,"):
        train_command("charging", "twin", out, [data], using=[bundle])
    assert not out.exists()
    # For its own unit the bundle is accepted, and it is the data that is refused.
    with pytest.raises(InputError, match="no charging matrix"):
        train_command("charging", "u", out, [data], using=[bundle])
