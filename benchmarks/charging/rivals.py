"""The policies that need no training. They may read the simulator."""

from functools import cache

import numpy as np

from tuyere_models.plant.blast_furnace import StepLimits, least_tilt
from tuyere_models.tasks.charging.belief import CENTRE
from tuyere_models.tasks.charging.burden_profile import burden_profiles
from tuyere_models.tasks.charging.objective import MOVE_PRICE, TopHeat, worth
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_training.simulators.blast_furnace import real_furnace
from tuyere_training.simulators.blast_furnace.gas import USUAL, gas_patterns
from tuyere_training.tasks.charging.pretraining.responses import true_effects

DEVELOPMENT_SEEDS = range(200, 216)
BEAM, MIXES = 3, 40


def true_worth(furnace, tables, materials=USUAL):
    """The product's objective on true levels, and on the true centre flow.

    Wall heat counts as today's materials make it. Gas use and pressure drop count from those of the
    house matrix today, since their own wander passes in a day or two.
    """
    constants, usual = furnace.constants, furnace.normal
    house = furnace.bounds.chute.table_of(furnace.house_matrix)[None]
    pattern, today = (gas_patterns(each, constants.shaft, materials) for each in (tables, house))
    today = today._replace(wall_flow=usual.wall_flow, top_temperature=usual.top_temperature)
    top = TopHeat(
        usual_top=usual.top_temperature * np.mean(constants.uptake_gains),
        top_scatter=np.hypot(constants.top_temperature_wander, 9),
    )
    return worth(true_effects(pattern, today)[:, :CENTRE], pattern.centre_flow, top)


def gas_use_alone(furnace, tables, materials):
    """η_CO, as long as the centre and the wall are short of trouble. Pressure drop is free."""
    pattern = gas_patterns(tables, furnace.constants.shaft, materials)
    beyond = (0.8 - pattern.centre_flow).clip(min=0) + (abs(pattern.wall_flow - 1) - 0.1).clip(
        min=0
    )
    return pattern.eta_co - 100 * beyond


def oracle_step(furnace, limits, value):
    """The first of the best one or two steps, by their steady state under today's materials."""
    chute = furnace.bounds.chute

    def values(table):
        steps = legal_steps(table, furnace.bounds, limits)
        found = value(furnace, steps, furnace.materials)
        return steps, found - MOVE_PRICE * (np.arange(len(steps)) > 0)

    steps, first = values(chute.table_of(furnace.matrix))
    beam = [n for n in np.argsort(-first) if n][:BEAM]
    # The first step stands alone for one interval, which is a fifth of the time that counts.
    best = {n: 0.2 * first[n] + 0.8 * (values(steps[n])[1].max() - MOVE_PRICE) for n in beam}
    best[0] = first[0]
    return chute.matrix_of(steps[max(best, key=best.get)])


def _climb(furnace, value):
    """From the present matrix, by steps within the default limits, while `value` rises."""
    chute = furnace.bounds.chute
    table, limits = chute.table_of(furnace.matrix), StepLimits(angle=least_tilt(chute))
    while True:
        steps = legal_steps(table, furnace.bounds, limits)
        values = value(steps)
        if values.max() < values[0] + 1e-5:
            return table
        table = steps[values.argmax()]


def nearest_to(profile, furnace):
    chute = furnace.bounds.chute
    return _climb(
        furnace, lambda s: -((burden_profiles(s, chute) - profile)[:, :-3] ** 2).sum(axis=1)
    )


@cache
def best_profile():
    """Of the development furnaces' best profiles and mixes of them, the best for them all."""
    furnaces = [real_furnace(seed) for seed in DEVELOPMENT_SEEDS]
    tables = [_climb(each, lambda steps, f=each: true_worth(f, steps)) for each in furnaces]
    own = np.array(
        [burden_profiles(t, f.bounds.chute) for t, f in zip(tables, furnaces, strict=True)]
    )
    mixes = np.random.default_rng(0).dirichlet(np.full(len(own), 0.3), MIXES) @ own
    return max(
        [own.mean(axis=0), *own, *mixes],
        key=lambda profile: sum(true_worth(f, nearest_to(profile, f)[None])[0] for f in furnaces),
    )
