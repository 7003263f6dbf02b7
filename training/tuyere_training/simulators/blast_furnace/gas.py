"""How the gas divides over the radius, and what follows for gas use, top heat and pressure."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tuyere_models.plant.matrix import Matrix

from .constants import Shaft
from .layers import AREA, COKE_VOLUME, DESCENT, ORE_VOLUME, RADIUS, Profile, layers

ATMOSPHERE = 101.3  # kPa

_ANGLES = (39.5, 38.5, 37.5, 36.5, 35.5, 34.5, 32.0, 29.5, 27.5, 24.5, 21.5)
REFERENCE_MATRIX = Matrix(
    ore_angles=_ANGLES,
    ore_rings=(2, 2, 3, 1, 1, 1, 1, 1, 1, 0, 0),
    coke_angles=_ANGLES,
    coke_rings=(2, 2, 3, 0, 0, 1, 1, 1, 1, 0, 1),
)

# Ergun's inertial term in 1/m, for ore (voidage 0.38, 11 mm) and coke (0.48, 36 mm).
_ORE_DRAG, _COKE_DRAG = 1797.0, 229.0
_CENTRE = AREA * (RADIUS < 0.25) / AREA[RADIUS < 0.25].sum()
_WALL = AREA * (RADIUS > 0.85) / AREA[RADIUS > 0.85].sum()
_PUSHED = np.exp(-((RADIUS / 0.3) ** 2))
_PUSHED /= AREA @ _PUSHED
_NEAR_WALL = np.exp((RADIUS - 1) / 0.15)
_NEAR_AXIS = np.exp(-((RADIUS / 0.2) ** 2))
# Gas crosses between annuli, so it feels the layers blurred over a tenth of the radius.
_CROSS_FLOW = AREA * np.exp(-0.5 * ((RADIUS[:, None] - RADIUS) / 0.1) ** 2)
_CROSS_FLOW /= _CROSS_FLOW.sum(axis=1, keepdims=True)


class Materials(NamedTuple):
    """The raw materials' departure from their usual quality. All are shares, and usually 0."""

    fines: float = 0.0
    reducibility: float = 0.0
    rolling: float = 0.0  # ore that rolls inward, as it does with more pellets
    segregation: float = 0.0
    extra_coke: float = 0.0


class GasPattern(NamedTuple):
    """The steady state of a matrix. Flows and resistances are 1 under the reference matrix."""

    eta_co: float  # %
    top_temperature: float  # °C
    centre_flow: float
    wall_flow: float
    shaft_resistance: float
    cohesive_resistance: float

    def resistance(self, cohesive: float = 1.0, lower: float = 1.0) -> float:
        """Shaft, cohesive zone and lower furnace in series, with factors on the last two."""
        return (
            0.25 * self.shaft_resistance + 0.45 * self.cohesive_resistance * cohesive + 0.30 * lower
        )


class _Split(NamedTuple):
    ore: Profile  # share of the burden's volume
    flow: Profile  # gas per unit of area, with a mean of 1
    drag: float  # 1/m, of all annuli in parallel


def gas_pattern(matrix: Matrix, shaft: Shaft, materials: Materials | None = None) -> GasPattern:
    materials = materials or Materials()
    reference, reactivity, heat_demand = _calibration(shaft)
    split = _split(layers(matrix, shaft.ore_throw), shaft, materials)
    centre = float(_CENTRE @ split.flow / (_CENTRE @ reference.flow))
    wall = float(_WALL @ split.flow / (_WALL @ reference.flow))
    coke = 1 + materials.extra_coke
    slits = coke * (ORE_VOLUME + COKE_VOLUME) / (ORE_VOLUME + coke * COKE_VOLUME)
    return GasPattern(
        eta_co=_eta_co(split, reactivity * (1 + materials.reducibility)),
        top_temperature=_top_temperature(split, heat_demand),
        centre_flow=centre,
        wall_flow=wall,
        shaft_resistance=split.drag / reference.drag,
        # Parallel annuli alone would make a closed centre lower the pressure drop, against all
        # plant experience. The two tuned exponents correct that.
        cohesive_resistance=(1 + materials.fines) * centre**-0.25 * wall**-0.75 / slits,
    )


