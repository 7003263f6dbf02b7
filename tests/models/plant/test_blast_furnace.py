import pytest

from tests.chutes import SIX
from tests.plants import unit
from tuyere_models.core.errors import InputError
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS


def test_a_unit_states_some_bounds_and_keeps_the_others():
    own = unit(f"bounds.ore_rings = {{ lower = {[0] * 11}, upper = {[5] * 11} }}").matrix_bounds
    assert own.upper == (DEFAULT_BOUNDS.upper | {"ore_rings": [5] * 11})


def test_another_chute_has_no_bounds_until_every_row_has_them():
    assert unit(SIX).matrix_bounds and not unit(SIX.rsplit("bounds.", 1)[0]).matrix_bounds
    assert not unit("chute.angle_step = 0.1").matrix_bounds
    assert unit("chute.throat_radius = 5").matrix_bounds.upper == DEFAULT_BOUNDS.upper


@pytest.mark.parametrize(("step", "tilt"), [(0.1, 0.5), (0.2, 0.6), (1, 1)])
def test_the_default_step_suits_the_chute(step, tilt):
    assert unit(f"chute.angle_step = {step}").step_limits.angle == tilt


def test_a_unit_keeps_its_chute_and_limits_when_a_bundle_carries_it():
    own = unit(f"{SIX}chute.throat_radius = 5\nstep_limits.interval = '3d'")
    carried = type(own).model_validate_json(own.model_dump_json())
    assert (carried.matrix_bounds, carried.step_limits) == (own.matrix_bounds, own.step_limits)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bounds.ore_rings = { lower = [1], upper = [2] }", "need 11 numbers"),
        (f"bounds.ore_rings = {{ lower = {[2] * 11}, upper = {[1] * 11} }}", "position 1 needs"),
        (f"bounds.ore_rings = {{ lower = {[0] * 11}, upper = {[1.5] * 11} }}", "whole numbers"),
        (f"bounds.ore_angles = {{ lower = {[30] * 11}, upper = {[31] * 11} }}", "to position 4"),
        ("bounds.ore = 1", "unknown key"),
        ("targets.si = [0.55, 0.35]", r"targets.si: it must be \[lowest, highest\]"),
        ("targets.si = 0.45", "two numbers"),
        ("targets.si = [true, 2]", "two numbers"),
        ("targets.si = [35, 55]", "in %, from 0.01 to 6"),
        ("targets.si = [nan, 0.5]", "in %"),
        ("targets.hot_metal_temperature = [2700, 2770]", "in °C"),
        ("targets.sl = [0.3, 0.5]", "unknown key"),
        ("chute.positions = 0", "chute.positions"),
        ("chute.order = 'inside out'", "wall_first"),
        ("chute.ring_step = 0.3", "divide a ring evenly"),
        ("chute.angle_step = 0.333", "hundredths"),
        ("chute.dumps = { ore = 'ore' }", "some of coke"),
        ("chute.dumps = { 'a.b' = 'ore', c = 'coke' }", "letters, digits and _"),
        ("chute.masses.cok = 14", "did you mean coke"),
        ("chute.throat_radius = 4150", "chute.throat_radius: [^;]*$"),
        ("chute.fall = 2", "more than the chute's length"),
        (SIX.replace("centre_first", "wall_first"), "descend from the wall, which is position 1"),
        (SIX.replace("[4, 4,", "[4.2, 4,"), "multiples of 0.5"),
        (f"{SIX}step_limits.rings = 0.2", "multiple of 0.5"),
        ("step_limits.angle = 0.3", "multiple of 0.5"),
        ("step_limits.interval = '10min'", "from 1h to 30d"),
    ],
)
def test_impossible_bounds_and_limits_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        unit(text)
