"""Choosing among the candidates, for each signal and knot, on the validation rows."""

from itertools import combinations, product

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.chance import is_clear_gain

# Neighbouring rows share their errors, so a gain is judged over this many stretches of time.
STRETCHES = 12
DEAD_BANDS = (0.0, 0.4)  # in units of a signal's scale; a smaller move is forecast as none
RELIABLY = 1.4  # standard errors: a one-sided 90 % bound


def is_reliably_less(errors: Floats, than: Floats) -> bool:
    """Both have shape (rows,), in time order, with NaN in the same rows."""
    gains = (than - errors)[~np.isnan(errors)]
    if len(gains) < 2 * STRETCHES:
        return False
    means = np.array([each.mean() for each in np.array_split(gains, STRETCHES)])
    return is_clear_gain(means, RELIABLY)


def choose_blend(
    expected: dict[str, Floats], moves: Floats, effect: Floats
) -> tuple[dict[str, Floats], Floats]:
    """Each candidate's weights, and the dead band, all of shape (knots, signals).

    The arguments have shape (rows, knots, signals). The mean of all candidates is kept unless
    another choice is reliably better. Persistence is kept unless the winner is reliably better.
    """
    names = list(expected)
    groups = [group for size in range(len(names), 0, -1) for group in combinations(names, size)]
    choices, errors = list(product(groups, DEAD_BANDS)), []
    for group, band in choices:
        mean = np.mean([expected[name] for name in group], axis=0)
        errors.append(np.abs(np.where(np.abs(mean) < band, 0, mean) + effect - moves))
    weights = {name: np.zeros(moves.shape[1:]) for name in names}
    dead_band = np.zeros(moves.shape[1:])
    for knot, signal in np.ndindex(*moves.shape[1:]):
        own = [each[:, knot, signal] for each in errors]
        best = int(np.argmin([np.nansum(each) for each in own]))
        best = best if is_reliably_less(own[best], own[0]) else 0
        if is_reliably_less(own[best], np.abs(moves[:, knot, signal])):
            group, dead_band[knot, signal] = choices[best]
            for name in group:
                weights[name][knot, signal] = 1 / len(group)
    return {name: each for name, each in weights.items() if each.any()}, dead_band