def blast_pressure(top_pressure: float, drive: float, resistance: float, blast: float) -> float:
    """Gauge kPa at the tuyeres, for `resistance` and `blast` as shares of their normal values.

    Gas is compressible, so the bed fixes the difference of squared absolute pressures. `drive` is
    that difference in normal running.
    """
    squared = (top_pressure + ATMOSPHERE) ** 2 + drive * resistance * math.pow(blast, 1.7)
    return math.sqrt(squared) - ATMOSPHERE


def normal_drive(top_pressure: float, pressure_drop: float) -> float:
    """The `drive` of `blast_pressure` that gives this pressure drop."""
    return pressure_drop * (2 * (top_pressure + ATMOSPHERE) + pressure_drop)


def _split(thickness: tuple[Profile, Profile], shaft: Shaft, materials: Materials) -> _Split:
    ore, coke = thickness
    rolled = ore * (1 - materials.rolling * (RADIUS - 2 / 3))
    ore = _CROSS_FLOW @ rolled * (AREA @ ore) / (AREA @ rolled)
    coke = (1 - shaft.coke_push) * coke + shaft.coke_push * (AREA @ coke) * _PUSHED
    coke = _CROSS_FLOW @ coke * (1 + materials.extra_coke)
    share = np.minimum(0.9, ore / (ore + coke))
    size = 1 + shaft.segregation * (1 + materials.segregation) * (2 / 3 - RADIUS)
    openness = np.sqrt(size / (share * _ORE_DRAG + (1 - share) * _COKE_DRAG))
    # Only the coke slits pass gas through the cohesive zone, hence 1 - share.
    flow = openness * (1 - share) * (1 + shaft.wall_leak * _NEAR_WALL)
    flow *= 1 + shaft.chimney * _NEAR_AXIS
    return _Split(share, flow / (AREA @ flow), float(AREA @ openness) ** -2)


def _eta_co(split: _Split, reactivity: float) -> float:
    """Gas that meets little ore leaves unused; none gets past the equilibrium of 60 %."""
    ore = DESCENT * split.ore
    ore_per_gas = ore / (AREA @ ore) / split.flow
    return 60 * float(AREA @ (split.flow * (1 - np.exp(-reactivity * ore_per_gas))))


def _top_temperature(split: _Split, heat_demand: float) -> float:
    """Each annulus is a counter-current exchanger of 8 transfer units, fed with gas at 950 °C."""
    capacity = DESCENT * (1.62 * split.ore + 0.728 * (1 - split.ore))  # MJ/m³/K of ore and coke
    ratio = heat_demand * capacity / (AREA @ capacity) / split.flow
    ratio[abs(ratio - 1) < 1e-6] = 1 + 1e-6  # the formula is 0/0 for balanced streams
    decay = np.exp(-8 * (1 - ratio))
    leaving = np.maximum(70, 950 - 925 * ratio * (1 - decay) / (1 - ratio * decay))
    return float(AREA @ (split.flow * leaving))


@lru_cache(maxsize=1024)
def _calibration(shaft: Shaft) -> tuple[_Split, float, float]:
    """The reference split, and the two rates with which it gives the shaft's stated figures."""
    split = _split(layers(REFERENCE_MATRIX), shaft, Materials())
    reactivity = _root(lambda rate: _eta_co(split, rate) - shaft.eta_co)
    heat_demand = _root(lambda demand: shaft.top_temperature - _top_temperature(split, demand))
    return split, reactivity, heat_demand


def _root(rising: Callable[[float], float]) -> float:
    """Where the function crosses zero, by bisection."""
    low, high = 0.3, 4.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return middle
