"""The papers' outlier filters. Each judges a heat by its inputs and its temperature together."""

from dataclasses import dataclass
from itertools import product, starmap

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_training.tasks.tap_temperature.networks import fit_auto_encoder

SHARES = (5, 15, 35, 55)  # %; Hu et al., 2025, tried the last three
FENCE = 1.5  # interquartile ranges: the box plot's usual whiskers
PCA_VARIANCE = 0.85  # that the kept components explain


def _box_plot(table: Floats, seed: int) -> Floats:
    """How many interquartile ranges the farthest value lies outside its box."""
    first, third = np.percentile(table, [25, 75], axis=0)
    # An addition that most heats lack has no box, and a heat that has it is no outlier.
    box = np.where(third > first, third - first, np.inf)
    return np.asarray((np.maximum(first - table, table - third) / box).max(axis=1))


def _pca(table: Floats, seed: int) -> Floats:
    """The squared prediction error: the distance from the main components' plane."""
    variances, axes = np.linalg.eigh(table.T @ table)
    left_out = max(int((np.cumsum(variances) <= (1 - PCA_VARIANCE) * variances.sum()).sum()), 1)
    return np.asarray(((table @ axes[:, :left_out]) ** 2).sum(axis=1))


def _auto_encoder(table: Floats, seed: int) -> Floats:
    return np.asarray(((fit_auto_encoder(table, seed)(table) - table) ** 2).sum(axis=1))


BOX_PLOT = "Box plot"
FILTERS = {BOX_PLOT: _box_plot, "PCA": _pca, "Auto-encoder": _auto_encoder}


def outlier_scores(name: str, table: Floats, target: Floats, seed: int) -> Floats:
    """Each heat's score by that method. The higher it is, the more the heat is an outlier."""
    whole = np.column_stack([table, target])
    whole -= whole.mean(axis=0)
    return FILTERS[name](whole / whole.std(axis=0).clip(min=1e-6), seed)


@dataclass(frozen=True)
class OutlierFilter:
    method: str
    share: int | None  # % removed; None for all that lie beyond the box plot's whiskers

    def __str__(self) -> str:
        return f"{self.method}, " + (f"{self.share} %" if self.share else f"{FENCE} IQR")

    def keeps(self, scores: Floats) -> Mask:
        return scores <= (np.percentile(scores, 100 - self.share) if self.share else FENCE)


def kept_heats(table: Floats, target: Floats, seed: int) -> dict[OutlierFilter, Mask]:
    """Which heats each filter keeps at each share."""
    scores = {name: outlier_scores(name, table, target, seed) for name in FILTERS}
    every = [OutlierFilter(BOX_PLOT, None), *starmap(OutlierFilter, product(FILTERS, SHARES))]
    return {each: each.keeps(scores[each.method]) for each in every}
