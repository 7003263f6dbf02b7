"""The training data of every method: frames, each in a phase of its blow.

A phase is a stage, or where times are known a slice of one, and the slices are thinnest at the
stages' edges. A network that tells phases apart thereby gives both the stage and the minutes left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.tasks.slag_endpoint.colour import NAMES
from tuyere_training.learners.export import Exportable

FEATURES = len(NAMES)
HORIZON = 15.0  # minutes; further from the end than this, the flame does not show how far
_BEFORE_THE_END = [0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, HORIZON, 25]
_FROM_AN_EDGE = [0.5, 1, 2, 4]
_ROWS_A_PHASE = 500


@dataclass(frozen=True)
class Dataset:
    x: Floats  # (rows, steps × FEATURES); the last step is the frame itself
    label: Ints
    phase: Ints
    blow: Ints
    weight: Floats  # how many frames the row stands for
    targets: Floats  # (phases, outputs): each phase's class, one-hot, and its minutes left

    def __getitem__(self, rows: Mask | Ints) -> "Dataset":
        return replace(self, **{n: part[rows] for n, part in vars(self).items() if n != "targets"})

    def thinned(self, random: np.random.Generator) -> "Dataset":
        """Without most of the long phases' frames, which are much alike."""
        weight = np.maximum(np.bincount(self.phase)[self.phase] / _ROWS_A_PHASE, 1)
        return replace(self, weight=weight)[random.random(len(weight)) < 1 / weight]


# Fits a network for each of the method's settings, by name. A network's output is the mean of the
# phases' targets, weighted by their probabilities.
Method: TypeAlias = Callable[[Dataset, int], dict[str, Exportable]]


def timed_phases(labels: Ints, blown: Floats, end: int) -> tuple[Ints, Floats]:
    """One blow's frames' phases, and their blowing minutes before the first of the stage `end`."""
    left = blown[np.argmax(labels == end)] - blown
    # The first stage's end is the only other edge.
    past_edge = blown - blown[np.argmax(labels > 0)]
    slices = np.select(
        [labels == end, (left <= HORIZON) | (end == 1), (labels == 0) | (past_edge < 4)],
        [
            np.digitize(-left, _FROM_AN_EDGE),
            np.digitize(left, _BEFORE_THE_END),
            20 + np.digitize(np.abs(past_edge), _FROM_AN_EDGE),
        ],
        np.digitize(left, _BEFORE_THE_END),
    )
    return 100 * labels + slices, np.maximum(left, 0)


def dataset_of(
    x: Floats, labels: Ints, phases: Ints, left: Floats, sizes: Sequence[int], classes: int
) -> Dataset:
    """`sizes` counts each blow's rows."""
    _, first, phase = np.unique(phases, return_index=True, return_inverse=True)
    minutes = np.bincount(phase, np.minimum(left, HORIZON)) / np.bincount(phase)
    targets = np.column_stack([np.eye(classes)[labels[first]], minutes])
    blow = np.repeat(np.arange(len(sizes)), sizes)
    return Dataset(x, labels, phase, blow, np.ones(len(x)), targets)
