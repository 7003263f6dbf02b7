"""How far the furnace is from its normal running, minute by minute and over hours."""

from typing import NamedTuple

import numpy as np

from tuyere_models.arrays import Floats, Mask
from tuyere_models.tasks.health import gate
from tuyere_models.tasks.health.normal import ATMOSPHERE, SIGNALS, Normal

WINDOW = 240  # minutes
# The rows of an array of departures, shape (rows, 10, minutes). Each is 0 in normal running.
(
    TIGHTNESS,  # share by which pressure drop would be up at the normal blast and top pressure
    BLAST,  # share
    DROP,  # share
    TOP_PRESSURE,  # share
    TOP_HEAT,  # K
    SPREAD,  # of the uptakes, in units of its usual peak
    GAS_USE,  # points of η_CO
    STOCK,  # m, deeper being more
    WALL_HEAT,  # share
    SILICON,  # share
) = range(10)
# How far an operating point moves over months without anything being wrong, in the same units.
# Gas use and silicon have no allowance: when they stay low, that is news.
DRIFT = np.array([0.10, 0.08, 0.12, 0.12, 60.0, 0.5, 0.0, 0.5, 0.25, 0.0])
# Below this share of normal blast, the meter's error and the snort valve swamp the resistance.
_LEAST_BLAST = 0.3
_BLOCK = 12  # minutes: longer than a stove change, and than the time between two charges
_HOUR = 60 // _BLOCK


def departures(values: Floats, normal: Normal) -> Floats:
    """From screened minute means of shape (rows, SIGNALS, minutes)."""
    level = np.array([normal.levels.get(name, np.nan) for name in SIGNALS])[:, None]
    above, share = values - level, values / level
    usual_drop, usual_top = normal.levels["pressure_drop"], normal.top_pressure

    # Without a meter the blast is taken as normal, which understates the resistance in a cut.
    blast = np.where(np.isnan(share[:, gate.METER]), 1.0, share[:, gate.METER])
    top = np.where(np.isnan(values[:, gate.TOP_PRESSURE]), usual_top, values[:, gate.TOP_PRESSURE])
    flow = np.where(blast > _LEAST_BLAST, blast, np.nan) ** gate.FLOW_EXPONENT
    at_normal_blast = np.maximum(gate.drive(values[:, gate.DROP], top), 0) / flow
    absolute = usual_top + ATMOSPHERE
    return np.stack(
        [
            (np.sqrt(absolute**2 + at_normal_blast) - absolute) / usual_drop - 1,
            share[:, gate.METER] - 1,
            share[:, gate.DROP] - 1,
            share[:, gate.TOP_PRESSURE] - 1,
            above[:, gate.TOP_TEMPERATURE],
            above[:, gate.SPREAD] / normal.spread_peak,
            above[:, gate.ETA_CO],
            above[:, gate.STOCK],
            share[:, gate.WATER] - 1,
            share[:, gate.SI] - 1,
        ],
        axis=1,
    )


def recentred(window: Floats) -> Floats:
    """Departures from the median of the window's older half, as far as DRIFT allows."""
    running = (window[:, DROP] > -0.5) & ~(window[:, BLAST] < -0.2)
    count = running.cumsum(axis=-1)
    older = running & (2 * count <= count[:, -1:] + 1)
    ordered = np.sort(np.where(older[:, None], window, np.nan), axis=-1)  # NaN goes last
    middle = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True) // 2
    median = np.take_along_axis(ordered, middle, axis=-1)
    allowed = DRIFT[:, None].astype(window.dtype)
    return np.asarray(window - np.clip(np.nan_to_num(median), -allowed, allowed))


class Trends(NamedTuple):
    """Of each departure over a window. Each array has shape (rows, 10), and is 0 if unknown."""

    hour: Floats  # the last hour's mean
    mean: Floats
    swing: Floats  # the sd, once stove changes and charges are smoothed out


def block_levels(window: Floats) -> Floats:
    """Shape (rows, 10, blocks), free of the dips of stove changes and the sawtooth of charges."""
    blocks = window.reshape(*window.shape[:2], -1, _BLOCK)
    known = blocks == blocks
    tightness = blocks[:, TIGHTNESS]
    known[:, TIGHTNESS] = tightness > np.fmax.reduce(tightness, axis=-1, keepdims=True) - 0.05
    return _mean(blocks, known, np.nan)


def trends(levels: Floats) -> Trends:
    known = levels == levels
    mean = _mean(levels, known, 0.0)
    swing = np.sqrt(_mean((levels - mean[..., None]) ** 2, known, 0.0))
    return Trends(_mean(levels[..., -_HOUR:], known[..., -_HOUR:], 0.0), mean, swing)


def _mean(values: Floats, known: Mask, unknown: float) -> Floats:
    # A product with ones sums a short axis several times faster than `sum` does.
    ones = np.ones(values.shape[-1], values.dtype)
    count = known.astype(values.dtype) @ ones
    return np.where(count > 0, np.where(known, values, 0) @ ones / np.maximum(count, 1), unknown)
