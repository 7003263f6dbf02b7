"""What is known of a furnace's response: a prior from simulated ones, and its own changes.

A network gives *terms* for each matrix and effect. The first term is the effect on the average
simulated furnace, and the others are the ways in which those furnaces differ. A furnace's response
is a weighted sum of the terms, and the belief about its weights is Gaussian.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.levels import LEVELS

# The LEVELS, and the centre flow in %. No plant measures that, but it moves with the others.
EFFECTS, CENTRE = len(LEVELS) + 1, len(LEVELS)
TERMS = 11
WEIGHTS = EFFECTS * TERMS
MEMBERS = 64
_OUTLIER = 2.5  # standard deviations beyond which a measured effect counts for less
# NumPy keeps this generator's numbers the same for ever. Each draw has its opposite.
_HALF = np.random.RandomState(0).standard_normal((MEMBERS // 2, WEIGHTS + EFFECTS + 1))
_DRAWS = np.vstack([_HALF, -_HALF]) / np.sqrt((_HALF**2).mean(axis=0))
# Standard normal, by member: for the weights, each effect's model error, and the usual centre flow.
_WEIGHT_DRAWS, ERROR_DRAWS, CENTRE_DRAWS = _DRAWS[:, :WEIGHTS], _DRAWS[:, WEIGHTS:-1], _DRAWS[:, -1]


class Gaussian(NamedTuple):
    mean: Floats  # shape (WEIGHTS,)
    covariance: Floats


def _prior(size: float, shared: tuple[float, float], own: tuple[float, float]) -> Gaussian:
    """Each pair is the sd of the first weight and of the others: for all effects, or for each."""
    mean, together, apart = (np.repeat(pair, [1, TERMS - 1]) for pair in ((size, 0), shared, own))
    covariance = np.kron(np.ones((EFFECTS, EFFECTS)), np.diag(together**2))
    return Gaussian(np.tile(mean, EFFECTS), covariance + np.diag(np.tile(apart**2, EFFECTS)))


# A furnace is like the simulated ones, or else its effects may have any size and either sign.
_PRIORS = (_prior(1, (0.2, 1), (0.15, 0.4)), _prior(0.5, (0.7, 1.2), (0.7, 0.8)))
_LOG_CHANCES = np.log([0.9, 0.1])
_PRECISIONS = [np.linalg.inv(each.covariance) for each in _PRIORS]


class Measured(NamedTuple):
    """The effects of one change of matrix. A level that was not measured has no precision."""

    terms: Floats  # shape (LEVELS, TERMS): those of the new matrix, less those of the old
    effects: Floats  # shape (LEVELS,)
    precisions: Floats  # shape (LEVELS,): 1 / variance


@dataclass(frozen=True)
class Belief:
    """It keeps only the sums that Bayes' rule needs of the changes that were measured."""

    gram: Floats  # shape (LEVELS, TERMS, TERMS)
    moment: Floats  # shape (LEVELS, TERMS)
    changes: int

    @classmethod
    def prior(cls) -> Self:
        return cls(np.zeros((len(LEVELS), TERMS, TERMS)), np.zeros((len(LEVELS), TERMS)), 0)

    def after(self, changes: Sequence[Measured]) -> "Belief":
        """An upset can pass for a large effect, so what the others do not bear out counts less."""
        if not (changes := [each for each in changes if each.precisions.any()]):
            return self
        terms, effects, precisions = map(np.array, zip(*changes, strict=True))

        def weighted(by: Floats) -> Belief:
            gram = self.gram + np.einsum("cl,cli,clj->lij", by, terms, terms)
            moment = self.moment + np.einsum("cl,cli->li", by * effects, terms)
            return Belief(gram, moment, self.changes + len(changes))

        misses = np.abs(effects - weighted(precisions).expected(terms)) * np.sqrt(precisions)
        return weighted(precisions / np.maximum(misses / _OUTLIER, 1) ** 2)

    @cached_property
    def _posteriors(self) -> tuple[Floats, list[Gaussian]]:
        """The chance of each of the _PRIORS, and what is believed under each."""
        gram, moment = np.zeros((EFFECTS, TERMS, EFFECTS, TERMS)), np.zeros((EFFECTS, TERMS))
        levels = np.arange(len(LEVELS))
        gram[levels, :, levels], moment[levels] = self.gram, self.moment
        posteriors, fits = [], _LOG_CHANCES.copy()
        for n, (prior, precision) in enumerate(zip(_PRIORS, _PRECISIONS, strict=True)):
            covariance = np.linalg.inv(precision + gram.reshape(WEIGHTS, WEIGHTS))
            pull = precision @ prior.mean
            mean = covariance @ (pull + moment.ravel())
            narrowing = np.linalg.slogdet(covariance @ precision)[1]
            fits[n] += (mean @ (pull + moment.ravel()) - prior.mean @ pull + narrowing) / 2
            posteriors.append(Gaussian(mean, covariance))
        chances = np.exp(fits - fits.max())
        return chances / chances.sum(), posteriors

    @property
    def unlike_chance(self) -> float:
        """That the furnace does not respond as the simulated ones do."""
        return float(self._posteriors[0][-1])

    @cached_property
    def _mean(self) -> Floats:
        """Of the weights, shape (EFFECTS, TERMS)."""
        chances, posteriors = self._posteriors
        mean: Floats = (chances @ [each.mean for each in posteriors]).reshape(EFFECTS, TERMS)
        return mean

    def expected(self, terms: Floats) -> Floats:
        """Shape (..., LEVELS)."""
        expected: Floats = (terms[..., :CENTRE, :] * self._mean[:CENTRE]).sum(axis=-1)
        return expected

    def drawn(self, terms: Floats) -> Floats:
        """Each member's effects, shape (matrices, MEMBERS, EFFECTS)."""
        return (terms.transpose(1, 0, 2) @ self._members.transpose(1, 2, 0)).transpose(1, 2, 0)

    @cached_property
    def _members(self) -> Floats:
        """Draws of the weights, shape (MEMBERS, EFFECTS, TERMS)."""
        chances, posteriors = self._posteriors
        apart = [each.mean - self._mean.ravel() for each in posteriors]
        spreads = [
            each.covariance + np.outer(a, a) for each, a in zip(posteriors, apart, strict=True)
        ]
        root = np.linalg.cholesky(np.tensordot(chances, spreads, 1))
        members: Floats = self._mean + (_WEIGHT_DRAWS @ root.T).reshape(-1, EFFECTS, TERMS)
        return members

    def plant_shares(self, terms: Floats, effect: int) -> Floats:
        """The share of the prior's variance of that effect which the plant's changes have removed.

        `terms` has the shape (steps, TERMS). It is also the weight of the plant's own evidence.
        """
        chances, posteriors = self._posteriors
        own = slice(effect * TERMS, (effect + 1) * TERMS)
        before, after = (
            np.array([((terms @ each.covariance[own, own]) * terms).sum(axis=1) for each in both])
            for both in (_PRIORS, posteriors)
        )
        shares: Floats = chances @ ((before - after) / np.maximum(before, 1e-12))
        return shares
