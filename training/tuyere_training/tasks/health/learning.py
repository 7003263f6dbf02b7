"""Pretraining the networks on many simulated furnaces, and tuning them on one plant's labels."""

import copy
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from tuyere_models.core.arrays import Ints
from tuyere_models.core.progress import quietly
from tuyere_models.tasks.health.grades import LABELS
from tuyere_training.learners.torch_training import minimise, reproducibly
from tuyere_training.tasks.health.dataset import Dataset, furnace_dataset, run_with_upsets
from tuyere_training.tasks.health.networks import WEIGHTS, AdaptedClassifier, Classifier
from tuyere_training.tasks.health.scoring import flagged

StepsDone: TypeAlias = Callable[[int, int], None]  # how many steps of how many

# Seeds from 2000 are for choosing settings, and from 3000 for the benchmark.
SEEDS = range(1000, 1180)
CALM_DAYS, UPSET_DAYS = 10, 5
PRETRAINING_STEPS = {"tcn": 16_000, "cnn": 4000, "lstm": 4000, "elm": 1500}
BATCH = 128
RATE = 0.001  # the paper's; here the rate rises to twice this and falls to zero
_RIDGE = 1e-4  # of the ELM's least squares, for each row
# A plant's own limits may lie far from the calibrated ones, but the weights should stay close.
_LIMITS_RATE, _WEIGHTS_RATE = 0.008, 0.00005
_REHEARSED = 32  # simulated windows in each step of tuning
_descend = partial(minimise, weight_decay=0.05, warm_up=0.05, linear=True, fused=True)


def rebuild_weights() -> None:
    """Rebuilds, from seeds, the weights that every health model starts from."""
    with ProcessPoolExecutor() as pool:
        dataset = Dataset.joined(list(pool.map(_with_both_normals, SEEDS)))
    for method, steps in PRETRAINING_STEPS.items():
        weights = pretrain(method, dataset, steps, quietly).state_dict()
        halves = {name: each.half().numpy() for name, each in weights.items()}
        np.savez_compressed(WEIGHTS / f"{method}.npz", **halves)


def _with_both_normals(seed: int) -> Dataset:
    parts = run_with_upsets(seed, CALM_DAYS, UPSET_DAYS)
    return Dataset.joined([furnace_dataset(seed, parts, drifts) for drifts in (False, True)])


def pretrain(method: str, dataset: Dataset, steps: int, progress: StepsDone) -> Classifier:
    random, graded = np.random.default_rng(0), np.flatnonzero(dataset.grades)

    def batch() -> tuple[Tensor, ...]:
        return _batch(dataset, random.choice(graded, BATCH), random)

    def loss() -> Tensor:
        minutes, summary, truth = batch()
        return cross_entropy(classifier(minutes, summary), truth)

    with reproducibly(0):
        classifier = Classifier(method)
        if method == "elm":
            _solve_output(classifier, (batch() for _ in range(steps)))
        else:
            _descend(loss, [(classifier.parameters(), 2 * RATE)], steps, progress=progress)
    return classifier


def tune(
    start: Classifier, own: Dataset, rehearsal: Dataset, steps: int, seed: int, progress: StepsDone
) -> AdaptedClassifier:
    """Each batch also has simulated upsets, since the plant's own minutes may have none."""
    random, adapted = np.random.default_rng(seed), AdaptedClassifier(copy.deepcopy(start))
    # Upsets count threefold, as in pretraining, or tuning would favour the common grades.
    upsets = np.flatnonzero(flagged(own.grades))
    labelled = np.concatenate([np.flatnonzero(own.grades), upsets, upsets])
    graded = np.flatnonzero(rehearsal.grades)

    def loss() -> Tensor:
        ours, theirs = random.choice(labelled, BATCH), random.choice(graded, _REHEARSED)
        *real, truth = _batch(own, ours)
        *recalled, known = _batch(rehearsal, theirs, random)
        both = map(torch.cat, zip(adapted.adjusted(*real), recalled, strict=True))
        return cross_entropy(adapted.classifier(*both), torch.cat([truth, known]))

    # Only a plant's own grades can say where its limits are. The rubric's come from the normal.
    limits_rate = 0.0 if own.drifts[0] else _LIMITS_RATE
    groups = [
        ([adapted.minutes, adapted.summary], limits_rate),
        (list(adapted.classifier.parameters()), _WEIGHTS_RATE),
    ]
    with reproducibly(seed):
        _descend(loss, groups, steps, progress=progress)
    return adapted


def _batch(
    dataset: Dataset, minutes: Ints, random: np.random.Generator | None = None
) -> tuple[Tensor, ...]:
    """The network's two inputs, and the classes."""
    arrays = (*dataset.batch(minutes, random), dataset.grades[minutes] - 1)
    return tuple(map(torch.from_numpy, arrays))


@torch.no_grad()
def _solve_output(elm: Classifier, batches: Iterable[tuple[Tensor, ...]]) -> None:
    """An ELM keeps its random hidden layer, and finds the output's weights by least squares."""
    units = elm.output.in_features
    gram = torch.zeros(units, units, dtype=torch.float64)
    moments, rows = torch.zeros(units, len(LABELS), dtype=torch.float64), 0
    for minutes, summary, truth in batches:
        hidden = elm.features(minutes, summary)
        gram += hidden.T @ hidden
        moments += hidden.T @ one_hot(truth, len(LABELS)).float()
        rows += len(truth)
    weights = torch.linalg.solve(gram + _RIDGE * rows * torch.eye(units), moments)
    # Least squares aims at 0 and 1. To serve as logits, its outputs have to be scaled up.
    elm.output.weight.copy_(7 * weights.T)
    elm.output.bias.zero_()
