"""Rebuilds the pretrained weights and the demo's bundles, from seeds: `make reference-models`."""

import tempfile
from importlib import resources
from pathlib import Path

import numpy as np

from tuyere_models.plant import parse_plant
from tuyere_models.reading.source import Reading
from tuyere_models.times import DAY, MINUTE
from tuyere_training import simulated
from tuyere_training.fitted import Job
from tuyere_training.pipeline import train
from tuyere_training.records import Selection, read_records
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.tasks.health.networks import WEIGHTS
from tuyere_training.tasks.health.pretraining import rebuild_weights

DAYS = 180
HEATS = 3000


def rebuild(folder: Path) -> None:
    history = Furnace(simulated.DEMO_SEED).advance(DAYS * DAY // MINUTE)
    times = simulated.START + simulated.HEAT_PERIOD * np.arange(HEATS)
    heats = {"heats": simulated.heat_table(np.random.default_rng(simulated.DEMO_SEED), times)}
    units = [
        (
            simulated.BLAST_FURNACE_PLANT,
            simulated.furnace_tables(history, simulated.START),
            ["health", "forecast", "silicon"],
        ),
        (simulated.EAF_PLANT, heats, ["tap-temperature"]),
    ]
    for plant, tables, tasks in units:
        [(name, unit)] = parse_plant(plant).units.items()
        with tempfile.TemporaryDirectory() as files:
            simulated.write_tables(tables, plant, Path(files))
            records = read_records([Path(files)], name, unit, Selection(), Reading())
        for task in tasks:
            trained = train(task, Job(records, "auto", 0, lambda stage, done, total: None))
            (folder / f"{task}.zip").write_bytes(trained.bundle)
            score = trained.model.manifest.scores[0]
            print(f"{task}, simulated: {score.measure} {' against naive '.join(score.shown)}")


if __name__ == "__main__":
    rebuild_weights(WEIGHTS)
    rebuild(Path(str(resources.files("tuyere_models") / "reference")))
