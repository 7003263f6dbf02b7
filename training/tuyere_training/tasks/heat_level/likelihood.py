"""Fitting the drift, and the factors on the balance's gains, by maximum likelihood.

A plain regression of heat on coal finds the operators' answer to the heat. This fit asks only what
each reading adds to those before it, which the operators could not have answered yet.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from tuyere_models.core.arrays import Floats, Ints, Mask, known_mean
from tuyere_models.tasks.heat_level.balance import CAUSES, MEASUREMENTS, PER_KG, Gain
from tuyere_models.tasks.heat_level.course import acted
from tuyere_models.tasks.heat_level.drift import PAST, Drift, correlations, covariance
from tuyere_models.tasks.heat_level.window import HeatWindow, Hours

_PRIOR = 0.5  # the standard deviation of a factor, before any records
_CLEAR = 3.0  # standard errors by which the records must differ from the balance to move it
# Coke that is not recorded puts factors this far out on simulated furnaces whose gains are right.
_MIN_DEPARTURE = 0.6
_MIN_NOISE = 0.25  # kg², so that exact repeats cannot make the fit singular
_ITERATIONS = 30


@dataclass(frozen=True)
class Block:
    """The hours with readings in one window. Heat is in kg of coke per tonne."""

    seen: Ints  # their places among all hours of all measurements
    counts: Floats
    heat: Floats
    caused: Floats  # (seen, causes): each cause's part by the balance

    @classmethod
    def of(cls, window: HeatWindow, hours: Hours, gains: dict[str, Gain]) -> "Block":
        rows = [MEASUREMENTS.index(name) for name in window.measurements]
        which, hour = np.nonzero(hours.counts)
        heat = (hours.measured - known_mean(hours.measured)[:, None]) / PER_KG[rows, None]
        felt, caused = acted(hours, gains), np.zeros((len(hour), len(gains)))
        for column, (name, gain) in enumerate(gains.items()):
            if name in felt:
                caused[:, column] = (gain.full / PER_KG)[rows][which] * felt[name][hour]
        return cls(which * PAST + hour, hours.counts[which, hour], heat[which, hour], caused)


def fit_drift(
    blocks: Sequence[Block], gains: dict[str, Gain], measurements: int, moves_gains: bool
) -> tuple[Drift, dict[str, float]]:
    """The drift, and the factors that differ from 1. A gain that the plant states stays."""
    likelihood, factors = _Likelihood(blocks, measurements), np.ones(len(gains))
    free = np.array([moves_gains and gain.basis != "plant" for gain in gains.values()], bool)
    bounds = np.array([CAUSES[name].bounds for name in gains]).reshape(-1, 2)
    parameters = likelihood.maximised(likelihood.start, factors)
    if free.any():
        factors = _factors(*likelihood.normal_equations(parameters), free, bounds)
        cautious = np.where([CAUSES[name].is_set for name in gains], factors.clip(min=1), factors)
        parameters = likelihood.maximised(parameters, cautious)
    _, parts, noise = likelihood.unpacked(parameters)
    moved = {n: round(f, 3) for n, f in zip(gains, factors.tolist(), strict=True) if f != 1}
    return Drift(parts=parts.tolist(), noise=noise.tolist()), moved


def _factors(gram: Floats, moments: Floats, free: Mask, bounds: Floats) -> Floats:
    """By generalised least squares, of the departures from 1 that the records show clearly."""

    def solved() -> tuple[Floats, Floats]:
        inverse = np.linalg.inv(gram[free][:, free] + np.eye(free.sum()) / _PRIOR**2)
        return inverse @ moments[free], np.sqrt(inverse.diagonal())

    free, factors = free.copy(), np.ones(len(free))
    departures, errors = solved()
    free[free] = np.abs(departures) > np.maximum(_CLEAR * errors, _MIN_DEPARTURE)
    factors[free] += solved()[0]
    return factors.clip(*bounds.T)


class _Likelihood:
    """The parameters are each part's Cholesky factor, and then the roots of the noise."""

    def __init__(self, blocks: Sequence[Block], measurements: int) -> None:
        self.blocks, self.size, self.correlated = blocks, measurements, correlations(PAST)
        self.readings = sum(len(block.seen) for block in blocks)
        spread = np.concatenate([block.heat for block in blocks]).std() / 2 + 0.1
        shared = spread * np.linalg.cholesky((np.eye(measurements) + 1) / 2)
        roots = np.tile(shared.ravel(), len(self.correlated))
        self.start = np.append(roots, np.full(measurements, spread))

    def unpacked(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        roots = np.tril(parameters[: -self.size].reshape(-1, self.size, self.size))
        return roots, roots @ roots.swapaxes(1, 2), parameters[-self.size :] ** 2 + _MIN_NOISE

    def maximised(self, start: Floats, factors: Floats) -> Floats:
        options = {"maxiter": _ITERATIONS, "ftol": 1e-5}
        found = minimize(self._loss, start, (factors,), "L-BFGS-B", True, options=options)
        return np.asarray(found.x)

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        gram, moments = [], []
        for block, factor in zip(self.blocks, self._factorised(parameters), strict=True):
            weighted = cho_solve(factor, block.caused).T
            gram.append(weighted @ block.caused)
            moments.append(weighted @ (block.heat - block.caused.sum(axis=1)))
        return np.sum(gram, axis=0), np.sum(moments, axis=0)

    def _factorised(self, parameters: Floats) -> list[tuple[Floats, bool]]:
        _, parts, noise = self.unpacked(parameters)
        whole = covariance(parts, self.correlated)
        return [
            cho_factor(whole[b.seen][:, b.seen] + np.diag(noise[b.seen // PAST] / b.counts))
            for b in self.blocks
        ]

    def _loss(self, parameters: Floats, factors: Floats) -> tuple[float, Floats]:
        """Twice the negative log likelihood of a reading, and its gradient."""
        loss, slopes, by_noise = 0.0, np.zeros((self.size * PAST,) * 2), np.zeros(self.size)
        for block, factor in zip(self.blocks, self._factorised(parameters), strict=True):
            inverse = cho_solve(factor, np.eye(len(block.seen)), check_finite=False)
            weights = inverse @ (unexplained := block.heat - block.caused @ factors)
            loss += unexplained @ weights + 2 * np.log(factor[0].diagonal()).sum()
            slope = inverse - np.outer(weights, weights)
            slopes[np.ix_(block.seen, block.seen)] += slope
            by_noise += np.bincount(block.seen // PAST, slope.diagonal() / block.counts, self.size)
        paired = slopes.reshape(self.size, PAST, self.size, PAST)
        by_part = np.einsum("aibj,pij->pab", paired, self.correlated)
        by_root = np.tril(2 * by_part @ self.unpacked(parameters)[0])
        gradient = np.append(by_root, 2 * by_noise * parameters[-self.size :])
        return loss / self.readings, gradient / self.readings
