"""What a simulated blast furnace's systems would have logged."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS
from tuyere_models.plant.signals import GRADE
from tuyere_training.simulators.blast_furnace import Furnace, History
from tuyere_training.simulators.histories import DEMO_SEED, START, with_time, write_tables

REFERENCE_LENGTH = 180  # days that the demo's models learn from

_UNIT = """\
[units.bf1]
kind = "blast_furnace"
timezone = "UTC"
simulated = true

[units.bf1.signals]
top_temperature = { tag = [
    "top_temperature_1", "top_temperature_2", "top_temperature_3", "top_temperature_4",
] }
"""
PLANT = f"{_UNIT}\n[units.bf1.step_limits]\ncentre_rings = true\n"  # for the paper's chute


def demo_furnace(days: int) -> Furnace:
    """The shipped models' furnace under that seed's disturbances.

    It has a ring of coke too many near the centre, so that there is something to advise.
    """
    furnace = Furnace(DEMO_SEED)
    rings = np.add(furnace.house_matrix["coke_rings"], np.eye(11)[9]).tolist()
    return furnace.on_other_days(days, furnace.house_matrix | {"coke_rings": rings})


def plant_file(furnace: Furnace) -> str:
    """For a chute of its own: what the plant knows of it, its bounds, and three days a step."""
    bounds, chute = furnace.bounds, furnace.bounds.chute
    if bounds is DEFAULT_BOUNDS:
        return PLANT
    stated = {key: value for key, value in chute if key in chute.model_fields_set}
    rows = {
        n: {"lower": bounds.lower.body()[n], "upper": bounds.upper.body()[n]} for n in chute.rows
    }
    sections = {"chute": stated, "bounds": rows, "step_limits": {"interval": "3d"}}
    return _UNIT + "".join(
        f"\n[units.bf1.{name}]\n" + "".join(f"{key} = {_toml(each)}\n" for key, each in own.items())
        for name, own in sections.items()
    )


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    return json.dumps(value)


def furnace_tables(history: History, start: int) -> dict[str, pd.DataFrame]:
    """The signals, casts and matrices. `start` is the time of the furnace's minute 0."""
    uptakes = pd.DataFrame({n: v for n, v in history.signals.items() if "top_temperature" in n})
    # The mean serves a plant file that has no entry for the uptakes.
    signals = history.signals | {"top_temperature": uptakes.mean(axis=1).round(2).to_numpy()}
    signals[GRADE] = history.truth["grade"]
    assays = {name: history.casts[name] for name in ("si", "s", "hot_metal_temperature")}
    matrices = pd.DataFrame([matrix.columns() for _, matrix in history.matrices])
    changed = np.array([minute for minute, _ in history.matrices], np.int64)
    return {
        "signals": with_time(start + history.minutes * MINUTE, pd.DataFrame(signals)),
        "casts": with_time(start + history.casts["sampled"] * MINUTE, pd.DataFrame(assays)),
        "matrices": with_time(start + changed * MINUTE, matrices),
    }


def write_history(out: Path, seed: int, days: int, progress: Progress = quietly) -> list[Path]:
    """Of a furnace whose operator tries many matrices, so that a forecast can learn from them."""
    return write_days(out, Furnace(seed), days, progress)


def write_days(out: Path, furnace: Furnace, days: int, progress: Progress = quietly) -> list[Path]:
    """Runs the furnace for its first days."""
    parts = []
    for day in range(days):
        parts.append(furnace_tables(furnace.advance(DAY // MINUTE), START))
        progress("Simulating", day + 1, days)
    tables = {
        name: pd.concat([part[name] for part in parts if len(part[name])] or [parts[0][name]])
        for name in parts[0]
    }
    return write_tables(tables, plant_file(furnace), out)
