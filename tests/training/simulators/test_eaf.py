import numpy as np
import pandas as pd
import pytest

from tests.plants import read
from tuyere_models.data.history import read_history
from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks.tap_temperature.inputs import heat_inputs
from tuyere_training.simulators.eaf import YIELD, ArcFurnace, melting_demand
from tuyere_training.simulators.histories.eaf import PLANT, write_history


def test_the_demand_is_that_of_koehles_formula():
    tapped = np.array([100.0])
    charged = dict.fromkeys(("hot_metal", "dolomite", "magnesia_balls"), 0 * tapped)
    charged |= {"scrap": tapped / YIELD, "lime": 40 * tapped, "natural_gas": 5 * tapped}
    charged |= {"hot_metal_temperature": 1320, "hot_metal_si": 0.45}
    # 328 kWh/t for a bath of 1,620 °C, which is 30 K and so 9 kWh/t above a melted one.
    assert melting_demand(charged, 32 * tapped, 45) == pytest.approx(328 - 9, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_heats_are_like_a_plants_and_their_totals_say_little(seed):
    run = ArcFurnace(seed).run(1500)
    heats = pd.DataFrame(run.heats)
    specific = heats["total_energy"] / (YIELD * (heats["scrap"] + heats["hot_metal"]))
    assert 240 < specific.mean() < 380 and 25 < run.minutes.min() <= run.minutes.max() < 60
    assert heats["tap_temperature"].between(1590, 1690).mean() > 0.98
    assert (heats >= 0).all(axis=None)
    correlations = heats.corr()["tap_temperature"].abs()
    assert correlations[["total_energy", "total_oxygen", "total_lime", "scrap"]].max() < 0.3
    assert correlations["energy_since_probe"] > 0.3


def test_a_seed_is_one_furnace():
    first, again, other = (ArcFurnace(seed) for seed in (1, 1, 2))
    assert first.constants == again.constants != other.constants
    np.testing.assert_array_equal(first.run(5).energy, again.run(5).energy)


def test_the_logged_series_add_up_to_each_heats_totals_in_both_forms_of_output(tmp_path):
    unit, found = parse_plant(PLANT).unit("eaf1"), []
    names = [total for name in ("energy", "oxygen", "lime") for total in unit.staged[name]]
    for out in ("folder", "one.csv"):
        paths = write_history(tmp_path / out, 5, 40)
        batches = [read(path.read_bytes(), unit) for path in paths if path.suffix == ".csv"]
        rows, ends = zip(*((heat.body, heat.time) for heat in batches[0].events), strict=True)
        history = read_history(batches[-1].samples, unit)
        found.append(heat_inputs(rows, np.array(ends), names, unit, history)[0])
    np.testing.assert_allclose(*found)
    totals = pd.DataFrame(rows)[["total_energy", "total_oxygen", "total_lime"]]
    np.testing.assert_allclose(found[0].reshape(40, 3, 4).sum(axis=2), totals, atol=1.5)


def test_other_energy_moves_a_heat_by_its_heat_balance_within_what_the_transformer_gives():
    run = (furnace := ArcFurnace(3)).run(1)
    planned = {name: each.item() for name, each in run.heats.items()}
    assert run.with_energy(0, planned["energy_since_probe"]) == planned
    none, most = run.with_energy(0, -500), run.with_energy(0, 1e6)
    given = furnace.constants.power * planned["minutes_since_probe"]
    assert (none["energy_since_probe"], most["energy_since_probe"]) == (0, round(given))
    heat = (
        0.228
        * YIELD
        * furnace.constants.charge
        * (most["tap_temperature"] - none["tap_temperature"])
    )
    assert 0.5 < heat / given < 0.92
