"""On any chute, whatever the actor and the belief, advice is legal and safe."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.models.tasks.charging.test_belief import changes
from tests.models.tasks.charging.test_steps_of_any_chute import furnaces
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, violations
from tuyere_models.tasks.charging.belief import Belief
from tuyere_models.tasks.charging.burden_profile import burden_profiles
from tuyere_models.tasks.charging.objective import TopHeat
from tuyere_models.tasks.charging.policy import ACTIONS, LearningPolicy
from tuyere_models.tasks.charging.prior import Prior
from tuyere_models.tasks.charging.setback import way_back
from tuyere_models.tasks.charging.steps import is_one_step, with_idle_angles
from tuyere_training.simulators.blast_furnace.constants import REFERENCE_MATRIX
from tuyere_training.tasks.charging.pretrained import prior_network

USUAL, REFERENCE = np.zeros(4), DEFAULT_CHUTE.table_of(REFERENCE_MATRIX)
network = cache(prior_network)
actions = arrays(float, (1, ACTIONS), elements=st.floats(-3, 3))


def policy_for(usual, bounds=DEFAULT_BOUNDS, action=None, **limits):
    prior = Prior(network(), burden_profiles(usual, bounds.chute), bounds.chute)
    known = Belief.prior(), TopHeat(usual_top=180, top_scatter=20), np.array([5, 0.2, 0.01, 0.2])
    actor = None if action is None else lambda _: action
    return LearningPolicy(prior, *known, bounds, StepLimits(**limits), actor)


@settings(max_examples=30)
@given(
    furnaces(), actions, st.sampled_from([1, -1, 3]), arrays(float, 4, elements=st.floats(-5, 5))
)
def test_every_advice_and_every_way_back_is_legal(drawn, action, scale, offsets):
    furnace, matrix = drawn
    chute, bounds, limits = furnace.chute, furnace.matrix_bounds, furnace.step_limits
    present = chute.table_of(with_idle_angles(matrix, bounds))
    belief = Belief.prior().after(changes(scale, 10))
    policy = replace(policy_for(present, bounds, action), limits=limits, belief=belief)
    options = policy.options(present, offsets)
    step, target = options.steps[policy.choose(options)], policy.final_matrix(present, offsets)
    assert is_one_step(present, step, chute, limits)
    assert not violations(chute.matrix_of(step), bounds) + violations(
        chute.matrix_of(target), bounds
    )
    if not isinstance(way := way_back(policy, np.stack([present, target]), offsets), str):
        back = way[0].steps[way[1]]
        assert is_one_step(target, back, chute, limits)
        assert not violations(chute.matrix_of(back), bounds)


@given(actions)
def test_no_actor_can_hold_a_choked_centre(action):
    choked = REFERENCE.copy()
    choked[:, 1, 10] = 0, 1
    policy = policy_for(REFERENCE, action=action, centre_rings=True)
    options = policy.options(choked, USUAL)
    assert options.centre_flow[policy.choose(options)] > 5


@given(actions)
def test_a_step_on_the_simulators_word_is_small_and_risks_little_whatever_the_limits(action):
    policy = policy_for(REFERENCE, action=action, angle=2, rings=2, centre_rings=True)
    options = policy.options(REFERENCE, USUAL)
    step = policy.choose(options)
    small = StepLimits(centre_rings=True)
    assert is_one_step(REFERENCE, options.steps[step], DEFAULT_CHUTE, small)
    assert options.gains[step].mean() >= -0.1


def test_a_matrix_that_was_given_up_is_not_advised():
    policy, hot_wall = policy_for(REFERENCE), np.array([0, 0, 0, 15.0])
    options = policy.options(REFERENCE, hot_wall)
    first = policy.choose(options)
    assert first and policy.choose(options, options.steps[[first]]) != first


def test_a_matrix_far_from_the_usual_one_is_unfamiliar():
    policy, ore_inwards = policy_for(REFERENCE), np.array([[[0], [0]], [[-1], [0]]])
    assert policy.is_familiar(REFERENCE + 2 * ore_inwards)
    assert not policy.is_familiar(REFERENCE + 16 * ore_inwards)
