"""What a simulated blast furnace's systems would have logged."""

from pathlib import Path

import numpy as np
import pandas as pd

from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.signals import GRADE
from tuyere_training.simulators.blast_furnace import Furnace, History
from tuyere_training.simulators.histories import START, with_time, write_tables

REFERENCE_LENGTH = 180  # days that the demo's models learn from

PLANT = """\
[units.bf1]
kind = "blast_furnace"
timezone = "UTC"
simulated = true

[units.bf1.signals]
top_temperature = { tag = [
    "top_temperature_1", "top_temperature_2", "top_temperature_3", "top_temperature_4",
] }

[units.bf1.step_limits]
centre_rings = true
"""


def furnace_tables(history: History, start: int) -> dict[str, pd.DataFrame]:
    """The signals, casts and matrices. `start` is the time of the furnace's minute 0."""
    uptakes = pd.DataFrame({n: v for n, v in history.signals.items() if "top_temperature" in n})
    # The mean serves a plant file that has no entry for the uptakes.
    signals = history.signals | {"top_temperature": uptakes.mean(axis=1).round(2).to_numpy()}
    signals[GRADE] = history.truth["grade"]
    assays = {name: history.casts[name] for name in ("si", "s", "hot_metal_temperature")}
    matrices = pd.DataFrame(
        [matrix.columns() for _, matrix in history.matrices], columns=list(DEFAULT_CHUTE.columns)
    )
    changed = np.array([minute for minute, _ in history.matrices], np.int64)
    return {
        "signals": with_time(start + history.minutes * MINUTE, pd.DataFrame(signals)),
        "casts": with_time(start + history.casts["sampled"] * MINUTE, pd.DataFrame(assays)),
        "matrices": with_time(start + changed * MINUTE, matrices),
    }


def write_history(out: Path, seed: int, days: int, progress: Progress = quietly) -> list[Path]:
    furnace, parts = Furnace(seed), []
    for day in range(days):
        parts.append(furnace_tables(furnace.advance(DAY // MINUTE), START))
        progress("Simulating", day + 1, days)
    tables = {
        name: pd.concat([part[name] for part in parts if len(part[name])] or [parts[0][name]])
        for name in parts[0]
    }
    return write_tables(tables, PLANT, out)
