"""On the default chute, whatever an actor of recipe 1 wishes for, the step is legal."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.bundles import first_release
from tests.plants import unit
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, Bounds, violations
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.charging.levels import lagged
from tuyere_models.tasks.charging.matrix_history import advice_period
from tuyere_models.tasks.charging.recipe_1.placement import (
    ORE_FIRST,
    centre_load,
    matrix_of,
    placement,
    project,
    table_of,
)
from tuyere_models.tasks.charging.setback import grade_worsened, way_back
from tuyere_models.tasks.charging.steps import is_one_step, legal_steps, with_idle_angles
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace.constants import REFERENCE_MATRIX

BOUNDS = replace(DEFAULT_BOUNDS, chute=ORE_FIRST)
REFERENCE = table_of(REFERENCE_MATRIX)


@st.composite
def legal_matrices(draw):
    rows = []
    for name, lower in DEFAULT_BOUNDS.lower.items():
        row, ceiling = [], 99
        for low, high in zip(lower, DEFAULT_BOUNDS.upper[name], strict=True):
            if "rings" in name:
                row.append(draw(st.integers(low, high)))
            else:
                row.append(draw(st.integers(int(2 * low), int(2 * min(high, ceiling)))) / 2)
                ceiling = row[-1] - 0.5
        rows.append(row)
    return Matrix(**dict(zip(DEFAULT_BOUNDS.lower, rows, strict=True)))


wishes = arrays(np.float32, (2, 2, 11), elements=st.floats(width=32) | st.floats(0, 45, width=32))
limits = st.builds(
    StepLimits,
    angle=st.sampled_from([0, 0.5, 1.5]),
    rings=st.integers(0, 2),
    centre_rings=st.booleans(),
)


def assert_legal_step(before, after, allowed):
    assert not violations(after)
    moved = {
        name: np.abs(np.subtract(row, before[name]))
        for name, row in after.items()
        if row != before[name]
    }
    assert len(moved) <= 1
    for name, by in moved.items():
        assert by.max() <= allowed.angle if "angles" in name else by.sum() <= allowed.rings
        assert "angles" in name or allowed.centre_rings or not by[8:].any()


@settings(max_examples=120)
@given(legal_matrices(), wishes, limits)
def test_any_wish_from_any_legal_matrix_gives_a_legal_step(matrix, wish, allowed):
    steps = legal_steps(table_of(matrix), BOUNDS, allowed)
    step = project(wish.astype(float), steps, np.ones(len(steps), bool))
    assert_legal_step(matrix, matrix_of(steps[step]), allowed)
    assert step == 0 or np.isfinite(wish).all()


@settings(max_examples=25)
@given(legal_matrices(), limits)
def test_every_step_that_is_offered_is_legal(matrix, allowed):
    present = table_of(matrix)
    for step in legal_steps(present, BOUNDS, allowed):
        assert_legal_step(matrix, matrix_of(step), allowed)
        assert is_one_step(present, step, ORE_FIRST, allowed)


@pytest.fixture(scope="module")
def policy():
    return load_model(unpack(first_release("charging"))).task.trained_policy(unit())


@given(legal_matrices(), wishes)
def test_no_actor_can_make_a_policy_take_an_illegal_or_doubtful_step(policy, matrix, wish):
    wild = replace(policy, actor=lambda *_: wish)
    options = wild.options(table_of(matrix), np.zeros(4))
    step = wild.choose(options)
    assert_legal_step(matrix, matrix_of(options.steps[step]), StepLimits())
    assert step == 0 or options.gains[step].mean() > options.gains[step].std()


@given(legal_matrices(), arrays(np.float32, (1, 11), elements=st.floats(-1e4, 1e4, width=32)))
def test_the_exported_actor_keeps_to_the_bounds_by_itself(policy, matrix, observation):
    wish = policy.actor(observation, table_of(matrix).reshape(1, -1).astype(np.float32))
    lower, upper = BOUNDS.tables.reshape(2, -1)
    assert ((lower <= wish) & (wish <= upper)).all()


@given(st.lists(legal_matrices(), min_size=2, max_size=3), limits)
def test_the_way_back_is_a_legal_step_too(policy, matrices, allowed):
    tables = np.array([table_of(each) for each in matrices])
    way = way_back(replace(policy, limits=allowed), tables, np.zeros(4))
    if not isinstance(way, str):
        assert_legal_step(matrices[-1], matrix_of(way[0].steps[way[1]]), allowed)


def test_there_is_no_way_back_to_a_choked_centre_or_from_a_way_back(policy):
    def way(*tables):
        return way_back(policy, np.array(tables), np.zeros(4))

    def ore(degrees):
        return REFERENCE + np.array([[[degrees], [0]], [[0], [0]]])

    options, step = way(ore(-1.5), ore(-0.5))
    assert (options.steps[step] == ore(-1)).all()
    assert "already went back" in way(ore(-1.5), ore(-0.5), ore(-1))
    choked = ore(-1.5)
    choked[:, 1, 10] = 1, 0
    assert "less safe" in way(choked, ore(-1.5))
    assert "not known" in way(REFERENCE)


@pytest.mark.parametrize(
    ("before", "lately", "worse"),
    [(8, 6, True), (9, 3, True), (6, 6, False), (8, 5, False), (9, 7, False)],
)
def test_a_grade_has_worsened_when_steady_running_has_turned_poor(before, lately, worse):
    assert grade_worsened([{"grade": before}] * 8 + [{"grade": lately}] * 8) is worse


@settings(max_examples=25)
@given(legal_matrices(), legal_matrices())
def test_steps_keep_within_a_units_own_bounds(first, second):
    both = np.array([table_of(first), table_of(second)])
    own = Bounds(matrix_of(both.min(axis=0)), matrix_of(both.max(axis=0)), ORE_FIRST)
    steps = legal_steps(both[0], own, StepLimits(angle=1, rings=2, centre_rings=True))
    assert not any(violations(matrix_of(each), own) for each in steps)


@given(arrays(np.float32, (2, 2, 11), elements=st.floats(0, 45, width=32)))
def test_no_actor_can_hold_a_choked_centre(policy, wish):
    choked = REFERENCE.copy()
    choked[:, 1, 10] = 1, 0
    for wanted in (wish, choked):
        wild = replace(policy, actor=lambda *_, wanted=wanted: wanted)
        options = wild.options(choked, np.zeros(4))
        assert centre_load(options.steps[wild.choose(options)]) < centre_load(choked)


def test_a_wish_for_a_legal_step_gets_that_step():
    steps = legal_steps(REFERENCE, BOUNDS, StepLimits())
    everything = np.ones(len(steps), bool)
    assert len(steps) > 30
    for step in steps:
        granted = steps[project(step, steps, everything)]
        assert placement(granted, (20, 40)) == pytest.approx(placement(step, (20, 40)))
    assert project(steps[5], steps, ~everything) == 0


def test_taking_coke_from_the_centre_loads_it():
    closed = REFERENCE_MATRIX | {"coke_rings": (*REFERENCE_MATRIX["coke_rings"][:10], 0)}
    assert centre_load(table_of(closed)) > centre_load(REFERENCE) + 1


@given(legal_matrices())
def test_unused_positions_without_an_angle_get_a_legal_one(matrix):
    table = table_of(matrix)
    table[:, 0] *= table[:, 1] > 0
    filled = with_idle_angles(matrix_of(table), DEFAULT_BOUNDS)
    assert not violations(filled)
    assert (table_of(filled)[table != 0] == table[table != 0]).all()


@given(st.integers(0, 10**4), st.sampled_from([1, 5, 8, 24]), st.integers(0, 5000))
def test_advice_stands_from_when_it_falls_due_until_it_expires(changed, interval, minutes):
    changed, interval = changed * MINUTE, interval * HOUR
    start, end = advice_period(changed, interval, at := changed + minutes * MINUTE)
    assert changed <= start <= at < end <= start + 6 * HOUR
    assert (
        advice_period(changed, interval, start)
        == advice_period(changed, interval, end - 1)
        == (start, end)
    )
    assert advice_period(changed, interval, end)[0] == end
    assert end <= changed + interval or (start >= changed + interval and end - start >= 2 * HOUR)


def test_a_level_trails_its_matrices_by_the_dead_time_and_the_time_constant():
    settled, since = np.array([[0.0], [1.0], [0.0]]), np.array([0, 100, 200])
    [before, dead, one, back] = lagged(settled, since, np.array([-50, 110, 160, 260]), (10, 50))
    assert (before, dead, one) == (0, 0, pytest.approx(1 - np.exp(-1)))
    assert back == pytest.approx((1 - np.exp(-2)) * np.exp(-1))
