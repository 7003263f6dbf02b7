"""Made-up records of a hearth: one that stands still, and one whose operator chases a drift."""

import numpy as np

from tests.plants import T0, readings, unit
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.samples import between
from tuyere_models.runtime.task import Question

IRON = "hot_metal_temperature"
NOW = T0 + 80 * HOUR
# Near the demo furnace's, whose model is shipped.
LEVELS = {
    "blast_volume": 6400,
    "blast_pressure": 425,
    "top_pressure": 247,
    "top_temperature": 170,
    "blast_temperature": 1180,
    "oxygen_enrichment": 5.3,
    "cooling_water_rise": 4.9,
}
TARGETS = f"[units.u.targets]\nsi = [0.47, 0.67]\n{IRON} = [1480, 1510]\n"


def stated(coal="limits = [40, 66]", more=""):
    return unit(f"production = 10000\n{TARGETS}[units.u.coal]\n{coal}\n{more}")


def steady(step=5 * MINUTE, seed=0):
    """Samples up to two hours after NOW, with both measurements in the middle of their targets."""
    random, time = np.random.default_rng(seed), np.arange(T0, NOW + 2 * HOUR + 1, step)
    noisy = {name: level * random.normal(1, 0.001, len(time)) for name, level in LEVELS.items()}
    samples = {name: readings(time, values) for name, values in noisy.items()}
    cast = np.arange(T0 + 10 * MINUTE, time[-1], 40 * MINUTE)
    return samples | {
        "coal_rate": readings(time, np.full(len(time), 52.0)),
        "si": readings(cast, random.normal(0.57, 0.005, len(cast))),
        IRON: readings(cast, random.normal(1495, 0.5, len(cast))),
    }


def shifted(samples, hours, **by):
    """With those signals moved by so much, from that many hours before NOW."""
    moved = {name: (samples[name], change) for name, change in by.items()}
    return samples | {
        name: readings(own.time, own.value + change * (own.time > NOW - hours * HOUR))
        for name, (own, change) in moved.items()
    }


def cooled(samples, kg, hours=10):
    """By the heat of that many kg of coke per tonne."""
    return shifted(samples, hours, si=-0.015 * kg, **{IRON: -1.5 * kg})


def ended(samples, hours, *names):
    return samples | {n: samples[n][samples[n].time <= NOW - hours * HOUR] for n in names}


def ask(model, samples, described=None, at=NOW):
    known = between(samples, at - model.task.needs.history, at)
    return model.answer(Question(described or stated(), at, known))


def chased(days=20, gain=1.0, trials=0.0):
    """Hourly rows. Coal follows the last Si, and so is high when the hearth is cold.

    `gain` multiplies the heat balance's, and `trials` is the size of random steps of coal in t/h.
    """
    random, hours = np.random.default_rng(0), 24 * days
    coal, si, heat, drift = np.full(hours, 40.0), np.full(hours, 0.5), 0.0, 0.0
    tried = trials * random.standard_normal(hours // 8).repeat(8)
    for hour in range(4, hours):
        drift = 0.92 * drift + random.normal(0, 0.03)
        heat += 0.22 * (gain * 0.051 * (coal[hour - 4 : hour - 2].mean() - 40) + drift - heat)
        si[hour] = max(0.5 + heat + random.normal(0, 0.03), 0.05)
        coal[hour] = round(40 + 8 * (0.5 - si[hour - 2 : hour].mean()) + tried[hour])
    time, iron = T0 + HOUR * np.arange(hours), 1450 + 100 * si + random.normal(0, 5, hours)
    columns = {"coal_rate": coal, "si": si, IRON: iron}
    return {name: readings(time, values) for name, values in columns.items()}
