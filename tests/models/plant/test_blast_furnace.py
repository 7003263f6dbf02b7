import pytest

from tests.plants import unit
from tuyere_models.core.errors import InputError
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS


def test_a_unit_states_some_bounds_and_keeps_the_others():
    own = unit(f"bounds.ore_rings = {{ lower = {[0] * 11}, upper = {[5] * 11} }}").matrix_bounds
    assert own.upper == (DEFAULT_BOUNDS.upper | {"ore_rings": [5] * 11})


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
        ("step_limits.angle = 0.3", "multiple of 0.5"),
        ("step_limits.interval = '10min'", "from 1h to 30d"),
    ],
)
def test_impossible_bounds_and_limits_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        unit(text)
