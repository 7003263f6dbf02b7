"""How the gas divides over the radius, and what follows for gas use, top heat and pressure."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.matrix import Matrix

from .constants import Shaft
from .layers import AREA, DESCENT, RADIUS, Layers, Profile, layers, layers_of_each

ATMOSPHERE = 101.3  # kPa

# Ergun's inertial term in 1/m, for ore (voidage 0.38, 11 mm) and coke (0.48, 36 mm).
_ORE_DRAG, _COKE_DRAG = 1797.0, 229.0
_CENTRE = AREA * (RADIUS < 0.25) / AREA[RADIUS < 0.25].sum()
_WALL = AREA * (RADIUS > 0.85) / AREA[RADIUS > 0.85].sum()
_PUSHED = np.exp(-((RADIUS / 0.3) ** 2))
_PUSHED /= AREA @ _PUSHED
_NEAR_WALL = np.exp((RADIUS - 1) / 0.15)
_NEAR_AXIS = np.exp(-((RADIUS / 0.2) ** 2))
# Gas crosses between annuli, so it feels the layers blurred over a tenth of the radius.
_CROSS_FLOW = AREA[:, None] * np.exp(-0.5 * ((RADIUS[:, None] - RADIUS) / 0.1) ** 2)
_CROSS_FLOW /= _CROSS_FLOW.sum(axis=0)


class Materials(NamedTuple):
    """The raw materials' departure from their usual quality. All are shares, and usually 0."""

    fines: float = 0.0
    reducibility: float = 0.0
    rolling: float = 0.0  # ore that rolls inward, as it does with more pellets
    segregation: float = 0.0
    extra_coke: float = 0.0


USUAL = Materials()


class GasPattern(NamedTuple):
    """The steady state of a matrix. Flows and resistances are 1 under the reference matrix.

    Each field is a float, or an array with a value for each of several matrices.
    """

    eta_co: Any  # %
    top_temperature: Any  # °C
    centre_flow: Any
    wall_flow: Any
    shaft_resistance: Any
    cohesive_resistance: Any

    def resistance(self, cohesive: float = 1.0, lower: float = 1.0) -> Any:
        """Shaft, cohesive zone and lower furnace in series, with factors on the last two."""
        return (
            0.25 * self.shaft_resistance + 0.45 * self.cohesive_resistance * cohesive + 0.30 * lower
        )


class _Split(NamedTuple):
    ore: Profile  # share of the burden's volume
    flow: Profile  # gas per unit of area, with a mean of 1
    drag: Floats  # 1/m, of all annuli in parallel


class _Calibration(NamedTuple):
    """The reference matrix, and the two rates with which it gives the shaft's stated figures."""

    layers: Layers
    split: _Split
    reactivity: float
    heat_demand: float


def gas_pattern(matrix: Matrix, shaft: Shaft, materials: Materials = USUAL) -> GasPattern:
    return GasPattern._make(_felt(layers(matrix, shaft), shaft, materials).tolist())


def gas_patterns(tables: Floats, shaft: Shaft, materials: Materials = USUAL) -> GasPattern:
    """Of many matrices at once."""
    return GasPattern._make(_felt(layers_of_each(tables, shaft), shaft, materials).T)


def reference_flows(shaft: Shaft) -> Floats:
    """The gas per unit of area at the centre and at the wall, as shares of the mean."""
    flow = _split(_reference_layers(shaft), shaft, USUAL).flow
    return np.array([flow @ _CENTRE, flow @ _WALL])


def _felt(thickness: Layers, shaft: Shaft, materials: Materials) -> Floats:
    """As `_settled`, with the difference from the reference matrix scaled by `shaft.effects`."""
    settled = _settled(thickness, shaft, materials)
    if shaft.effects == (1, 1):
        return settled
    reference = _settled(_calibration(shaft).layers, shaft, materials)
    scales = np.repeat(shaft.effects, [1, len(reference) - 1])
    felt: Floats = reference * (settled / reference) ** scales
    return felt


