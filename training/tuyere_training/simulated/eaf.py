"""What a simulated arc furnace's systems would have logged."""

from pathlib import Path

import numpy as np
import pandas as pd

from tuyere_models.arrays import Times
from tuyere_models.times import MINUTE
from tuyere_training.simulated import START, Progress, timed, write_tables
from tuyere_training.simulators import flat_bath

HEAT_PERIOD = 50 * MINUTE
REFERENCE_LENGTH = 3000  # heats that the demo's model learns from

PLANT = """\
[units.eaf1]
kind = "eaf"
timezone = "UTC"
simulated = true
inputs = [
    "probe_temperature", "energy_since_probe", "oxygen_since_probe", "minutes_since_probe", "lime",
]
"""


def heat_table(random: np.random.Generator, time: Times) -> pd.DataFrame:
    table = timed(time, pd.DataFrame(flat_bath.heats(random, len(time))))
    table.insert(0, "heat", [f"S{number}" for number in time // HEAT_PERIOD])
    return table


def write_history(out: Path, seed: int, heats: int, progress: Progress) -> list[Path]:
    times = START + HEAT_PERIOD * np.arange(heats)
    return write_tables({"heats": heat_table(np.random.default_rng(seed), times)}, PLANT, out)
