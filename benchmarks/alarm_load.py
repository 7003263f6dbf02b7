"""How many alarms furnaces raise: `python -m benchmarks.alarm_load FOLDER`.

Each file is imported, its tasks are trained on its earlier part, and all of it is replayed, by the
public commands and with the built-in alarms as they come. A simulated month has the demo's models.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES
from tests.bundles import reference
from tests.servers import Installation
from tuyere.alarms.load import FLOOD, USUAL_A_DAY, Load
from tuyere.demo.blast_furnace import FURNACE_PLANT
from tuyere.demo.unit import OTHER_DAYS_SEED
from tuyere_models.core.times import DAY, MINUTE, time_of
from tuyere_models.plant.file import parse_plant
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.simulators.histories.blast_furnace import furnace_tables

TARGETS = "\n[units.bf1.targets]\nsi = [0.35, 0.55]\nhot_metal_temperature = [1490, 1520]\n"
# Each file's tasks, the end of their training, and what its plant file gains.
FILES = {
    "bf-year.csv": (("health",), "2014-09-01", ""),
    "bf-2023.xlsx": (("health", "silicon", "heat-level"), "2023-09-01", TARGETS),
}
HEADER = "Replay", "Days", "Alarms", "A day", "Worst day", "Worst ten minutes", "Of each"
NOTICE_HEADER = [
    *("Replay", "Cold spells", "Alarm", "A day", "Stands", "Right"),
    *("Stood 2 h before", "At the start", "2 h after"),
]
COLD_SPELL = 0.25  # widths of the band, under it


def replayed(site, data, tasks, until):
    site.run("import", data, "--unit", "bf1")
    for task in tasks:
        site.run("train", task, "--unit", "bf1", "--to", until, "--out", f"{task}.zip")
    return replay(site, tasks)


def simulated_month(site):
    """The demo's furnace under its own operator, on days that its models have not seen."""
    history = Furnace(DEMO_SEED).on_other_days(OTHER_DAYS_SEED).advance(30 * DAY // MINUTE)
    tables = furnace_tables(history, START + 365 * DAY)
    for name in ("signals", "casts"):
        tables[name].to_csv(site.folder / f"{name}.csv", index=False)
        site.run("import", f"{name}.csv", "--unit", "bf1")
    for task in (tasks := ("health", "silicon", "heat-level")):
        (site.folder / f"{task}.zip").write_bytes(reference(task))
    return replay(site, tasks)


def replay(site, tasks):
    bundles = [word for task in tasks for word in ("--bundle", f"{task}.zip")]
    site.run("replay", "--unit", "bf1", "--out", "out", *bundles)
    return site.folder / "out"


def rows(name, out, until, zone):
    """Days are counted by the time that health answered, so a gap in a file adds none."""
    alarms = pd.read_csv(out / "alarms.csv")
    steps = pd.read_csv(out / "health.csv", usecols=["local_time", "at", "status"])
    step = time_of(steps["at"][1]) - time_of(steps["at"][0])
    for since, part in {"": "whole", until: "after training" if until else "whole"}.items():
        own = alarms[alarms["local_time"] >= since]
        days = ((steps["local_time"] >= since) & (steps["status"] == "ok")).sum() * step / DAY
        load = Load.of([*map(time_of, own["at"])], zone)
        each = ", ".join(f"`{alarm}` {n}" for alarm, n in own["alarm"].value_counts().items())
        yield [
            f"{name}, {part}",
            round(days),
            load.alarms,
            round(load.alarms / days, 2),
            *load[1:],
            each,
        ]


def notice(name, out, until, unit):
    """How early `cold_hearth` stood, beside an alarm on the newest period's mean reading."""
    steps = pd.read_csv(out / "heat-level.csv").query("local_time >= @until").set_index("at")
    # In widths of the band, how far under it the newest period's mean was.
    under = pd.DataFrame(
        {n: (band[0] - steps[f"{n}_last"]) / (band[1] - band[0]) for n, band in unit.targets}
    )
    # Over the four hours around each time.
    around = ((under + under.shift(-2)) / 2).max(axis=1)
    cold = around > COLD_SPELL
    starts = np.flatnonzero(cold & (cold.shift(fill_value=False).rolling(12, 1).max() == 0))
    alarms = pd.read_csv(out / "alarms.csv").query("alarm == 'cold_hearth'").fillna("9999")
    minute = steps.index.str[:16]
    stands = sum((minute >= a.at[:16]) & (minute < a.cleared[:16]) for a in alarms.itertuples())
    days = (steps["status"] == "ok").sum() / 24
    for rule, on in ("`cold_hearth`", stands > 0), ("Naive", (under > 0).any(axis=1).to_numpy()):
        raised = np.flatnonzero(np.diff(on, prepend=False) & on)
        right = [(around.iloc[n + 2 : n + 9] > 0).any() for n in raised]
        stood = [on[np.clip(starts + hours, 0, len(on) - 1)] for hours in (-2, 0, 2)]
        shares = (f"{100 * np.mean(each):.0f} %" for each in (on, right, *stood))
        yield [name, len(starts), rule, f"{len(raised) / days:.2f}", *shares]


def main(folder):
    found, notices = [], []

    def count(name, out, until, plant):
        unit = parse_plant(plant).unit("bf1")
        found.extend(rows(name, out, until, unit.zone))
        if (out / "heat-level.csv").exists():
            notices.extend(notice(name, out, until, unit))

    for name, (tasks, until, added) in FILES.items():
        if not (data := folder.resolve() / name).exists():
            sys.exit(f"{folder} lacks {name}; see docs/evaluation/data.md")
        plant = (EXAMPLES / f"{data.stem}.toml").read_text(encoding="utf-8") + added
        with tempfile.TemporaryDirectory() as scratch:
            count(
                f"`{name}`",
                replayed(Installation(scratch, plant), data, tasks, until),
                until,
                plant,
            )
    with tempfile.TemporaryDirectory() as scratch:
        count("Simulated", simulated_month(Installation(scratch, FURNACE_PLANT)), "", FURNACE_PLANT)
    print_table(HEADER, found)
    print_table(NOTICE_HEADER, notices)
    if any(day > USUAL_A_DAY or burst >= FLOOD for *_, day, burst, _ in found):
        sys.exit("there are too many alarms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
