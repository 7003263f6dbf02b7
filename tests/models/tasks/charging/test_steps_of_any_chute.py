"""On any chute, within any bounds, every step is legal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chutes import MATRIX, SIX
from tests.plants import unit
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.tasks.charging.steps import (
    changes,
    is_one_step,
    legal_steps,
    steps_towards,
    with_idle_angles,
)


@st.composite
def furnaces(draw):
    """A unit, and a legal matrix with unused positions, stale angles and equal neighbours."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    extra = draw(st.lists(st.sampled_from(["ore", "coke"]), max_size=2))
    chute = Chute(
        positions=draw(st.integers(1, 12)),
        order=draw(st.sampled_from(["wall_first", "centre_first"])),
        angle_step=draw(st.sampled_from([0.1, 0.2, 0.25, 0.5, 1])),
        ring_step=draw(st.sampled_from([0.1, 0.25, 0.5, 1])),
        dumps={f"dump_{n}": each for n, each in enumerate(["coke", *extra, "ore"])},
    )
    size, steps = (
        (len(chute.dumps), chute.positions),
        np.array([[chute.angle_step], [chute.ring_step]]),
    )
    angles = 44 / chute.angle_step - random.choice([0, 1, 2], size).cumsum(axis=1)
    rings = random.choice([0, 1, 2, 5], size)
    rings[:, random.integers(chute.positions)] = 3
    table = np.stack([angles, rings], axis=1)
    lower = (table - random.integers(0, 12, table.shape)).clip(min=0)
    upper = table + random.integers(0, 12, table.shape)
    never = ((rings == 0) & (random.random(size) < 0.3))[:, None]
    table[:, 0] = np.where(rings == 0, angles * random.choice([0, 0, 1, 0.73], size), angles)
    lower, upper, matrix = (
        chute.matrix_of((each * ~never * steps).round(6)) for each in (lower, upper, table)
    )
    limits = {
        "angle": round(chute.angle_step * draw(st.integers(0, 3)), 2),
        "rings": round(chute.ring_step * draw(st.integers(0, round(2 / chute.ring_step))), 2),
        "centre_rings": draw(st.booleans()),
    }
    furnace = BlastFurnace(
        kind="blast_furnace",
        timezone="UTC",
        chute=chute,
        bounds={row: {"lower": lower[row], "upper": upper[row]} for row in chute.rows},
        step_limits={name: each for name, each in limits.items() if draw(st.booleans())},
    )
    return furnace, matrix


@settings(max_examples=40)
@given(furnaces(), st.randoms(use_true_random=False))
def test_every_step_of_a_walk_is_legal(drawn, random):
    furnace, matrix = drawn
    chute, bounds, limits = furnace.chute, furnace.matrix_bounds, furnace.step_limits
    present = chute.table_of(with_idle_angles(matrix, bounds))
    for _ in range(2):
        steps = legal_steps(present, bounds, limits)
        assert (steps[0] == present).all()
        for step in steps:
            assert not violations(chute.checked(chute.matrix_of(step)), bounds)
            assert is_one_step(present, step, chute, limits)
            assert (step[:, 1] == step[:, 1].round(2)).all()
        present = steps[random.randrange(len(steps))]


@settings(max_examples=25)
@given(furnaces(), st.integers(0, 2**32))
def test_a_step_back_is_legal_and_moves_nothing_the_other_way(drawn, seed):
    (furnace, matrix), random = drawn, np.random.default_rng(seed)
    chute, bounds, limits = furnace.chute, furnace.matrix_bounds, furnace.step_limits
    present = chute.table_of(with_idle_angles(matrix, bounds))
    wanted = (present + random.choice([0, 0, -3, -0.5, 0.33, 1], present.shape)).clip(min=0)
    for step in steps_towards(present, wanted, bounds, limits):
        assert not violations(chute.matrix_of(step), bounds)
        assert is_one_step(present, step, chute, limits)
        is_between = (step - present) * (wanted - step) >= -1e-9
        assert is_between.all()


@pytest.fixture(scope="module")
def offered():
    furnace = unit(SIX)
    chute, bounds = furnace.chute, furnace.matrix_bounds
    present = chute.table_of(with_idle_angles(MATRIX, bounds))
    return [changes(present, s, chute) for s in legal_steps(present, bounds, furnace.step_limits)]


def test_a_fine_chute_is_tilted_by_half_degrees_so_that_the_steps_are_few(offered):
    tilts = [each for step in offered for each in step if each["setting"] == "angle"]
    assert {round(abs(each["to"] - each["from"]), 6) for each in tilts} == {0.5}
    assert 50 < len(offered) < 200


def test_half_a_ring_may_move_to_the_next_position_but_not_at_the_centre(offered):
    ore = {"material": "ore", "dump": "ore", "setting": "rings"}
    moved = [
        ore | {"position": 5, "from": 3, "to": 3.5},
        ore | {"position": 6, "from": 2, "to": 1.5},
    ]
    assert moved in offered
    assert {c["position"] for step in offered for c in step if c["setting"] == "rings"} == {
        3,
        4,
        5,
        6,
    }


def test_the_dumps_of_one_material_may_be_tilted_together(offered):
    assert {"small_ore", "ore"} in [{each["dump"] for each in step} for step in offered]
