"""The prior and the actors, on simulated furnaces that they have not seen."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tuyere_models.tasks.charging.belief import EFFECTS, TERMS
from tuyere_training.learners.perceptron import Perceptron
from tuyere_training.simulators.blast_furnace import real_furnace
from tuyere_training.tasks.charging.environment import DECISIONS, ChargingEnv
from tuyere_training.tasks.charging.pretrained import actor_of, pretrained, prior_network
from tuyere_training.tasks.charging.pretraining import prior
from tuyere_training.tasks.charging.pretraining.episodes import simulated_episode
from tuyere_training.tasks.charging.pretraining.responses import responses


@cache
def furnaces():
    return [real_furnace(seed) for seed in range(12)]


@cache
def true_responses():
    return [np.array(each) for each in zip(*map(responses, furnaces()), strict=True)]


def misses_and_spreads(network):
    profiles, effects = true_responses()
    pairs = np.concatenate([np.broadcast_to(profiles[:, :1], profiles.shape), profiles], axis=-1)
    terms = network(pairs).reshape(*effects.shape[:2], EFFECTS, TERMS)
    terms = terms - terms[:, :1]
    rms = partial(np.linalg.norm, axis=(0, 1))
    spreads = np.linalg.norm(terms[..., 1:], axis=-1)
    return rms(effects - terms[..., 0]) / rms(effects), rms(spreads) / rms(effects)


def test_the_shipped_prior_fits_todays_simulator_and_knows_how_well():
    misses, spreads = misses_and_spreads(prior_network())
    assert misses.mean() < 0.6
    assert (misses / spreads).tolist() == pytest.approx([1] * EFFECTS, abs=0.6)


def test_a_prior_is_learned_in_the_units_of_its_inputs_and_outputs(monkeypatch):
    monkeypatch.setattr(prior, "STEPS", 500)
    misses, _ = misses_and_spreads(Perceptron.of_arrays(prior.learn_prior(*true_responses())))
    assert misses.mean() < 0.8


def test_the_environment_keeps_to_gymnasiums_rules():
    environment = ChargingEnv(partial(simulated_episode, furnaces(), prior_network()))
    check_env(environment, skip_render_check=True)


@pytest.mark.parametrize("method", ["td3", "ddpg"])
def test_a_shipped_actor_truly_gains(method):
    environment = ChargingEnv(partial(simulated_episode, furnaces(), prior_network()))
    actor, gained = actor_of(pretrained(method)), 0.0
    for seed in range(8):
        environment.reset(seed=seed)
        for _ in range(DECISIONS):
            policy = replace(environment.options.policy, actor=actor)
            gained += environment.take(policy.choose(environment.options))[1]
    assert gained / 8 > 0.3
