import numpy as np
import pytest

from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS
from tuyere_training.simulators.blast_furnace.constants import (
    REFERENCE_MATRIX,
    Shaft,
    draw_constants,
)
from tuyere_training.simulators.blast_furnace.gas import (
    Materials,
    blast_pressure,
    gas_pattern,
    normal_drive,
)
from tuyere_training.simulators.blast_furnace.layers import (
    AREA,
    layers,
)
from tuyere_training.simulators.blast_furnace.trials import house_matrix

THROAT_AREA = np.pi * 4.15**2
DRIVE = normal_drive(220, 165)


def tilted(row, degrees, matrix=REFERENCE_MATRIX):
    return matrix | {row: [angle + degrees for angle in matrix[row]]}


def with_innermost(row, value, matrix=REFERENCE_MATRIX):
    return matrix | {row: (*matrix[row][:-1], value)}


def pressure_drop(pattern):
    return blast_pressure(220, DRIVE, pattern.resistance(), 1.0) - 220


@pytest.mark.parametrize(("angle", "metres"), [(18, 1.39), (30, 2.70), (42, 4.06), (50, 4.15)])
def test_a_wider_angle_lands_further_out_until_it_meets_the_wall(angle, metres):
    assert 4.15 * DEFAULT_CHUTE.landing(angle) == pytest.approx(metres, abs=0.01)


def test_layers_hold_the_volume_that_was_charged():
    ore, coke = layers(tilted("ore_angles", -2), Shaft())
    assert THROAT_AREA * AREA @ ore == pytest.approx(65 / 1.8)
    assert THROAT_AREA * AREA @ coke == pytest.approx(14.4 / 0.52)


def test_a_position_without_rings_has_no_effect():
    np.testing.assert_array_equal(
        layers(with_innermost("ore_angles", 18), Shaft()), layers(REFERENCE_MATRIX, Shaft())
    )


def test_doubling_every_ring_count_has_no_effect():
    doubled = REFERENCE_MATRIX | {
        row: [2 * rings for rings in REFERENCE_MATRIX[row]] for row in ("ore_rings", "coke_rings")
    }
    np.testing.assert_allclose(layers(doubled, Shaft()), layers(REFERENCE_MATRIX, Shaft()))


@pytest.mark.parametrize(
    ("matrix", "eta_co", "drop", "top", "wall", "centre"),
    [
        (REFERENCE_MATRIX, 48.00, 165.0, 170, 1.00, 1.00),
        (tilted("ore_angles", 1), 47.63, 166.5, 174, 0.94, 1.09),
        (tilted("ore_angles", -1), 48.12, 163.8, 170, 1.06, 0.91),
        (tilted("ore_angles", -3), 47.83, 162.8, 178, 1.16, 0.73),
        (tilted("coke_angles", 1), 48.15, 163.7, 170, 1.08, 0.87),
        (with_innermost("coke_rings", 0), 49.01, 167.2, 148, 1.09, 0.69),
        (with_innermost("ore_rings", 1), 49.45, 168.9, 134, 1.01, 0.76),
    ],
)
def test_the_reference_furnace_answers_a_matrix_change(matrix, eta_co, drop, top, wall, centre):
    pattern = gas_pattern(matrix, Shaft())
    assert pattern.eta_co == pytest.approx(eta_co, abs=0.05)
    assert pressure_drop(pattern) == pytest.approx(drop, abs=0.3)
    assert pattern.top_temperature == pytest.approx(top, abs=2)
    assert (pattern.wall_flow, pattern.centre_flow) == pytest.approx((wall, centre), abs=0.015)


@pytest.mark.parametrize("seed", range(8))
def test_the_directions_hold_on_every_furnace(seed):
    shaft = draw_constants(seed).shaft
    matrix = tilted("ore_angles", -shaft.ore_throw)
    usual = gas_pattern(matrix, shaft)

    ore_out = gas_pattern(tilted("ore_angles", 1, matrix), shaft)
    coke_out = gas_pattern(tilted("coke_angles", 1, matrix), shaft)
    assert ore_out.wall_flow < usual.wall_flow < coke_out.wall_flow
    assert ore_out.centre_flow > usual.centre_flow > coke_out.centre_flow
    assert pressure_drop(ore_out) > pressure_drop(usual) > pressure_drop(coke_out)

    closed = gas_pattern(with_innermost("coke_rings", 0, matrix), shaft)
    assert closed.eta_co > usual.eta_co + 0.4
    assert closed.top_temperature < usual.top_temperature - 5
    assert pressure_drop(closed) > pressure_drop(usual) + 1


def test_gas_use_has_an_interior_optimum_in_the_ore_angle():
    def eta_co(degrees):
        return gas_pattern(tilted("ore_angles", degrees), Shaft()).eta_co

    assert max(range(-4, 3), key=eta_co) == -1


def test_the_best_ore_angle_differs_between_furnaces_and_moves_with_the_raw_materials():
    def best(shaft, materials):
        return max(
            np.arange(-5, 2, 0.5),
            key=lambda tilt: gas_pattern(tilted("ore_angles", tilt), shaft, materials).eta_co,
        )

    assert best(Shaft(ore_throw=-1), Materials()) - best(Shaft(ore_throw=2), Materials()) == 3
    assert best(Shaft(), Materials(rolling=0.2)) >= best(Shaft(), Materials(rolling=-0.2)) + 1


def test_more_blast_raises_the_pressure_drop_and_more_top_pressure_lowers_it():
    assert blast_pressure(220, DRIVE, 1.0, 1.05) - 220 == pytest.approx(176.7, abs=0.1)
    assert blast_pressure(240, DRIVE, 1.0, 1.0) - 240 == pytest.approx(158.4, abs=0.1)


def test_fines_or_less_coke_raise_the_pressure_drop():
    fines = gas_pattern(REFERENCE_MATRIX, Shaft(), Materials(fines=0.1))
    lean = gas_pattern(REFERENCE_MATRIX, Shaft(), Materials(extra_coke=-0.05))
    assert pressure_drop(fines) == pytest.approx(171.1, abs=0.3)
    assert pressure_drop(lean) == pytest.approx(167.2, abs=0.3)


@pytest.mark.parametrize("seed", range(8))
def test_a_house_matrix_keeps_centre_and_wall_open(seed):
    shaft = draw_constants(seed).shaft
    pattern = gas_pattern(house_matrix(seed, shaft, DEFAULT_BOUNDS), shaft)
    assert 0.9 < pattern.centre_flow < 1.2
    assert 0.9 < pattern.wall_flow < 1.1
