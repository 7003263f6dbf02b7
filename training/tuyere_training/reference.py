"""Rebuilds the shipped models from seeds: `python -m tuyere_training.reference [BUNDLE...]`.

Without a name it rebuilds them all, and the pretrained weights of health and charging before them.
"""

import sys
import tempfile
from collections.abc import Collection
from importlib import resources
from pathlib import Path

from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks import TASKS, tasks_of
from tuyere_training.pipeline.fitted import Job, trainer_of
from tuyere_training.pipeline.records import Selection
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.histories import DEMO_SEED, blast_furnace, converter, eaf
from tuyere_training.tasks.charging.pretraining.rebuild import rebuild_actor, rebuild_prior
from tuyere_training.tasks.health.learning import rebuild_weights

_UNITS = (blast_furnace, eaf, converter)
# Each one's task and method.
BUNDLES = {task: (task, "auto") for task in TASKS} | {"silicon-narx": ("silicon", "narx")}


def rebuild(folder: Path, wanted: Collection[str]) -> None:
    for simulated in _UNITS:
        [(unit_name, unit)] = parse_plant(simulated.PLANT).units.items()
        names = [n for n in BUNDLES if n in wanted and BUNDLES[n][0] in tasks_of(unit.kind)]
        if not names:
            continue
        with tempfile.TemporaryDirectory() as files:
            simulated.write_history(Path(files), DEMO_SEED, simulated.REFERENCE_LENGTH)
            read = trainer_of(BUNDLES[names[0]][0]).read  # a unit's tasks read the same files
            records = read([Path(files)], unit_name, unit, Selection(), Reading())
            for name in names:
                task, method = BUNDLES[name]
                using = [folder / f"{each}.zip" for each in trainer_of(task).builds_on]
                trained = train(task, Job(records, method, using=using))
                (folder / f"{name}.zip").write_bytes(trained.bundle)
                score = trained.model.manifest.scores[0]
                print(f"{name}, simulated: {score.measure} {' against naive '.join(score.shown)}")


if __name__ == "__main__":
    if not sys.argv[1:]:
        rebuild_weights()
        rebuild_prior()
        for method in ("td3", "ddpg"):
            rebuild_actor(method)
    rebuild(Path(str(resources.files("tuyere_models") / "reference")), sys.argv[1:] or BUNDLES)
