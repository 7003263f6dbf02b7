"""Random numbers that depend on the seed and the minute alone.

No generator is kept from step to step. Two copies of a furnace therefore meet the same
disturbances however they are run, and cutting a run into pieces changes nothing.
"""

import math
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_BLOCK = 120  # minutes drawn in one call, to spread numpy's overhead


class Draws(NamedTuple):
    """The random numbers of one minute."""

    # Uniform on 0-1. The event happens if its draw is below its probability in that minute.
    build_up: float
    wall_overheat: float
    water_leak: float
    slip: float
    charging_delay: float
    stop: float
    slowdown: float
    set_points: float
    sensor_fault: float
    # Standard normal.
    resistance: float
    flutter: float
    descent: float
    top_temperature: float
    top_pressure: float
    eta_co: float
    channel: float
    uptakes: list[float]  # 4
    sensors: list[float]  # one for each measured column


def generator(seed: int, purpose: str, minute: int = 0) -> np.random.Generator:
    """For one purpose at one minute. `purpose` is part of the seed, so it must not be reworded."""
    return np.random.default_rng((seed, zlib.crc32(purpose.encode()), minute))


def draws(seed: int, minute: int) -> Draws:
    return _block(seed, minute // _BLOCK)[minute % _BLOCK]


@lru_cache(maxsize=128)
def _block(seed: int, index: int) -> list[Draws]:
    rng = generator(seed, "minutes", index)
    singles = np.hstack([rng.random((_BLOCK, 9)), rng.standard_normal((_BLOCK, 7))]).tolist()
    uptakes = rng.standard_normal((_BLOCK, 4)).tolist()
    sensors = rng.standard_normal((_BLOCK, 15)).tolist()
    return [Draws._make((*a, b, c)) for a, b, c in zip(singles, uptakes, sensors, strict=True)]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * math.exp(rng.random() * math.log(high / low))


class Drift:
    """A quantity that wanders about zero with a given spread (an Ornstein-Uhlenbeck process)."""

    def __init__(self, sd: float, memory: float, start: float = 0.0) -> None:
        """`memory` is in steps, and `start` in standard deviations."""
        self._keep = math.exp(-1 / memory)
        self._kick = sd * math.sqrt(1 - self._keep**2)
        self.value = sd * start

    def step(self, draw: float) -> float:
        self.value = self._keep * self.value + self._kick * draw
        return self.value
