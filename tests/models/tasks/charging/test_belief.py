"""Measuring changes of matrix, and learning from them."""

import numpy as np
import pytest

from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.tasks.charging.belief import EFFECTS, TERMS, Belief, Measured
from tuyere_models.tasks.charging.levels import GAS_USE, Hours
from tuyere_models.tasks.charging.measurement import Wander, measured
from tuyere_models.tasks.charging.response import Timing

TIMING = Timing(lags=[(20 * MINUTE, 2 * HOUR)] * 4, lasting=(0, 0, 0, 0))
WANDER = Wander(variances=[(0.1, 0.1, 0, 0.3, 0)] * 3 + [(0,) * 5])
ENDS, SINCE = HOUR * np.arange(-11, 31), np.array([-99 * HOUR, 0])
NO_TERMS = np.zeros((2, EFFECTS, TERMS))


def changes(scale, count, noise=0.3, seed=0):
    """On a furnace whose effects are `scale` times those of the average simulated one."""
    random = np.random.default_rng(seed)
    terms = random.normal(0, [1, *[0.1] * (TERMS - 1)], (count, 4, TERMS))
    effects = random.normal(scale * terms[..., 0], noise)
    return [Measured(*each, np.full(4, noise**-2)) for each in zip(terms, effects, strict=True)]


def first_weights(belief):
    return belief.expected(np.tile(np.eye(TERMS)[0], (4, 1)))


@pytest.mark.parametrize("scale", [1, 0.5, 2, 0, -1])
def test_the_plants_own_changes_overrule_the_simulator(scale):
    belief = Belief.prior().after(changes(scale, 15))
    assert first_weights(belief) == pytest.approx(scale, abs=0.25)
    assert belief.changes == 15
    if scale in (1, -1):
        assert (belief.unlike_chance > 0.5) == (scale < 0)


def test_the_plants_share_grows_with_its_changes():
    step = changes(1, 1, seed=1)[0].terms[[GAS_USE]]
    beliefs = (Belief.prior().after(changes(1, count, noise=1.5)) for count in (0, 5, 50, 2000))
    shares = [belief.plant_shares(step, GAS_USE)[0] for belief in beliefs]
    assert shares == sorted(shares) and shares[0] == pytest.approx(0) and shares[-1] > 0.9


def test_one_upset_does_not_pass_for_a_response():
    *calm, last = changes(1, 15)
    upset = last._replace(effects=last.effects - 12 * np.sign(last.terms[:, 0]))
    assert first_weights(Belief.prior().after([*calm, upset])) == pytest.approx(1, abs=0.3)


def test_a_change_that_could_not_be_measured_teaches_nothing():
    [change] = changes(1, 1)
    assert Belief.prior().after([change._replace(precisions=np.zeros(4))]).changes == 0


def hours_with(effect, random, blast=0.0, stopped=False):
    noise = random.multivariate_normal(np.zeros(len(ENDS)), WANDER.covariance(0, ENDS), 4).T
    course = TIMING.course(np.array([[47.0] * 4, [47 + effect] * 4]), SINCE, ENDS - HOUR // 2)
    return Hours(ENDS, course + noise, np.zeros(len(ENDS)) + blast, (ENDS > ENDS) | stopped)


def test_a_measured_effect_is_right_on_average_and_as_precise_as_it_says():
    random = np.random.default_rng(0)
    each = [measured(hours_with(0.5, random), SINCE, NO_TERMS, WANDER, TIMING) for _ in range(150)]
    effects = np.array([one.effects[:3] for one in each])
    assert effects.mean() == pytest.approx(0.5, abs=0.07)
    assert effects.std() == pytest.approx(each[0].precisions[0] ** -0.5, rel=0.12)
    assert each[0].precisions == pytest.approx(WANDER.precisions(TIMING))
    assert not each[0].precisions[3]


@pytest.mark.parametrize(
    "spoilt", [{"stopped": ENDS == -6 * HOUR}, {"blast": np.where(ENDS > 0, -0.15, 0)}]
)
def test_a_change_beside_a_stop_or_a_change_of_blast_is_not_measured(spoilt):
    hours = hours_with(0.5, np.random.default_rng(0), **spoilt)
    assert not measured(hours, SINCE, NO_TERMS, WANDER, TIMING).precisions.any()
