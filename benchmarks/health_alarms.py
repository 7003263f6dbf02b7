"""The health grade against real blast cuts: `python -m benchmarks.health_alarms FOLDER`.

The model is trained by the public command on the whole file, which gives it the furnace's normal
but not the list of cuts. Every recorded minute is then graded.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from benchmarks.health_upsets import PLANT, ZONE
from tests.servers import Installation
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.health.windows import grades_of
from tuyere_models.tasks.loading import load_model
from tuyere_training.pipeline.records import Selection, read_records
from tuyere_training.tasks.health.scoring import flagged
from tuyere_training.tasks.health.timeline import Timeline


def figures(time, grades, cuts):
    starts, alarms = cuts["start"].dt.as_unit("ms").astype(int).to_numpy(), time[flagged(grades)]

    def is_calm(times):
        before = starts - times[:, None]
        return ~((before <= 2 * HOUR) & (before >= -4 * HOUR)).any(axis=1)

    warning = starts[cuts["kind"] == "cut", None] - alarms
    warned = ((warning >= 5 * MINUTE) & (warning <= HOUR)).any(axis=1)
    calm, firsts = is_calm(time), alarms[np.diff(alarms, prepend=0) > HOUR]
    return [
        f"{warned.sum()} of {len(warned)}",
        f"{is_calm(firsts).sum() / (calm.sum() * MINUTE / DAY):.2f}",
        f"{flagged(grades)[calm].mean():.1%}",
    ]


def main(folder):
    data, listed = (folder.resolve() / name for name in ("bf-year.csv", "bf-year-cuts.csv"))
    if not (data.exists() and listed.exists()):
        sys.exit(f"{folder} lacks {data.name} or {listed.name}; see docs/evaluation/data.md")
    cuts = pd.read_csv(listed, parse_dates=["start"])
    cuts["start"] = cuts["start"].dt.tz_localize(ZONE)
    with tempfile.TemporaryDirectory() as scratch:
        site = Installation(scratch, PLANT)
        site.run("train", "health", "--unit", "bf1", "--data", data, "--out", "health.zip")
        model = load_model(unpack((site.folder / "health.zip").read_bytes()))
    records = read_records([data], "bf1", parse_plant(PLANT).unit("bf1"), Selection(), Reading())
    timeline, normal = Timeline.of(records.signals), model.task.settings.normal
    rows = []
    for name, graph, guarded in (
        ("TCN", model.graphs["health"], True),
        ("TCN without the guards", model.graphs["health"], False),
        ("The rule", None, True),
    ):
        chunks = timeline.windows(timeline.recorded, normal, guarded)
        grades = np.concatenate([grades_of(each.probabilities(graph)) for each in chunks])
        rows.append([name, *figures(timeline.time[timeline.recorded], grades, cuts)])
    print_table(["Method", "Cuts warned of", "False alarms a day", "Calm minutes flagged"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
