"""Learning the usual ranges and the covariance of the heats' inputs."""

from functools import partial

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.tasks.tap_temperature.inputs import HeatInput, InputSpace
from tuyere_models.tasks.tap_temperature.meters import MIN_WEIGHT
from tuyere_training.learners.linear import sparse_ridge
from tuyere_training.tasks.tap_temperature.candidates import detrended
from tuyere_training.tasks.tap_temperature.heats import Heats

RARE = 0.5  # % of the heats
OFTEN_MISSING = 0.02  # of the heats
SELDOM = 0.75  # an addition counts as seldom made if this share of the heats has none
OVERFLOW = 20  # times the span of the middle nine tenths, from the median
MINOR = 0.5  # an answer can do without an input that has a smaller share of the importance
# Among more inputs than this, some minor one is often out of its range, or has left it for good.
WIDE = 40
_SHRINKAGE = 0.02  # keeps the covariance invertible where one input is the sum of others


def learn_space(heats: Heats, weights: Floats, rows: slice) -> InputSpace:
    """From the heats of those rows. An input whose weight is 0 is not used."""
    values, shares = heats.values[rows], (weights / weights.sum()).tolist()
    failures = heats.impossible[rows].mean(axis=0).tolist()
    inputs = list(
        map(partial(_described, len(shares) > WIDE), heats.names, values.T, shares, failures)
    )
    scaled = np.nan_to_num(InputSpace(inputs=inputs, precision=[], farthest=0).standardised(values))
    covariance = scaled.T @ scaled / len(scaled) + _SHRINKAGE * np.eye(scaled.shape[1])
    precision = np.linalg.inv(covariance).tolist()
    space = InputSpace(inputs=inputs, precision=precision, farthest=0)
    table, slopes = space.table(values), np.zeros(len(inputs))
    linear = sparse_ridge(table, detrended(table, heats.temperature[rows] - heats.mean))
    slopes[space.used] = linear.direct[: scaled.shape[1], 0]
    return InputSpace(
        inputs=[
            each.model_copy(update={"slope": slope})
            for each, slope in zip(inputs, slopes.tolist(), strict=True)
        ],
        precision=precision,
        # With a margin, as new heats lie further out than those that the covariance came from.
        farthest=1.25 * float(np.percentile(space.distances(table), 100 - RARE)),
    )


def _described(
    is_wide: bool, name: str, column: Floats, weight: float, failures: float
) -> HeatInput:
    known = _without_overflows(column[~np.isnan(column)])
    least, low, usual, high, most = np.percentile(known, [0, RARE, 50, 100 - RARE, 100]).tolist()
    if low == high:
        low, high = least, most
    # Training says little of how large an addition can be that is seldom made.
    reach = (most - least) * (10 if np.mean(known == least) > SELDOM else 1)
    ordinary = low - (high - low) / 4, high + (high - low) / 4
    held = known.clip(*ordinary)
    return HeatInput(
        name=name,
        usual=usual,
        ordinary=ordinary,
        # The training range and as much again on each side, but no amount below zero.
        familiar=(max(least - reach, 0.0 if least >= 0 else -np.inf), most + reach),
        weight=weight,
        middle=float(held.mean()),
        width=float(held.std()),
        often_missing=np.count_nonzero(~np.isnan(column)) < (1 - OFTEN_MISSING) * len(column),
        often_fails=failures > RARE / 100 and weight < MINOR and name not in ArcFurnace.known,
        slope=0.0,
        dispensable=is_wide and weight < MIN_WEIGHT and name not in ArcFurnace.known,
    )


def _without_overflows(known: Floats) -> Floats:
    """Removes extreme values if they are so many that the percentiles would include them."""
    low, first, median, last, high = np.percentile(known, [RARE, 5, 50, 95, 100 - RARE])
    reach = OVERFLOW * (last - first)
    if np.mean(known == median) > SELDOM or max(median - low, high - median) <= reach:
        return known
    return np.asarray(known[np.abs(known - median) <= reach])
