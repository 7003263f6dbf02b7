"""Charging advice in closed loop on simulated furnaces: `python -m benchmarks.charging [SETTING…]`.

Each furnace's history is written to files and trained on. The served advice then runs the
simulator itself. With --keep, what is finished is not run again, so several processes can share it.
"""

import argparse
import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.charging import rivals, runs
from benchmarks.charging.tables import print_table_of
from tuyere.core.logs import configure_logs
from tuyere_models.core.times import DAY, MINUTE, time_of
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import load_plant
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.records import Selection, read_records
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.blast_furnace import Furnace, real_furnace
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import write_days


class Setting(NamedTuple):
    seeds: range  # the prices were set on 200 to 247
    policies: tuple[str, ...]
    effects: tuple[float, float] | None = (1, 1)  # None for the paper's chute, pace and limits
    history: int = 180  # days
    days: int = 90


ORACLES = {"oracle": rivals.true_worth, "greedy oracle": rivals.gas_use_alone}
UNLIKE = ("hold", "td3")
SETTINGS = {
    "real": Setting(range(601, 609), ("hold", "operator", "fixed", "search", "td3", *ORACLES)),
    "half": Setting(range(621, 624), UNLIKE, (0.5, 0.5)),
    "double": Setting(range(631, 634), UNLIKE, (2, 2)),
    "reversed": Setting(range(641, 644), UNLIKE, (-1, -1)),
    "gas-use-reversed": Setting(range(651, 654), UNLIKE, (-1, 1)),
    "paper": Setting(range(661, 665), ("hold", "ddpg", "td3", "oracle"), None, 60, 20),
}
# These only decide when advice is withheld or taken back, so quick methods do for them.
EMBEDDED, EMBEDDED_DAYS = {"health": "rule", "forecast": "persistence"}, 30


def furnace_of(seed, effects):
    if effects is None:
        return Furnace(seed)
    constants = real_furnace(seed).constants
    return Furnace(
        seed, constants=replace(constants, shaft=replace(constants.shaft, effects=effects))
    )


def measure(setting, seed, folder):
    furnace, plant = furnace_of(seed, setting.effects), folder / "plant.toml"
    tables = write_days(folder, furnace, setting.history)[:-1]
    unit, matrices = load_plant(plant).unit("bf1"), pd.read_csv(folder / "matrices.csv")
    changed = (time_of(matrices["time"].iloc[-1]) - START) // MINUTE
    lately = Selection(START + (setting.history - EMBEDDED_DAYS) * DAY)
    records, recent = (
        read_records(tables, "bf1", unit, s, Reading()) for s in (Selection(), lately)
    )
    using = [folder / f"{task}.zip" for task in EMBEDDED]
    for (task, method), path in zip(EMBEDDED.items(), using, strict=True):
        path.write_bytes(train(task, Job(recent, method, refit=True)).bundle)
    furnace.trials = False
    lead_in = furnace.advance(runs.LEAD_IN)

    def policy_of(name):
        if name in ("hold", "operator"):
            return getattr(runs, name)
        if name == "fixed":
            return runs.fixed_profile(furnace)
        if name in ORACLES:
            return runs.Oracle(unit.step_limits, changed, ORACLES[name])
        bundle = train("charging", Job(records, name, using=using, refit=True)).bundle
        return runs.Advisor(plant, bundle, folder / name, furnace, changed)

    chute = unit.chute
    about = {"seed": seed, "changes": len(matrices) - 1}
    about["chute"] = (
        f"{chute.positions} × {len(chute.dumps)}, {chute.angle_step:g}°, {chute.ring_step:g}"
    )
    for name in setting.policies:
        yield about | {"policy": name} | runs.run(furnace, lead_in, policy_of(name), setting.days)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", default=SETTINGS, help=", ".join(SETTINGS))
    parser.add_argument("--seeds", nargs="+", type=int, help="other furnaces than the setting's")
    parser.add_argument("--keep", type=Path, help="a folder for each furnace's results")
    given = parser.parse_args()
    configure_logs(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        (kept := given.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in given.settings:
            files = {
                seed: kept / f"{name}-{seed}.csv" for seed in given.seeds or SETTINGS[name].seeds
            }
            for seed in (seed for seed, file in files.items() if not file.exists()):
                with tempfile.TemporaryDirectory() as folder:
                    rows = list(measure(SETTINGS[name], seed, Path(folder)))
                pd.DataFrame(rows).to_csv(files[seed], index=False)
            print_table_of(name, pd.concat(map(pd.read_csv, files.values())))


if __name__ == "__main__":
    main()
