"""The ensemble that predicts a matrix's levels once the burden has descended."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, PositiveFloat

from tuyere_models.core.arrays import Floats
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.levels import LEVELS
from tuyere_models.tasks.charging.recipe_1.placement import placement
from tuyere_models.tasks.charging.response import Lag, Timing


class ResponseSettings(BaseModel, frozen=True):
    """An advice's id is made from these, in this order."""

    reach: tuple[float, float]  # the least and the greatest angle in use
    lags: tuple[Lag, Lag, Lag, Lag]
    lasting: tuple[float, float, float, float]
    radius: PositiveFloat  # the usual distance of a training matrix's placement from their mean

    @property
    def timing(self) -> Timing:
        return Timing(lags=self.lags, lasting=self.lasting)


class Response:
    def __init__(self, settings: ResponseSettings, graphs: Mapping[str, Graph]) -> None:
        self.settings = settings
        self._levels, self._nearest = graphs["response"], graphs["nearest"]

    def placed(self, tables: Floats) -> Floats:
        return placement(tables, self.settings.reach)

    def settled(self, placed: Floats) -> Floats:
        """Shape (matrices, members, LEVELS)."""
        return self._levels(placed).reshape(len(placed), -1, len(LEVELS))

    def novelty(self, placed: Floats) -> Floats:
        """The distance to the nearest training matrix, in units of `radius`."""
        squared = self._nearest(placed)[:, 0]
        novelty: Floats = np.sqrt(squared.clip(min=0)) / self.settings.radius
        return novelty
