"""An arc furnace's last minutes, from the probe to tapping, as one heat balance."""

import numpy as np
from numpy.typing import NDArray

HEAT_CAPACITY = 130 * 0.228  # kWh/K, of 130 t of liquid steel
OXYGEN_HEAT = 4.0  # kWh/m³
LIME_HEAT = 0.7  # kWh/kg, to warm and dissolve it
PROBE_ERROR = 5.0  # K


def heats(random: np.random.Generator, count: int) -> dict[str, NDArray[np.float64]]:
    """Columns of shape (count,): °C, kWh, m³, min, kg and °C."""
    bath = random.normal(1595, 18, count)
    minutes = random.integers(3, 10, count).astype(float)
    oxygen = random.uniform(0, 50, count) * minutes
    lime = random.choice([0.0, 200.0, 400.0], count)
    losses = random.uniform(2, 4, count) * minutes + lime * LIME_HEAT / HEAT_CAPACITY  # K
    probe = bath + random.normal(0, PROBE_ERROR, count)
    # The melter aims at the grade's temperature by eye, and knows nothing of the slag's foam.
    aim = random.choice([1620.0, 1635.0, 1650.0], count) + random.normal(0, 8, count)
    energy = np.maximum((aim - probe + losses) * HEAT_CAPACITY - OXYGEN_HEAT * oxygen, 0) / 0.8
    heated = (random.uniform(0.68, 0.9, count) * energy + OXYGEN_HEAT * oxygen) / HEAT_CAPACITY
    columns = {
        "probe_temperature": probe,
        "energy_since_probe": energy,
        "oxygen_since_probe": oxygen,
        "minutes_since_probe": minutes,
        "lime": lime,
        "tap_temperature": bath + heated - losses + random.normal(0, PROBE_ERROR, count),
    }
    return {name: values.round() for name, values in columns.items()}
