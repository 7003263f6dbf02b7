"""Choosing among candidates by their errors on rows that they were not fitted on."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.chance import Gain
from tuyere_training.pipeline.fitted import Candidate

Key = TypeVar("Key")


def _gains_beyond_chance(errors: Floats, than: Floats) -> bool:
    gain = Gain.of(errors, than, np.zeros_like(than))
    return gain.mean > gain.margin


def first_unless_beaten(
    errors: Mapping[Key, Floats], beats: Callable[[Floats, Floats], bool] = _gains_beyond_chance
) -> Key:
    """The best of the candidates that clearly beat the first, or else the first.

    Among many candidates, one is always ahead by chance. The errors are paired and in time order.
    """
    first = next(iter(errors))
    winners = [key for key, each in errors.items() if beats(each, errors[first])]
    return min(winners, key=lambda key: np.nanmean(np.abs(errors[key])), default=first)


def listed(errors: Mapping[str, float], chosen: str) -> list[Candidate]:
    """The report's list, from each candidate's name and mean error."""
    return [Candidate(name, error, name == chosen) for name, error in errors.items()]


def served_method(methods: Collection[str], naive: str) -> str:
    """The manifest's name for a model that is made of these methods."""
    return "blend" if len(methods) > 1 else next(iter(methods), naive)
