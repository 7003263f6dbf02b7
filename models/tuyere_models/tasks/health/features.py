"""From a window of departures to the two inputs of a network's graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere_models.arrays import Floats, Ints
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health.departures import trends
from tuyere_models.tasks.health.normal import Temperament
from tuyere_models.tasks.health.rule import DWELL, HANG, sinking, stalled
from tuyere_models.tasks.health.spells import earlier
from tuyere_models.windows import fill_from_past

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
_BLOCKS_AGO = (0, 1, 3)
SUMMARIES = len(_PEAKED) * len(_PEAK_MINUTES) + 3 * len(_TRENDED) * len(_BLOCKS_AGO) + 17


class Inputs(NamedTuple):
    minutes: NDArray[np.float32]  # shape (rows, CHANNELS, 240)
    summary: NDArray[np.float32]  # shape (rows, SUMMARIES)


def graph_inputs(window: Floats, levels: Floats, eased: Ints, furnace: Temperament) -> Inputs:
    """`levels` are the window's `block_levels`, and `eased` is the rule's at its last minute."""
    limit, _, pressure_swing, top_swing, descent, top_pressure, drifts = furnace
    minutes = np.empty((len(window), CHANNELS, window.shape[-1]), np.float32)
    minutes[:, : row.SILICON] = window[:, : row.SILICON] / _NOTICED[: row.SILICON, None]
    minutes[:, row.TIGHTNESS] = 3 * window[:, row.TIGHTNESS] / limit
    top = window[:, row.TOP_PRESSURE]
    minutes[:, _SPIKE] = (top - earlier(top, 1)) * (top_pressure / 4)  # as a slip sends up
    minutes[:, _FALL] = np.maximum(sinking(window) - descent, -descent) / 0.3
    minutes[:, _STALL] = stalled(window, furnace) * (5 / HANG)
    minutes[:, _UNKNOWN:] = np.isnan(window[:, _MAY_BE_UNKNOWN])
    np.copyto(minutes, 0, where=np.isnan(minutes))

    lately = minutes[:, _PEAKED, -max(_PEAK_MINUTES) :]
    parts = [lately[..., -span:].max(axis=-1) for span in _PEAK_MINUTES]
    level_unit = np.tile(_NOTICED[_TRENDED], (len(limit), 1))
    swing_unit = level_unit * np.array([1, 0.5, 1, 0.5, 0.3], np.float32)
    level_unit[:, :1], swing_unit[:, :1], swing_unit[:, 2:3] = limit / 4, pressure_swing, top_swing
    for ago in _BLOCKS_AGO:
        hour, mean, swing = trends(levels[:, _TRENDED, : levels.shape[-1] - ago])
        parts += [hour / level_unit, mean / level_unit, 3 * (swing / swing_unit - 1)]
    two_hours = levels[:, row.TIGHTNESS, levels.shape[-1] // 2 :] / limit
    assays, _ = fill_from_past(levels[:, row.SILICON])
    singles = [
        *np.clip(DWELL - 0.5 - eased, -4, 4),
        *np.minimum(eased, 5 * DWELL) / DWELL - 3,
        4 * np.fmin.reduce(two_hours, axis=-1),
        4 * (two_hours >= 0.8).mean(axis=-1),
        *(assays[:, block] / _NOTICED[row.SILICON] for block in (-1, -6, -11)),
    ]
    nature = np.hstack([limit / 0.03 - 5, pressure_swing / 0.01 - 2, top_swing / 8 - 2, drifts])
    parts += [np.nan_to_num(singles).T, np.broadcast_to(nature, (len(window), 4))]
    return Inputs(minutes, np.hstack(parts, dtype=np.float32))
