"""The objective that advice raises: gas use less its costs, in points of η_CO.

Gas use alone would be best with a choked centre, so each side effect has a price. The prices are
judgements, tuned on other simulated furnaces than those in the evaluation.
"""

import numpy as np
from pydantic import BaseModel, PositiveFloat

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, TOP, WALL

COLD_TOP = 120.0  # °C; below it water condenses in the gas cleaning
# For 1 % of pressure drop. At this price the advice leaves it about where it was.
_DROP_PRICE = 0.5
_DROP_STEEPENS = 5.0  # % over which that price grows e-fold
_FREE_WALL, _COSTLY_WALL = 11.0, 10.0  # % of wall heat that is free, and that then costs one point
_COLD_PRICE = 10.0  # for a top that is cold all the time, beyond its usual share of hours
_CENTRE_PRICE = 2.0  # for the square of a degree
_NOVELTY_PRICE = 0.5  # for the square of a radius
MOVE_PRICE = 0.02

COSTS = ("pressure_drop", "wall", "cold_top", "centre", "novelty")


class Margins(BaseModel, frozen=True):
    """A furnace's limits, taken from its own history."""

    usual_top: float  # °C
    top_scatter: PositiveFloat  # K, the sd of an hour's mean about what its matrix gives
    heaviest_centre: float  # the centre load that its operators seldom went beyond

    def cold_share(self, top: Floats | float) -> Floats:
        """The share of hours with a cold top, at a level of `top`."""
        above = (self.usual_top + top - COLD_TOP) / self.top_scatter
        return np.asarray((1 - np.tanh(0.85 * above)) / 2)

    def costs(self, levels: Floats, centre_load: Floats, novelty: Floats) -> Floats:
        """Shape (..., COSTS), from `levels` of shape (..., LEVELS)."""
        drop = levels[..., DROP].clip(max=50) / _DROP_STEEPENS
        each = (
            _DROP_PRICE * _DROP_STEEPENS * np.expm1(drop),
            ((np.abs(levels[..., WALL]) - _FREE_WALL).clip(min=0) / _COSTLY_WALL) ** 2,
            _COLD_PRICE * (self.cold_share(levels[..., TOP]) - self.cold_share(0)).clip(min=0),
            _CENTRE_PRICE * (centre_load - self.heaviest_centre).clip(min=0) ** 2,
            _NOVELTY_PRICE * novelty**2,
        )
        return np.stack(np.broadcast_arrays(*each), axis=-1)


def objective(levels: Floats, costs: Floats) -> Floats:
    value: Floats = levels[..., GAS_USE] - costs.sum(axis=-1)
    return value
