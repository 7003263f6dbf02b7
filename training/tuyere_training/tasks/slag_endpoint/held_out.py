"""Choosing a method's settings on whole blows that its networks have not seen."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_training.learners.export import Exportable
from tuyere_training.tasks.slag_endpoint.dataset import Dataset, Method

FOLDS = 5
_EACH_ALONE = 10  # with no more blows than this, each is a fold


@dataclass(frozen=True)
class Choice:
    setting: str
    net: Exportable  # fitted to every blow
    outputs: Floats  # for each row of the dataset, from a network that had not seen its blow
    errors: dict[str, Floats]  # each setting's Brier score on each blow


def folds_of(blows: int, folds: int) -> Ints:
    """Each blow's fold. They take turns, so that every fold spans the history."""
    return np.arange(blows) % folds


def choose(method: Method, dataset: Dataset, seed: int) -> Choice:
    blows = dataset.blow.max() + 1
    fold = folds_of(blows, blows if blows <= _EACH_ALONE else FOLDS)
    thin = dataset.thinned(np.random.default_rng(seed))
    fitted = {each: method(thin[fold[thin.blow] != each], seed) for each in np.unique(fold)}
    classes = np.eye(dataset.targets.shape[1] - 1)
    squares: dict[str, Floats] = defaultdict(lambda: np.zeros(blows))
    for each, nets in fitted.items():
        unseen = thin[fold[thin.blow] == each]
        for setting, net in nets.items():
            missed = ((net(unseen.x)[:, :-1] - classes[unseen.label]) ** 2).sum(axis=1)
            squares[setting] += np.bincount(unseen.blow, missed * unseen.weight, blows)
    frames = np.maximum(np.bincount(thin.blow, thin.weight, blows), 1)
    errors = {setting: each / frames for setting, each in squares.items()}
    setting = min(errors, key=lambda name: errors[name].mean())
    outputs = np.empty((len(dataset.x), dataset.targets.shape[1]))
    for each, nets in fitted.items():
        rows = fold[dataset.blow] == each
        outputs[rows] = nets[setting](dataset.x[rows])
    return Choice(setting, method(thin, seed)[setting], outputs, errors)
