"""The models of silicon's change: the published NARX, a NARX ensemble, ridge and boosted trees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.tasks.silicon.features import SI_COLUMNS, SIGNAL_COLUMNS
from tuyere_models.tasks.silicon.task import AHEAD, LATE, NETWORK, TREES
from tuyere_models.tasks.silicon.window import DELAYS
from tuyere_training.learners.boosting import Trees, fit_trees
from tuyere_training.learners.export import Exportable
from tuyere_training.learners.linear import robust_ridge
from tuyere_training.learners.shallow import Network, averaged, side_by_side
from tuyere_training.tasks.silicon.narx import fit_as_published, fit_steadied

PERSISTENCE, PUBLISHED = "persistence", "narx"
ENSEMBLE, RIDGE, BOOSTED = "narx-ensemble", "ridge", "xgboost"
HUBER_SLOPE = 0.4  # in mean changes of Si
DECAY = 10.0
MAX_NETWORK_ROWS = 6000
BOOSTING = {"max_depth": 3, "eta": 0.04, "subsample": 0.6, "colsample_bytree": 0.4}
ROUNDS = 250


class Penalty(NamedTuple):
    """Ridge's, on the squared weights of standardised columns."""

    si: float
    departures: float  # of the other signals
    levels: float


@dataclass(frozen=True)
class Examples:
    table: Floats  # (rows, inputs), in time order
    change: Floats  # (rows, AHEAD); NaN where unknown
    # A question may come at any time, so models learn from periods that start at several times of
    # the cast period. This numbers them; rows of one phase share no assay.
    phase: Ints

    @property
    def phases(self) -> int:
        return len(np.unique(self.phase))

    def steps(self) -> list[tuple[Floats, Floats, Mask]]:
        """For each step ahead: its table, its changes, and which rows those are."""
        known = ~np.isnan(self.change.T)
        return [(self.table[k], y[k], k) for y, k in zip(self.change.T, known, strict=True)]


@dataclass(frozen=True)
class Blend:
    network: Network
    boosters: tuple[Trees, ...] = ()
    trees: float = 0.0  # the boosters' weight
    late: Network | None = None

    def __call__(self, table: Floats) -> Floats:
        each = [booster(table.astype(np.float32)) for booster in self.boosters]
        return self.network(table) + (self.trees * np.column_stack(each) if each else 0)

    @classmethod
    def of(cls, members: Mapping[str, "Blend"], weights: Mapping[str, float]) -> "Blend":
        network = averaged([members[name].network for name in weights], list(weights.values()))
        boosters = members[BOOSTED].boosters if BOOSTED in weights else ()
        return cls(network, boosters, weights.get(BOOSTED, 0.0))

    @property
    def models(self) -> dict[str, Exportable]:
        """By the name of each one's graph."""
        networks = {NETWORK: self.network} | ({LATE: self.late} if self.late else {})
        return {**networks, **dict(zip(TREES, self.boosters, strict=False))}


def fit_member(name: str, examples: Examples, penalty: Penalty, networks: int, seed: int) -> Blend:
    """`networks` is the size of the ensemble."""
    random = np.random.default_rng(seed)
    no_change = Network.linear(np.zeros((examples.table.shape[1], AHEAD)))
    fitters: dict[str, Callable[[], Blend]] = {
        PERSISTENCE: lambda: Blend(no_change),
        PUBLISHED: lambda: Blend(_published(examples, random)),
        ENSEMBLE: lambda: Blend(_ensemble(examples, penalty, networks, random)),
        RIDGE: lambda: Blend(ridge(examples, penalty)),
        BOOSTED: lambda: Blend(no_change, _boosters(examples, seed), 1.0),
    }
    return fitters[name]()


def ridge(examples: Examples, penalty: Penalty) -> Network:
    others = (examples.table.shape[1] - SI_COLUMNS) // SIGNAL_COLUMNS
    each = [penalty.departures] * (SIGNAL_COLUMNS - 1) + [penalty.levels]
    penalties = examples.phases * np.array([penalty.si] * SI_COLUMNS + each * others)
    return side_by_side([robust_ridge(x, y, penalties, _slope(y)) for x, y, _ in examples.steps()])


def _slope(change: Floats) -> float:
    return HUBER_SLOPE * max(float(np.abs(change).mean()), 1e-4)


def _boosters(examples: Examples, seed: int) -> tuple[Trees, ...]:
    growth = BOOSTING | {"min_child_weight": 8 * examples.phases, "max_bin": 32}
    return tuple(
        fit_trees(x, y, ROUNDS, seed, 2 * _slope(y), **growth) for x, y, _ in examples.steps()
    )


def _published(examples: Examples, random: np.random.Generator) -> Network:
    """It learns Si itself, and the last Si is then taken off."""
    last = np.eye(examples.table.shape[1])[:, [DELAYS - 1]]
    networks = []
    for x, y, known in examples.steps():
        rows = examples.phase[known] == 0
        held_out = np.arange(rows.sum()) >= 0.85 * rows.sum()
        network = fit_as_published(x[rows], (y + x[:, DELAYS - 1])[rows], held_out, random)
        networks.append(replace(network, direct=-last))
    return side_by_side(networks)


def _ensemble(
    examples: Examples, penalty: Penalty, networks: int, random: np.random.Generator
) -> Network:
    """Each member stops on another stretch of time, as in the paper's cross-validation.

    It reads each other signal as one input: that signal's delays, weighed as ridge weighs them.
    With all the delays there would be more weights than a year has casts.
    """
    steps, phases = [], np.unique(examples.phase)
    steadied = partial(fit_steadied, decay=DECAY, random=random)
    linear = ridge(examples, penalty).direct[SI_COLUMNS:].T
    for (x, y, known), weights in zip(examples.steps(), linear, strict=True):
        projection = block_diag(np.eye(SI_COLUMNS), *weights.reshape(-1, SIGNAL_COLUMNS, 1))
        members = []
        for member in range(networks):
            own = examples.phase[known] == phases[member % len(phases)]
            rows = np.flatnonzero(own)[-MAX_NETWORK_ROWS:]
            held_out = np.arange(len(rows)) * networks // len(rows) == member
            members.append(steadied(x[rows] @ projection, y[rows], held_out))
        steps.append(averaged(members).with_projection(projection))
    return side_by_side(steps)
