"""Made-up heats whose melter chooses the energy."""

import numpy as np

from tests.plants import heats

KELVIN_PER_KWH, KWH_A_MINUTE = 0.03, 500


def melted(count=300, unrecorded=0.0, seed=0):
    """He aims at one of three grades. He also allows for a cooling that no column shows."""
    table, random = heats(count, seed).drop(columns="minutes"), np.random.default_rng(seed + 9)
    probe, hidden = random.normal(1580, 12, count), random.normal(0, unrecorded, count)
    aim = 1635 + random.choice([-15, 0, 15], count) * (not unrecorded) - 0.2 * hidden
    energy = ((aim - probe + hidden + random.normal(0, 3, count)) / KELVIN_PER_KWH).clip(0)
    power_on = energy / KWH_A_MINUTE + random.uniform(0, 2, count)
    tap = probe + KELVIN_PER_KWH * energy - hidden - 2 * power_on + random.normal(0, 4, count)
    return table.assign(
        probe_temperature=probe, energy=energy, power_on_min=power_on, tap_temperature=tap
    ).round(1)
