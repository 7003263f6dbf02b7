"""The simulators' output as tables that `import`, `train` and the API read."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from tuyere_models.arrays import Times
from tuyere_models.matrix import COLUMNS
from tuyere_models.signals import GRADE
from tuyere_models.times import MINUTE, iso_each, milliseconds
from tuyere_training.records import SIMULATED
from tuyere_training.simulators import flat_bath
from tuyere_training.simulators.blast_furnace import History

START = milliseconds(datetime(2024, 1, 1))
DEMO_SEED = 1
HEAT_PERIOD = 50 * MINUTE

BLAST_FURNACE_PLANT = """\
[units.bf1]
kind = "blast_furnace"
timezone = "UTC"
simulated = true

[units.bf1.signals]
top_temperature = { tag = [
    "top_temperature_1", "top_temperature_2", "top_temperature_3", "top_temperature_4",
] }
"""
EAF_PLANT = """\
[units.eaf1]
kind = "eaf"
timezone = "UTC"
simulated = true
inputs = [
    "probe_temperature", "energy_since_probe", "oxygen_since_probe", "minutes_since_probe", "lime",
]
"""


def furnace_tables(history: History, start: int) -> dict[str, pd.DataFrame]:
    """What the plant's systems would have logged. `start` is the time of the furnace's minute 0."""
    uptakes = pd.DataFrame({n: v for n, v in history.signals.items() if "top_temperature" in n})
    # The mean serves a plant file that has no entry for the uptakes.
    signals = history.signals | {"top_temperature": uptakes.mean(axis=1).round(2).to_numpy()}
    signals[GRADE] = history.truth["grade"]
    assays = {name: history.casts[name] for name in ("si", "s", "hot_metal_temperature")}
    matrices = pd.DataFrame(
        [matrix.columns() for _, matrix in history.matrices], columns=list(COLUMNS)
    )
    changed = np.array([minute for minute, _ in history.matrices], np.int64)
    return {
        "signals": _timed(start + history.minutes * MINUTE, pd.DataFrame(signals)),
        "casts": _timed(start + history.casts["sampled"] * MINUTE, pd.DataFrame(assays)),
        "matrices": _timed(start + changed * MINUTE, matrices),
    }


def heat_table(random: np.random.Generator, time: Times) -> pd.DataFrame:
    table = _timed(time, pd.DataFrame(flat_bath.heats(random, len(time))))
    table.insert(0, "heat", [f"S{number}" for number in time // HEAT_PERIOD])
    return table


def write_tables(tables: dict[str, pd.DataFrame], plant: str, out: Path) -> list[Path]:
    """Into a folder with a plant file, or side by side into one CSV file if `out` names one."""
    if out.suffix.lower() == ".csv":
        joined = pd.concat(tables.values()).groupby("time", as_index=False).last()
        files, folder = {out: joined}, out.parent
    else:
        files, folder = {out / f"{name}.csv": table for name, table in tables.items()}, out
    folder.mkdir(parents=True, exist_ok=True)
    for path, table in files.items():
        table.assign(**{SIMULATED: 1}).to_csv(path, index=False)
    # A plant file that is there already is somebody's work.
    if folder == out and not (out / "plant.toml").exists():
        (out / "plant.toml").write_text(plant, encoding="utf-8")
        return [*files, out / "plant.toml"]
    return list(files)


def _timed(time: Times, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "time", iso_each(time))
    return table.sort_values("time", kind="stable")
