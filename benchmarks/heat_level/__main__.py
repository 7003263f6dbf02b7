"""Advice on coal in closed loop on simulated furnaces: `python -m benchmarks.heat_level [SEED...]`.

Each furnace's model is trained on its operator's past, with default settings. All controllers then
meet the same new days. With --keep, finished runs are not run again.
"""

import argparse
import copy
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import t as student

from benchmarks.figures import print_table
from benchmarks.heat_level.controllers import PI, Advised, Oracle
from benchmarks.heat_level.runs import HALF_BANDS, Plant, run
from tuyere_models.tasks.heat_level.balance import IRON

SEEDS = range(41, 49)  # the advice and the PI controller were tuned on 11 to 16
# Each case's days, and how its furnaces differ from those that the models learned from.
CASES = {
    "As assumed": (30, {}),
    "Half the gains": (15, {"heat_gain": 0.5}),
    "Twice the gains": (15, {"heat_gain": 2.0}),
    "Twice the delay": (15, {"heat_delay": 2.0}),
}
OPERATOR, SWINGS = "Operator", range(6, 37)  # hours from a peak to the next trough


def figures(hours):
    """Of the hours on blast."""
    on = hours[hours["blast"] > 0.5]
    heat, made = (
        hours["temperature"].where(hours["blast"] > 0.5),
        on.dropna(subset=["iron", "coal"]),
    )
    return {
        "spread": heat.std(),
        "read": np.std(np.concatenate(on["read"].tolist())),
        "cold": 100 * (on["temperature"] < 1500 - HALF_BANDS[IRON]).mean(),
        "fuel": (made["coke"] * made["iron"] + 1000 * made["coal"]).sum() / made["iron"].sum(),
        "swing": min(heat.autocorr(lag) for lag in SWINGS),
        "changes": 24 * (hours["set"].dropna().diff().abs() > 0.2).mean(),
        "silent": 100 * on["change"].isna().mean(),
    }


@cache
def plant_of(seed):
    return Plant.of(seed)


def measure(case, seed):
    plant, (days, changes) = plant_of(seed), CASES[case]
    furnace, history = plant.on_new_days(**changes)
    controllers = {OPERATOR: None, "PI": PI(plant.unit), "Advice": Advised(plant)}
    controllers |= {} if changes else {"Oracle": Oracle(plant.unit)}
    for name, controller in controllers.items():
        hours = run(copy.deepcopy(furnace), history, plant.unit, controller, days)
        yield {"seed": seed, "case": case, "by": name} | figures(hours)


def with_interval(values, digits):
    """The mean, and its 95 % interval over furnaces."""
    margin = student.ppf(0.975, len(values) - 1) * values.sem()
    return f"{values.mean():+.{digits}f} ± {margin:.{digits}f}".replace("-", "−")


def rows(runs):
    for (case, name), own in runs.set_index("seed").groupby(["case", "by"], sort=False):
        usual = runs[(runs["case"] == case) & (runs["by"] == OPERATOR)].set_index("seed")
        paired = [
            with_interval(100 * (own["spread"] / usual["spread"] - 1), 0),
            f"{(own['spread'] < usual['spread']).sum()} of {len(own)}",
            with_interval(100 * (own["cold"] - usual["cold"]) / usual["cold"].mean(), 0),
            with_interval(own["fuel"] - usual["fuel"], 1),
        ]
        mean = own.mean(numeric_only=True)
        spread, better, cold, fuel = [""] * 4 if name == OPERATOR else paired
        yield [
            *(case, name, f"{mean['spread']:.1f}", spread, better, f"{mean['read']:.1f}"),
            *(f"{mean['cold']:.1f}", cold, fuel),
            f"{mean['swing']:.2f} ({own['swing'].min():.2f})".replace("-", "−"),
            f"{mean['changes']:.0f}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=SEEDS)
    parser.add_argument("--keep", type=Path, help="a folder for the figures of finished runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        files = {
            folder / f"{case} {seed}.csv": (case, seed)
            for case, seed in product(CASES, given.seeds)
        }
        for file, which in files.items():
            if not file.exists():
                pd.DataFrame(measure(*which)).to_csv(file, index=False)
        runs = pd.concat(map(pd.read_csv, files))
    header = ["Furnace", "Coal set by", "Spread, K", "Change, %", "Less on", "As read, K"]
    header += ["Cold hours, %", "Change, %", "Fuel, kg/t", "Swing (worst)", "Changes a day"]
    print_table(header, rows(runs), text=2)
    silent = runs.loc[runs["by"] == "Advice", "silent"].mean()
    print(f"There was no advice in {silent:.0f} % of the hours on blast.")


if __name__ == "__main__":
    main()
