"""The costs that recipe 1 sets against gas use, in points of η_CO."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.levels import DROP, TOP, WALL
from tuyere_models.tasks.charging.objective import TopHeat

_DROP_PRICE = 0.5  # for 1 % of pressure drop
_DROP_STEEPENS = 5.0  # % over which that price grows e-fold
_FREE_WALL, _COSTLY_WALL = 11.0, 10.0  # % of wall heat that is free, and that then costs one point
_CENTRE_PRICE = 2.0  # for the square of a degree
_NOVELTY_PRICE = 0.5  # for the square of a radius
MOVE_PRICE = 0.02

COSTS = ("pressure_drop", "wall", "cold_top", "centre", "novelty")


class Margins(TopHeat, frozen=True):
    """A furnace's limits, taken from its own history."""

    heaviest_centre: float  # the centre load that its operators seldom went beyond

    def costs(self, levels: Floats, centre_load: Floats, novelty: Floats) -> Floats:
        """Shape (..., COSTS), from `levels` of shape (..., LEVELS)."""
        drop = levels[..., DROP].clip(max=50) / _DROP_STEEPENS
        each = (
            _DROP_PRICE * _DROP_STEEPENS * np.expm1(drop),
            ((np.abs(levels[..., WALL]) - _FREE_WALL).clip(min=0) / _COSTLY_WALL) ** 2,
            self.cold_cost(levels[..., TOP]),
            _CENTRE_PRICE * (centre_load - self.heaviest_centre).clip(min=0) ** 2,
            _NOVELTY_PRICE * novelty**2,
        )
        return np.stack(np.broadcast_arrays(*each), axis=-1)
