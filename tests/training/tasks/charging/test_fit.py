"""Charging, trained on three weeks of a furnace with a chute of its own."""

from dataclasses import replace

import numpy as np
import pytest

from tests.plants import casts
from tests.six_positions import model, plant, trained
from tuyere.cli.train import train as train_command
from tuyere_models.core.errors import InputError
from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks.charging.levels import GAS_USE, WALL
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.simulators.blast_furnace.gas import gas_patterns
from tuyere_training.tasks.charging.pretrained import actor_of, pretrained
from tuyere_training.tasks.charging.pretraining.responses import true_effects

NO_OFFSETS = np.zeros(4)


def changed_unit(old, new):
    assert old in plant().file
    return replace(plant().records, unit=parse_plant(plant().file.replace(old, new)).unit("bf1"))


def without(rows, *signals):
    samples = dict(plant().records.samples)
    for name in signals:
        samples[name].value[rows] = np.nan
    return replace(plant().records, samples=PackedSamples([samples]))


def test_a_few_changes_give_a_response_with_honest_uncertainty():
    furnace, furnace_unit = plant().furnace, plant().records.unit
    policy = model().model.task.trained_policy(furnace_unit)
    assert 2 <= policy.belief.changes <= 8
    options = policy.options(furnace_unit.chute.table_of(furnace.house_matrix), NO_OFFSETS)
    truth = true_effects(gas_patterns(options.steps, furnace.constants.shaft), furnace.normal)[1:]
    effects = (options.levels - options.levels[0])[1:]
    for level in (GAS_USE, WALL):
        errors = np.abs(effects[..., level].mean(axis=1) - truth[:, level])
        assert errors.mean() < 0.6 * np.abs(truth[:, level]).mean()
        assert (errors < 2 * effects[..., level].std(axis=1)).mean() > 0.8


def test_the_pretrained_actor_is_tuned_and_not_replaced():
    assert model().model.manifest.method == "td3"
    seen = np.random.default_rng(0).uniform(-1, 1, (50, 11))
    apart = np.abs(model().model.graphs["actor"](seen) - actor_of(pretrained("td3"))(seen))
    assert 0 < apart.mean() < 0.1


def test_a_model_of_few_changes_rests_on_the_simulator_and_its_report_says_so():
    assert model().fitted.rests_on_simulator
    assert "and the rest on simulated furnaces" in model().report


def test_ddpg_trains_and_brings_a_model_of_its_own_where_none_is_given():
    result = trained(method="ddpg", using=plant().using[:1])
    assert result.model.manifest.method == "ddpg" and "actor" in result.fitted.graphs
    assert "It carries a forecast model of its own, medians." in result.fitted.notes


def test_a_history_of_finer_angles_and_without_wall_heat_trains_too():
    history = without(slice(None), "cooling_water_rise")
    finer = [
        replace(e, body=e.body | {"ore_angles": [a + 0.02 for a in e.body["ore_angles"]]})
        for e in history.events
    ]
    task = trained(replace(history, events=finer), "search").model.task
    assert task.trained_policy(history.unit).precisions.astype(bool).tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (
            lambda: replace(plant().records, events=plant().records.events[:2]),
            "must change 2 times",
        ),
        (lambda: without(slice(20_000), "co"), "eta_co overlaps"),
        (lambda: replace(plant().records, events=[]), "no charging matrix"),
        (lambda: replace(plant().records, samples=PackedSamples()), "needs eta_co"),
        (lambda: changed_unit("\nore_rings =", "\n#"), "no bounds yet"),
        (
            lambda: changed_unit("\nthroat_radius = ", "\nthroat_radius = 2 #"),
            "Check the chute's throat_radius",
        ),
        (
            lambda: changed_unit(
                "\nore_rings =", f"\nore_rings = {{lower={[8] * 6}, upper={[9] * 6}}} #"
            ),
            "State the furnace's own `bounds`",
        ),
    ],
)
def test_what_cannot_be_learned_from_is_refused_before_anything_is_trained(history, message):
    with pytest.raises(InputError, match=message):
        trained(history())


def test_a_simulated_model_cannot_be_embedded_in_a_plants_bundle():
    with pytest.raises(InputError, match="trained on simulated data"):
        trained(replace(plant().records, simulated=False))
    with pytest.raises(InputError, match="one health bundle"):
        trained(using=plant().using * 2)


@pytest.mark.parametrize("number", [0, 1])
def test_the_command_refuses_a_bundle_that_was_trained_for_another_unit(
    tmp_path, monkeypatch, number
):
    entry = 'kind = "blast_furnace"\ntimezone = "UTC"\nsimulated = true\n'
    (tmp_path / "plant.toml").write_text(f"{plant().file}\n[units.twin]\n{entry}")
    monkeypatch.setenv("TUYERE_PLANT", str(tmp_path / "plant.toml"))
    casts(10).to_csv(data := tmp_path / "casts.csv", index=False)
    bundle, out = plant().using[number], tmp_path / "charging.zip"
    with pytest.raises(
        InputError, match=rf"--using .*{bundle.name}: it was trained for the unit bf1,"
    ):
        train_command("charging", "twin", out, [data], using=[bundle])
    assert not out.exists()
    # For its own unit the bundle is accepted, and it is the data that is refused.
    with pytest.raises(InputError, match="no charging matrix"):
        train_command("charging", "bf1", out, [data], using=[bundle])
