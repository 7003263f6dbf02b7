"""The costs that advice sets against gas use, in points of η_CO.

Gas use alone would be best with a choked centre, so each side effect has a price. The prices are
judgements, tuned on other simulated furnaces than those in the evaluation.
"""

import numpy as np
from pydantic import BaseModel, PositiveFloat

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.charging.levels import GAS_USE, TOP, WALL

COSTS = ("pressure_drop", "wall", "cold_top", "centre")
COLD_TOP = 120.0  # °C; below it water condenses in the gas cleaning
_COLD_PRICE = 10.0  # for a top that is cold all the time, beyond its usual share of hours
MOVE_PRICE = 0.1
# Upsets grow more frequent with *strain*, in % of pressure drop. Wall heat adds to it, and so does
# gas use, since the coke that it saves also kept the burden open.
_STRAINS = np.array([0.25, 1.0, 0.0, 0.04])  # for a unit of each level; of wall heat, only a rise
_STRAIN_PRICE, _EXCESS_PRICE = 0.15, 0.6  # for each %, and again for each % above the usual
_FREE_WALL, _COSTLY_WALL = (-10.0, 6.0), 7.0  # % of wall heat that is free, and that then costs 1
_OPEN_CENTRE, _COSTLY_CENTRE = 0.85, 0.08  # the centre flow that is free, and the fall that costs 1


class TopHeat(BaseModel, frozen=True):
    """A furnace's top temperature, from its own history."""

    usual_top: float  # °C
    top_scatter: PositiveFloat  # K, the sd of an hour's mean about what its matrix gives

    def cold_cost(self, top: Floats) -> Floats:
        """For the added share of hours with a cold top, at a level of `top`."""
        cost: Floats = _COLD_PRICE * (self._cold_share(top) - self._cold_share(0)).clip(min=0)
        return cost

    def _cold_share(self, top: Floats | float) -> Floats:
        above = (self.usual_top + top - COLD_TOP) / self.top_scatter
        return np.asarray((1 - np.tanh(0.85 * above)) / 2)


def costs(levels: Floats, centre_flow: Floats, top: TopHeat) -> Floats:
    """Shape (..., COSTS). The centre flow is 1 where it is sound, and under 0.7 it is choked."""
    wall = levels[..., WALL]
    strain = levels @ _STRAINS - _STRAINS[WALL] * np.minimum(wall, 0)
    each = (
        _STRAIN_PRICE * strain + _EXCESS_PRICE * np.maximum(strain, 0),
        ((wall - np.clip(wall, *_FREE_WALL)) / _COSTLY_WALL) ** 2,
        top.cold_cost(levels[..., TOP]),
        (np.maximum(_OPEN_CENTRE - centre_flow, 0) / _COSTLY_CENTRE) ** 2,
    )
    return np.stack(each, axis=-1)


def worth(levels: Floats, centre_flow: Floats, top: TopHeat) -> Floats:
    """What the advice raises: gas use less its costs."""
    value: Floats = levels[..., GAS_USE] - costs(levels, centre_flow, top).sum(axis=-1)
    return value
