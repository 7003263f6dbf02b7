"""A made-up furnace whose signals wander, and whose η_CO rises at a change of matrix."""

import numpy as np

from tests.chutes import MATRIX, UNBOUNDED
from tests.plants import T0, readings
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.matrices import charged
from tuyere_models.files.batches import Batch

PLANT = f'[units.bf1]\nkind = "blast_furnace"\ntimezone = "Asia/Shanghai"\n{UNBOUNDED}'
CHANGED, END = T0 + 20 * DAY + 20 * MINUTE, T0 + 30 * DAY
TILTED = MATRIX | {"ore_angles": (0, 28.3, 31.2, 34.2, 36.7, 38.6)}
SAID = "Angles of ore: 0.3° towards the wall at positions 4–6."
# Each signal's level, and the sd of its wander.
LEVELS = {
    "eta_co": (47, 0.4),
    "pressure_drop": (165, 2),
    "top_temperature": (170, 8),
    "cooling_water_rise": (4.5, 0.1),
    "blast_volume": (4200, 10),
    "blast_pressure": (385, 2),
    "top_pressure": (220, 0.3),
}


def signals(step=HOUR, end=END, seed=0, gain=2):
    """The times, and the values by signal. Each stays near a level of its own for some hours."""
    random, time = np.random.default_rng(seed), np.arange(T0 + step, end + 1, step)
    knots = np.arange(T0, end + DAY, 6 * HOUR)
    values = {
        name: level + sd * np.interp(time, knots, random.normal(size=len(knots)))
        for name, (level, sd) in LEVELS.items()
    }
    values["eta_co"] += gain * (time > CHANGED + 3 * HOUR)
    return time, values


def batch(without=(), **others):
    time, values = signals()
    own = {name: readings(time, each) for name, each in values.items() if name not in without}
    return Batch(own | others, [charged(T0, MATRIX), charged(CHANGED, TILTED)])
