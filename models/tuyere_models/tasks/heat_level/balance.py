"""The heat balance: by how much, and how soon, each measured cause warms or cools the hearth.

Operators add coal when the hearth cools, so a regression on records finds the wrong sign. These
are textbook figures in kg of coke per tonne of iron, scaled to the furnace.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.plant.heat import StatedGain

SI, IRON = MEASUREMENTS = "si", "hot_metal_temperature"
COAL, BLAST, OXYGEN, HOT_BLAST = (
    "coal_rate",
    "blast_volume",
    "oxygen_enrichment",
    "blast_temperature",
)
GAS_USE, WALL = "eta_co", "cooling_water_rise"
FLAME = "flame_temperature"  # a plant's own signal, if it has one

PER_KG = np.array([0.015, 1.5])  # % Si and K, for a kg of coke per tonne
_REPLACEMENT = 0.85  # kg of coke that a kg of coal replaces
_IRON_PER_OXYGEN = 0.041  # share of more iron, for a point of enrichment
_WALL_LOSS = 40.0  # kg per tonne that the staves take in normal running
# Of a typical furnace, for what a plant does not measure: m³ and kg a tonne, °C, points, g/m³.
_BLAST, _COAL, _HOT_BLAST, _OXYGEN, _MOISTURE = 1000.0, 150.0, 1150.0, 3.0, 12.0
_MAX_FACTOR = 3.0  # by which a furnace's blast or coal a tonne may differ from those


class Cause(NamedTuple):
    dead_time: int
    lag: int
    bounds: tuple[float, float]  # of the factor by which records may move its gain
    # It is expected to stay at its mean over these last hours, or with 0 where it stands now.
    steady_hours: int = 0
    is_set: bool = True  # by the operators


CAUSES = {
    COAL: Cause(3 * HOUR, 4 * HOUR, (0.5, 2.0)),
    HOT_BLAST: Cause(45 * MINUTE, 4 * HOUR, (0.5, 2.0), 3),  # it swings with each stove
    # These two make more iron from the same coal, and so act as less coal does.
    OXYGEN: Cause(3 * HOUR, 4 * HOUR, (0.25, 2.0)),
    BLAST: Cause(3 * HOUR, 4 * HOUR, (0.25, 2.0)),
    # An analyser that drifts, or a single cooling circuit, may show nothing of the heat.
    GAS_USE: Cause(HOUR, 4 * HOUR, (0.0, 1.75), 4, is_set=False),
    WALL: Cause(HOUR, 4 * HOUR, (0.0, 1.5), 6, is_set=False),
}


class Gain(NamedTuple):
    full: Floats  # shape (MEASUREMENTS,): where one unit more of the cause leads in the end
    dead_time: int
    lag: int
    basis: Literal["heat_balance", "plant", "data"]
    # Changes of coke are not recorded, and hide part of what the operators' other changes do. So
    # advice never counts on a smaller gain than the balance's: that would make it over-correct.
    cautious: Floats

    def reached(self, hours: Floats) -> Floats:
        """The share of a step's full effect that shows so many hours after it."""
        return _reached(hours, self.dead_time, self.lag)

    def response(self, hourly: Floats) -> Floats:
        """The part of a cause that has acted, hour by hour. Before the first hour it stood at 0."""
        return np.convolve(hourly, _pulse(self.dead_time, self.lag, len(hourly)))[: len(hourly)]


def _reached(hours: Floats, dead_time: int, lag: int) -> Floats:
    return -np.expm1(np.minimum(dead_time - hours * HOUR, 0) / lag)


@lru_cache(64)
def _pulse(dead_time: int, lag: int, hours: int) -> Floats:
    return np.diff(_reached(np.arange(-0.5, hours, dtype=float), dead_time, lag))


def suits(production: float, usual: Mapping[str, float]) -> bool:
    """Whether any furnace could make those tonnes a day with the `usual` blast and coal."""
    iron = production / 24
    blast, coal = 60 * usual.get(BLAST, 0) / iron, 1000 * usual.get(COAL, 0) / iron
    return coal < _COAL * _MAX_FACTOR and (
        not blast or 1 / _MAX_FACTOR < blast / _BLAST < _MAX_FACTOR
    )


def iron_rate(production: float | None, usual: Mapping[str, float]) -> float:
    """t/h. Without a production that `suits`, it is estimated from the blast, or the coal."""
    if production and suits(production, usual):
        return production / 24
    if BLAST in usual:
        return 60 * usual[BLAST] / _BLAST
    return max(1000 * usual.get(COAL, 0) / _COAL, 1)


def gain_of(
    cause: str, iron: float, usual: Mapping[str, float], factor: float, stated: StatedGain | None
) -> Gain:
    """What the plant has `stated`, or else the balance's gain times the `factor` from its records.

    One stated gain sets the other measurement's too.
    """
    own, stated = CAUSES[cause], stated or StatedGain()
    timing = stated.dead_time or own.dead_time, stated.lag or own.lag
    given = np.array([stated.si, stated.hot_metal_temperature], float)
    if not np.isnan(given).all():
        scaled = PER_KG * np.nanmean(given / PER_KG)
        full = np.where(np.isnan(given), scaled, given)
        return Gain(full, *timing, "plant", full)
    full = PER_KG * _coke_equivalent(cause, iron, usual)
    cautious = full * (max(factor, 1) if own.is_set else factor)
    return Gain(full * factor, *timing, "heat_balance" if factor == 1 else "data", cautious)


def _coke_equivalent(cause: str, iron: float, usual: Mapping[str, float]) -> float:
    """kg of coke per tonne, for one unit more of the cause."""
    per_coal = _REPLACEMENT * 1000 / iron
    all_coal = per_coal * usual[COAL] if COAL in usual else _REPLACEMENT * _COAL
    if cause in (BLAST, WALL):
        return -(all_coal if cause == BLAST else _WALL_LOSS) / usual[cause]
    fixed = {HOT_BLAST: 0.09, GAS_USE: 4.0}
    return {COAL: per_coal, OXYGEN: -_IRON_PER_OXYGEN * all_coal, **fixed}[cause]


def flame_temperature(causes: Mapping[str, float], iron: float) -> float:
    """°C, by the usual linear formula for the raceway. It needs the coal rate."""
    oxygen = 10 * causes.get(OXYGEN, _OXYGEN) / 0.79  # litres added to a m³
    warmed = 1559 + 0.839 * causes.get(HOT_BLAST, _HOT_BLAST) + 4.97 * oxygen - 6.03 * _MOISTURE
    return warmed - flame_cooling(causes, iron) * causes[COAL]


def flame_cooling(causes: Mapping[str, float], iron: float) -> float:
    """K by which one t/h more coal cools the flame, at once."""
    return 3.0 * 1e6 / max(60 * causes.get(BLAST, 0) or _BLAST * iron, 1)
