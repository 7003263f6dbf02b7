"""Rebuilds the weights that every health model starts from, from seeds."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tuyere_models.core.progress import quietly
from tuyere_training.tasks.health.dataset import Lessons, furnace_lessons, lived
from tuyere_training.tasks.health.learning import pretrain
from tuyere_training.tasks.health.networks import save

# Seeds from 2000 are for choosing settings, and from 3000 for the benchmark.
SEEDS = range(1000, 1180)
CALM_DAYS, PROVOKED_DAYS = 10, 5
STEPS = {"tcn": 16_000, "cnn": 4000, "lstm": 4000, "elm": 1500}


def rebuild_weights(folder: Path) -> None:
    with ProcessPoolExecutor() as pool:
        lessons = Lessons.joined(list(pool.map(_both_ways, SEEDS)))
    for method, steps in STEPS.items():
        save(pretrain(method, lessons, steps, quietly), folder / f"{method}.npz")


def _both_ways(seed: int) -> Lessons:
    parts = lived(seed, CALM_DAYS, PROVOKED_DAYS)
    return Lessons.joined([furnace_lessons(seed, parts, drifts) for drifts in (False, True)])
