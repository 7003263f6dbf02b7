"""Furnaces with chutes of their own, and an operator at a real plant's pace."""

from dataclasses import replace

import numpy as np
import pytest

from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.matrix_bounds import violations
from tuyere_training.simulators.blast_furnace import Furnace, real_furnace
from tuyere_training.simulators.blast_furnace.constants import DAY, SLOW_STEP
from tuyere_training.simulators.blast_furnace.gas import USUAL, gas_pattern, gas_patterns
from tuyere_training.simulators.blast_furnace.trials import Trials, small_change, unsoundness
from tuyere_training.simulators.histories.blast_furnace import plant_file


def tilted(furnace, degrees):
    chute = furnace.bounds.chute
    table = chute.table_of(furnace.house_matrix)
    table[np.equal(chute.materials, "ore"), 0] += degrees
    return chute.matrix_of(table.round(6))


@pytest.mark.parametrize("seed", range(8))
def test_each_has_a_sound_house_matrix_that_its_plant_file_allows(seed):
    furnace = real_furnace(seed)
    unit = parse_plant(plant_file(furnace)).unit("bf1")
    assert unit.chute == furnace.bounds.chute and not unit.chute.is_default
    assert not violations(furnace.house_matrix, unit.matrix_bounds)
    assert not unsoundness(furnace.normal)
    assert (
        furnace.steady_state(tilted(furnace, 1)).wall_flow
        < furnace.steady_state(tilted(furnace, -1)).wall_flow
    )


def test_many_matrices_at_once_settle_as_each_does():
    furnace, random = real_furnace(3), np.random.default_rng(0)
    matrices = [small_change(furnace.house_matrix, furnace.bounds, random) for _ in range(10)]
    shaft, tables = furnace.constants.shaft, map(furnace.bounds.chute.table_of, matrices)
    together = np.array(gas_patterns(np.array([*tables]), shaft)).T
    np.testing.assert_allclose(together, [gas_pattern(each, shaft) for each in matrices])


def test_a_furnace_can_be_made_to_defy_the_rules():
    usual = real_furnace(3)
    shaft = replace(usual.constants.shaft, effects=(2, -1))
    odd = Furnace(3, constants=replace(usual.constants, shaft=shaft), house=usual.house_matrix)
    one, other = (
        np.log(each.steady_state(tilted(usual, 1))) - np.log(each.steady_state(usual.house_matrix))
        for each in (usual, odd)
    )
    np.testing.assert_allclose(other, one * [2, -1, -1, -1, -1, -1])


def changes_in(furnace, matrix, days, uneasy):
    trials, made = Trials(furnace.seed, furnace.constants, furnace.bounds), [matrix]
    for minute in range(0, days * DAY, 6 * SLOW_STEP):
        if (matrix := trials.step(minute, matrix, USUAL, 47, uneasy, not uneasy)) != made[-1]:
            made.append(matrix)
    return made[1:]


def test_the_operator_changes_the_matrix_about_once_in_twelve_days():
    furnace = real_furnace(3)
    assert 45 < len(changes_in(furnace, furnace.house_matrix, 720, uneasy=False)) < 75


def test_the_operator_answers_a_day_of_trouble_with_a_change_that_helps():
    furnace = real_furnace(3)
    [remedy] = changes_in(furnace, lopsided := tilted(furnace, -2), 2, uneasy=True)
    before, after = (gas_pattern(each, furnace.constants.shaft) for each in (lopsided, remedy))
    assert unsoundness(after) < unsoundness(before)
