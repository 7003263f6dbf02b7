"""The prior's network, as it applies to one furnace."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.chute import Chute
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.belief import EFFECTS, TERMS
from tuyere_models.tasks.charging.burden_profile import burden_profiles

# On simulated furnaces: the sd of each effect over steps, and the share that no weights explain.
_STEP_EFFECTS = np.array([0.75, 1.2, 13.0, 8.5, 7.0])
_UNEXPLAINED = np.array([0.25, 0.4, 0.25, 0.37, 0.3])


@dataclass(frozen=True)
class Prior:
    network: Graph  # from the usual burden profile and a matrix's own, to the matrix's terms
    usual: Floats  # the furnace's usual burden profile
    chute: Chute

    def terms(self, tables: Floats) -> Floats:
        """Shape (tables, EFFECTS, TERMS). They are 0 for the usual profile."""
        profiles = np.vstack([self.usual, burden_profiles(tables, self.chute)])
        terms = self.network(np.hstack([np.broadcast_to(self.usual, profiles.shape), profiles]))
        moved: Floats = terms[1:] - terms[0]
        return moved.reshape(-1, EFFECTS, TERMS)


def size_of(moves: Floats) -> Floats:
    """Of `moves` of the terms, shape (..., EFFECTS, TERMS). It is 1 for a usual step."""
    size: Floats = np.sqrt(((moves**2).sum(axis=-1) / _STEP_EFFECTS**2).mean(axis=-1))
    return size


def model_errors(moves: Floats) -> Floats:
    """Shape (..., EFFECTS): the sd of what the terms miss."""
    errors: Floats = _UNEXPLAINED * _STEP_EFFECTS * size_of(moves)[..., None]
    return errors