def _settled(thickness: Layers, shaft: Shaft, materials: Materials) -> Floats:
    """The fields of a GasPattern, on the last axis."""
    _, reference, reactivity, heat_demand = _calibration(shaft)
    split = _split(thickness, shaft, materials)
    centre, wall = (split.flow @ zone / (reference.flow @ zone) for zone in (_CENTRE, _WALL))
    (ore, coke), more = (each @ AREA for each in thickness), 1 + materials.extra_coke
    slits = more * (ore + coke) / (ore + more * coke)
    # Parallel annuli alone would make a closed centre lower the pressure drop, against all plant
    # experience. The two tuned exponents correct that.
    cohesive = centre**-shaft.centre_relief * wall**-shaft.wall_relief
    fields = (
        _eta_co(split, reactivity * (1 + materials.reducibility)),
        _top_temperature(split, heat_demand),
        centre,
        wall,
        split.drag / reference.drag,
        (1 + materials.fines) * cohesive / slits,
    )
    return np.array(fields).T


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


def _relative(profile: Profile) -> Profile:
    """To its mean over the throat."""
    relative: Profile = profile / (profile @ AREA)[..., None]
    return relative


def _split(thickness: Layers, shaft: Shaft, materials: Materials) -> _Split:
    ore, coke = thickness
    rolled = _relative(ore * (1 - materials.rolling * (RADIUS - 2 / 3)))
    ore = rolled @ _CROSS_FLOW * (ore @ AREA)[..., None]
    coke = (1 - shaft.coke_push) * coke + shaft.coke_push * (coke @ AREA)[..., None] * _PUSHED
    coke = coke @ _CROSS_FLOW * (1 + materials.extra_coke)
    share = np.minimum(0.9, ore / (ore + coke))
    size = 1 + shaft.segregation * (1 + materials.segregation) * (2 / 3 - RADIUS)
    openness = np.sqrt(size / (share * _ORE_DRAG + (1 - share) * _COKE_DRAG))
    # Only the coke slits pass gas through the cohesive zone, hence 1 - share.
    flow = openness * (1 - share) * (1 + shaft.wall_leak * _NEAR_WALL)
    flow *= 1 + shaft.chimney * _NEAR_AXIS
    return _Split(share, _relative(flow), (openness @ AREA) ** -2)


def _eta_co(split: _Split, reactivity: float) -> Floats:
    """Gas that meets little ore leaves unused; none gets past the equilibrium of 60 %."""
    ore_per_gas = _relative(DESCENT * split.ore) / split.flow
    used: Floats = 60 * (split.flow * (1 - np.exp(-reactivity * ore_per_gas))) @ AREA
    return used


def _top_temperature(split: _Split, heat_demand: float) -> Floats:
    """Each annulus is a counter-current exchanger of 8 transfer units, fed with gas at 950 °C."""
    capacity = DESCENT * (1.62 * split.ore + 0.728 * (1 - split.ore))  # MJ/m³/K of ore and coke
    ratio = np.minimum(heat_demand * _relative(capacity) / split.flow, 50)
    ratio[abs(ratio - 1) < 1e-6] = 1 + 1e-6  # the formula is 0/0 for balanced streams
    decay = np.exp(-8 * (1 - ratio))
    leaving = np.maximum(70, 950 - 925 * ratio * (1 - decay) / (1 - ratio * decay))
    mixed: Floats = (split.flow * leaving) @ AREA
    return mixed


def _reference_layers(shaft: Shaft) -> Layers:
    return layers(shaft.reference, replace(shaft, ore_throw=0.0))


@lru_cache(maxsize=1024)
def _calibration(shaft: Shaft) -> _Calibration:
    split = _split(thickness := _reference_layers(shaft), shaft, USUAL)
    reactivity = _root(lambda rate: _eta_co(split, rate) - shaft.eta_co)
    heat_demand = _root(lambda demand: shaft.top_temperature - _top_temperature(split, demand))
    return _Calibration(thickness, split, reactivity, heat_demand)


def _root(rising: Callable[[float], Floats]) -> float:
    """Where the function crosses zero, by bisection."""
    low, high = 0.3, 4.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return middle
