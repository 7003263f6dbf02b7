"""Training on a year at 10 s.

`tuyere train` with its defaults, from a CSV file of a simulated furnace's 16 tags and its grades.
Between its minutes a tag is interpolated. Memory is the whole process's peak, libraries included.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from tuyere_models.core.times import DAY, MINUTE, SECOND, iso_each, time_of
from tuyere_models.plant.signals import GRADE
from tuyere_training.simulators.histories import DEMO_SEED
from tuyere_training.simulators.histories.blast_furnace import write_history

DAYS, STEP = 365, 10 * SECOND
TASKS = ("health", "forecast", "silicon", "charging")


def resample(source, target):
    """Writes the table of minutes again with a row every STEP, a day at a time."""
    with pd.read_csv(source, chunksize=DAY // MINUTE) as days, target.open("w") as file:
        for day in days:
            minutes = time_of(day.pop("time").iloc[0]) + MINUTE * np.arange(len(day))
            time = np.arange(minutes[0], minutes[-1] + MINUTE, STEP)
            columns = {tag: np.interp(time, minutes, day[tag]).round(2) for tag in day}
            columns[GRADE] = day[GRADE].to_numpy().repeat(MINUTE // STEP)
            table = pd.DataFrame({"time": iso_each(time)} | columns)
            table.to_csv(file, header=not file.tell(), index=False, lineterminator="\n")


def train(task, folder):
    """The command's processor seconds, and its peak of resident memory in MB."""
    program = Path(sys.executable).with_name("tuyere")
    command = [program, "train", task, "--unit", "bf1", "--data", ".", "--out", f"out/{task}.zip"]
    # A child starts with its parent's peak, which the simulation keeps well below training's.
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, f"training {task} failed"
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6


def measure(options):
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_history(folder, DEMO_SEED, DAYS)
        resample(folder / "signals.csv", folder / "fast.csv")
        (folder / "signals.csv").unlink()
        for task in filter(options.wants, TASKS):
            seconds, megabytes = train(task, folder)
            rows.append([task.capitalize(), f"{megabytes:,.0f}", f"{seconds:.0f}"])
    print_table(["", "Peak memory, MB", "Processor seconds"], rows)
