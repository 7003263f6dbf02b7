"""A furnace whose chute is not the default, and one whose chute has been changed."""

import json

import pytest

from tests.bundles import first_release
from tests.chutes import MATRIX, SIX, UNBOUNDED, plant
from tests.plants import unit
from tuyere.reports.exporting import export
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, iso
from tuyere_models.data.matrices import BACKWARDS, charged, own_matrices
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.forecast.profiles import profile
from tuyere_models.tasks.loading import load_model

PAPER = DEFAULT_BOUNDS.lower


def post(api, matrix, time):
    return api.post("/bf1/matrices", json={"time": iso(time), "matrix": dict(matrix)})


def listed(api):
    return [each["matrix"] for each in api.get("/bf1/matrices").json()["matrices"]]


@pytest.mark.parametrize("keys", [UNBOUNDED, SIX], ids=["without bounds", "with bounds"])
def test_what_was_charged_is_recorded_even_off_the_grid_and_outside_the_bounds(worker, clock, keys):
    api = worker(plant(keys))
    odd = MATRIX | {"ore_angles": (0, 28.33, 31, 34, 36, 49), "small_ore_rings": [0] * 6}
    for hours, matrix in ((2, MATRIX), (1, odd)):
        assert post(api, matrix, clock.now - hours * HOUR).json()["stored"] == 1
    assert listed(api) == [MATRIX.body(), odd.body()]
    told = api.get("/bf1").json()
    assert (told["bounds"] is None) == (keys == UNBOUNDED)
    assert list(told["chute"]["dumps"]) == ["coke", "small_ore", "ore"]


@pytest.mark.parametrize("route", ["matrices", "forecast"])
def test_what_the_chute_cannot_run_is_refused(worker, route):
    api = worker(plant(UNBOUNDED))
    for matrix, field, said in [
        (PAPER, "matrix.ore_angles", "11 positions, not 6"),
        ({}, "matrix.coke_angles", "it is missing"),
        (MATRIX | {"flux_rings": [1] * 6}, "matrix", "'flux_rings' is no row"),
        (MATRIX | {"coke_angles": [95] * 6}, "matrix.coke_angles", "0 to 70"),
        (MATRIX | {"coke_rings": [0] * 6}, "matrix.coke_rings", "must have a ring"),
    ]:
        reply = api.post(f"/bf1/{route}", json={"matrix": dict(matrix)})
        assert (reply.status_code, reply.json()["field"]) == (422, field)
        assert said in reply.json()["detail"]


def test_matrices_of_an_earlier_chute_are_listed_and_exported_as_they_were(worker, clock, tmp_path):
    before = worker(plant(UNBOUNDED))
    for hours in (3, 2):
        post(before, MATRIX, clock.now - hours * HOUR)
    api = worker(plant(""))
    post(api, PAPER, clock.now - 2 * HOUR)
    assert listed(api) == [MATRIX.body(), PAPER.body()]
    shift = api.get("/bf1/reports/shift", params={"at": iso(clock.now - 3 * HOUR)}).json()
    assert shift["matrices"][0] == {"time": iso(clock.now - 3 * HOUR), "changes": []}
    with api.service.database.reading() as transaction:
        export(UnitSnapshot(transaction, "bf1", 0, clock.now), unit(), out := tmp_path / "out")
    assert len((out / "matrices.csv").read_text().splitlines()) == 2
    earlier = json.loads((out / "matrices_of_earlier_chutes.jsonl").read_text())
    assert earlier["matrix"] == MATRIX.body()


def test_a_matrix_that_is_counted_from_the_wrong_end_is_reported(worker, clock):
    assert post(worker(plant(SIX)), MATRIX.turned(), clock.now).json()["notes"] == [BACKWARDS]


def test_models_read_no_matrix_of_another_chute_and_turn_those_of_the_other_order():
    events = [charged(n, m) for n, m in enumerate([MATRIX, PAPER, MATRIX.turned(), MATRIX])]
    assert own_matrices(events, unit(SIX).chute) == [(2, MATRIX), (3, MATRIX)]
    assert own_matrices(events, DEFAULT_CHUTE) == []
    assert own_matrices(events[:3], unit(SIX).chute) == [(2, MATRIX.turned())]


def test_the_forecast_sees_where_the_burden_falls_and_not_how_it_is_written():
    turned = unit(
        "chute.order = 'centre_first'\nchute.dumps = { c = 'coke', a = 'ore', b = 'ore' }"
    )
    rows = {"c": "coke", "a": "ore", "b": "ore"}
    same = {
        f"{dump}_{setting}": PAPER[f"{material}_{setting}"][::-1]
        for dump, material in rows.items()
        for setting in ("angles", "rings")
    }
    usual = profile(PAPER, DEFAULT_CHUTE)
    assert profile(same, turned.chute) == pytest.approx(usual)
    assert profile(PAPER, unit("chute.fall = 7").chute)[5] > usual[5] + 0.05


def test_a_bundle_of_the_first_recipe_objects_to_another_chute():
    with pytest.raises(InputError, match="knows only the default chute"):
        load_model(unpack(first_release("charging"))).check_suits(unit(SIX))
