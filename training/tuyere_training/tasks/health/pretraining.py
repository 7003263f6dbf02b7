"""Rebuilds the weights that every health model starts from, from seeds."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tuyere_models.core.progress import quietly
from tuyere_training.tasks.health.dataset import Dataset, furnace_dataset, run_with_upsets
from tuyere_training.tasks.health.learning import pretrain
from tuyere_training.tasks.health.networks import save

# Seeds from 2000 are for choosing settings, and from 3000 for the benchmark.
SEEDS = range(1000, 1180)
CALM_DAYS, UPSET_DAYS = 10, 5
STEPS = {"tcn": 16_000, "cnn": 4000, "lstm": 4000, "elm": 1500}


def rebuild_weights(folder: Path) -> None:
    with ProcessPoolExecutor() as pool:
        dataset = Dataset.joined(list(pool.map(_with_both_normals, SEEDS)))
    for method, steps in STEPS.items():
        save(pretrain(method, dataset, steps, quietly), folder / f"{method}.npz")


def _with_both_normals(seed: int) -> Dataset:
    parts = run_with_upsets(seed, CALM_DAYS, UPSET_DAYS)
    return Dataset.joined([furnace_dataset(seed, parts, drifts) for drifts in (False, True)])
