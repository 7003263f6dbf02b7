"""From a window of departures to the two inputs of a network's graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.data.run_lengths import earlier
from tuyere_models.data.windows import fill_from_past
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health.departures import earlier_trends
from tuyere_models.tasks.health.normal import Scales
from tuyere_models.tasks.health.rule import DWELL, HANG, Burden

# A departure of this size is worth noticing, in each one's own unit.
_NOTICED = np.array([0.05, 0.1, 0.1, 0.1, 50.0, 1.0, 1.0, 0.5, 0.15, 0.3], np.float32)
# The channels are the departures but for silicon, these three, and then which ones are unknown.
_SPIKE, _FALL, _STALL, _UNKNOWN = range(row.SILICON, row.SILICON + 4)
_MAY_BE_UNKNOWN = [row.BLAST, row.DROP, row.TOP_HEAT, row.GAS_USE, row.STOCK, row.WALL_HEAT]
CHANNELS = _UNKNOWN + len(_MAY_BE_UNKNOWN)

# A grade is slow to ease, so the summary has recent peaks, and the trends as they stood before.
_PEAKED = [row.TIGHTNESS, row.TOP_HEAT, row.WALL_HEAT, _SPIKE, _FALL, _STALL]
_PEAK_MINUTES = (5, 15, 25, 60)
_TRENDED = [row.TIGHTNESS, row.BLAST, row.TOP_HEAT, row.GAS_USE, row.WALL_HEAT]
_SWING_SHARES = np.array([1, 0.5, 1, 0.5, 0.3], np.float32)  # of what is noticed in their levels
_BLOCKS_AGO = (0, 1, 3)
SUMMARIES = len(_PEAKED) * len(_PEAK_MINUTES) + 3 * len(_TRENDED) * len(_BLOCKS_AGO) + 17


class Inputs(NamedTuple):
    minutes: NDArray[np.float32]  # shape (rows, CHANNELS, 240)
    summary: NDArray[np.float32]  # shape (rows, SUMMARIES)


def graph_inputs(
    window: Floats, burden: Burden, levels: Floats, eased: Ints, furnace: Scales
) -> Inputs:
    """`levels` are the window's `block_levels`, and `eased` is the rule's at its last minute."""
    minutes = _minutes(window, burden, furnace)
    peaks = np.maximum.accumulate(minutes[:, _PEAKED, : -max(_PEAK_MINUTES) - 1 : -1], axis=-1)
    assays, _ = fill_from_past(levels[:, row.SILICON])
    two_hours = levels[:, row.TIGHTNESS, levels.shape[-1] // 2 :] / furnace.tight_limit
    parts = [
        *(peaks[..., span - 1] for span in _PEAK_MINUTES),
        _trended(levels, furnace),
        np.minimum(np.maximum(DWELL - 0.5 - eased.T, -4), 4),
        np.minimum(eased.T, 5 * DWELL) / DWELL - 3,
        4 * np.fmin.reduce(two_hours, axis=-1, keepdims=True),
        4 * (two_hours >= 0.8).sum(axis=-1, keepdims=True) / two_hours.shape[-1],
        assays[:, -1:-12:-5] / _NOTICED[row.SILICON],
        np.zeros((len(window), 4)),
    ]
    summary = np.concatenate(parts, axis=1, dtype=np.float32)
    swings = furnace.pressure_swing / 0.01 - 2, furnace.top_swing / 8 - 2
    summary[:, -4:] = np.concatenate([furnace.tight_limit / 0.03 - 5, *swings, furnace.drifts], 1)
    summary[summary != summary] = 0
    return Inputs(minutes, summary)


def _minutes(window: Floats, burden: Burden, furnace: Scales) -> NDArray[np.float32]:
    minutes = np.empty((len(window), CHANNELS, window.shape[-1]), np.float32)
    minutes[:, : row.SILICON] = window[:, : row.SILICON]
    minutes[:, : row.SILICON] /= _NOTICED[: row.SILICON, None]
    minutes[:, row.TIGHTNESS] = window[:, row.TIGHTNESS] * (3 / furnace.tight_limit)
    top = window[:, row.TOP_PRESSURE]
    minutes[:, _SPIKE] = (top - earlier(top, 1)) * (furnace.top_pressure / 4)  # as a slip sends up
    minutes[:, _FALL] = np.maximum(burden.fall, -furnace.descent) / 0.3
    minutes[:, _STALL] = burden.stall * (5 / HANG)
    unknown = np.isnan(minutes[:, :_UNKNOWN])
    np.copyto(minutes[:, :_UNKNOWN], 0, where=unknown)
    minutes[:, _UNKNOWN:] = unknown[:, _MAY_BE_UNKNOWN]
    return minutes


def _trended(levels: Floats, furnace: Scales) -> Floats:
    """By the blocks ago, then the hour, the mean and the swing, and then the departure."""
    level_unit = _NOTICED[_TRENDED] * np.ones_like(furnace.tight_limit)
    swing_unit = level_unit * _SWING_SHARES
    level_unit[:, :1] = furnace.tight_limit / 4
    swing_unit[:, :1], swing_unit[:, 2:3] = furnace.pressure_swing, furnace.top_swing
    hour, mean, swing = earlier_trends(levels[:, _TRENDED], _BLOCKS_AGO)
    level_unit, swing_unit = level_unit[..., None], swing_unit[..., None]
    scaled = np.array([hour / level_unit, mean / level_unit, 3 * (swing / swing_unit - 1)])
    return scaled.transpose(1, 3, 0, 2).reshape(len(levels), -1)
