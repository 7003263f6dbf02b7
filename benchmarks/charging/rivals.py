"""The starting matrices, and the policies that need no training. All may read the simulator."""

from functools import cache

import numpy as np

from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks.charging.objective import MOVE_PRICE, Margins, objective
from tuyere_models.tasks.charging.placement import matrix_of, paper_bounds, table_of
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.blast_furnace.gas import REFERENCE_MATRIX, gas_pattern
from tuyere_training.simulators.blast_furnace.trials import small_change
from tuyere_training.simulators.histories.blast_furnace import PLANT

DEVELOPMENT_SEEDS = range(11, 19)
UNIT = parse_plant(PLANT).unit("bf1")
LIMITS = UNIT.step_limits
OPEN_CENTRE = 0.8  # the flow below which the oracle pays; the raw materials move it by 0.06
FLOW_A_DEGREE = 0.11  # of centre load
BEAM = 4

# Each from a start's steady state, and the η_CO by which it is above the house matrix's.
STARTS = {
    "sensible": lambda p, gain: 0.92 < p.centre_flow < 1.2 and 0.93 < p.wall_flow < 1.06,
    "poor": lambda p, gain: gain < -1 and p.centre_flow > 0.92,
    "overworked": lambda p, gain: gain > 0.8 and 0.5 < p.centre_flow < 0.65,
}


def start_matrix(furnace, kind, random):
    """The first of that kind among random walks from the house matrix."""
    house = furnace.steady_state(furnace.house_matrix)
    for _ in range(2000):
        matrix = furnace.house_matrix
        for _ in range(random.integers(1, 9)):
            matrix = small_change(matrix, random)
        pattern = furnace.steady_state(matrix)
        if STARTS[kind](pattern, pattern.eta_co - house.eta_co):
            return matrix
    raise RuntimeError(f"no {kind} matrix was found")


def true_worth(furnace, patterns, house):
    """The product's prices, on true levels, and on the true centre flow in place of its sign."""
    constants, wanted = furnace.constants, np.array(patterns)
    eta_co, top, centre, wall = wanted.T[:4]
    drop = 83 * (np.array([each.resistance() for each in patterns]) / house.resistance() - 1)
    usual = furnace.normal
    heat = 100 * ((wall / usual.wall_flow) ** 1.5 - 1)
    levels = np.column_stack([eta_co, drop, top - usual.top_temperature, heat])
    margins = Margins(
        usual_top=usual.top_temperature * np.mean(constants.uptake_gains),
        top_scatter=np.hypot(constants.top_temperature_wander, 9),
        heaviest_centre=0,
    )
    return objective(levels, margins.costs(levels, (OPEN_CENTRE - centre) / FLOW_A_DEGREE, 0 * top))


def neighbours(matrix):
    return [matrix_of(each) for each in legal_steps(table_of(matrix), paper_bounds(UNIT), LIMITS)]


def oracle_step(furnace):
    """The first of the best one or two steps, by their steady state under today's materials."""
    settled, house = cache(furnace.steady_state), furnace.steady_state(furnace.house_matrix)

    def values(matrix):
        steps = neighbours(matrix)
        found = true_worth(furnace, [settled(each) for each in steps], house)
        return steps, found - MOVE_PRICE * (np.arange(len(steps)) > 0)

    steps, first = values(furnace.matrix)
    beam = [n for n in np.argsort(-first) if n][:BEAM]
    best = {0: first[0]} | {n: values(steps[n])[1].max() - MOVE_PRICE for n in beam}
    return steps[max(best, key=best.get)]


@cache
def fixed_matrix():
    """The best on average over the development furnaces, by steps from the reference matrix."""
    furnaces, matrix = [Furnace(seed) for seed in DEVELOPMENT_SEEDS], REFERENCE_MATRIX
    while True:
        steps = neighbours(matrix)
        values = sum(
            true_worth(each, [gas_pattern(m, each.constants.shaft) for m in steps], each.normal)
            for each in furnaces
        )
        if not values.argmax():
            return matrix
        matrix = steps[values.argmax()]
