"""What a simulated arc furnace's systems would have logged."""

from pathlib import Path

import numpy as np
import pandas as pd

from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import MINUTE, iso_each
from tuyere_models.data.history import Series
from tuyere_models.data.stages import stage_totals
from tuyere_models.plant.file import parse_plant
from tuyere_training.simulators.eaf import MINUTES, ArcFurnace, Run
from tuyere_training.simulators.histories import START, with_time, write_tables

HEAT_PERIOD = MINUTES * MINUTE
REFERENCE_LENGTH = 3000  # heats that the demo's model learns from

PLANT = """\
[units.eaf1]
kind = "eaf"
timezone = "UTC"
simulated = true
inputs = [
    "scrap", "hot_metal", "hot_metal_temperature",
    "hot_metal_si", "hot_metal_mn", "hot_metal_p", "hot_metal_s",
    "dolomite", "magnesia_balls", "graphite_balls", "carbon", "natural_gas",
    "total_energy", "total_oxygen", "total_lime", "power_on_min",
    "probe_temperature", "energy_since_probe", "oxygen_since_probe", "minutes_since_probe",
]
at_tapping = ["energy_since_probe", "oxygen_since_probe", "minutes_since_probe"]
energy_input = "energy_since_probe"

[units.eaf1.signals]
energy_since_probe = { unit = "kWh" }
energy = { stages = "counter" }  # kWh since the heat began
oxygen = { stages = "rate" }     # m³/h
lime = { stages = "batches" }    # kg
"""


def furnace_tables(run: Run, start: int) -> dict[str, pd.DataFrame]:
    """The heats, and the series by the minute. `start` is when the first heat began."""
    starts = start + HEAT_PERIOD * np.arange(len(run.minutes))
    heats = with_time(starts + run.minutes * MINUTE, pd.DataFrame(run.heats))
    heats.insert(0, "heat", [f"S{number}" for number in starts // HEAT_PERIOD])
    heats.insert(2, "start", iso_each(starts))
    logged = {name: each.value for name, each in _series(run, start).items()}
    minutes = start + MINUTE * np.arange(run.energy.size)
    return {"heats": heats, "series": with_time(minutes, pd.DataFrame(logged))}


def write_history(out: Path, seed: int, heats: int, progress: Progress = quietly) -> list[Path]:
    """One CSV file has no room for the series, so there the heats have their stage totals."""
    run = ArcFurnace(seed).run(heats)
    tables = furnace_tables(run, START)
    progress("Simulating", heats, heats)
    if out.suffix.lower() == ".csv":
        tables = {"heats": with_stage_totals(tables["heats"], run)}
    return write_tables(tables, PLANT, out)


def with_stage_totals(heats: pd.DataFrame, run: Run) -> pd.DataFrame:
    starts, unit = START + HEAT_PERIOD * np.arange(len(heats)), parse_plant(PLANT).unit("eaf1")
    series = {n: Series(s.time, np.nan_to_num(s.value)) for n, s in _series(run, START).items()}
    return heats.assign(**stage_totals(series, unit, starts, starts + run.minutes * MINUTE))


def _series(run: Run, start: int) -> dict[str, Series]:
    time = start + MINUTE * np.arange(run.energy.size)
    logged = {
        "energy": (np.cumsum(run.energy, axis=1) - run.energy).round() + 0.0,
        "oxygen": (60 * run.oxygen).round(),
        "lime": np.where(run.lime > 0, run.lime, np.nan),
    }
    return {name: Series(time, each.ravel()) for name, each in logged.items()}
