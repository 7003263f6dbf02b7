"""The furnace top: the stock sinks, a charge follows, and each charge cools the top gas."""

import math

from .constants import DAY, OFF_BLAST, Constants
from .randomness import Draws, Drift, generator
from .upsets import Upsets

_DESCENT = 0.12  # m/min at the throat in normal running
_QUENCH = 0.5  # share of the surface's heat that a cold charge takes away
_HOTTEST_SURFACE = 650.0  # K above a freshly charged one
_SPRAYS_ON = 430.0  # °C of top gas
_SPRAY_COOLING = 0.5  # share of the gas's heat above 100 °C that they take
_HOTTEST_GAS = 1200.0  # °C; no gas leaves hotter than the cohesive zone that it came through
_DELAYS_A_DAY = 1.5  # of belts and hoppers, which the furnace does not cause


class Top:
    def __init__(self, seed: int, constants: Constants, temperature: float) -> None:
        self._seed, self._constants = seed, constants
        self._charge = _DESCENT * constants.charge_period  # m that one charge raises the stock
        self.stock_line = constants.stock_line - self._charge / 2  # m below zero
        self.pressure_dip = 0.0  # kPa
        self.uptakes = [temperature * gain for gain in constants.uptake_gains]  # °C
        self.wander = Drift(constants.top_temperature_wander, 70)  # K
        self._gas = temperature
        self._spray = 0.0  # 0-1
        self._since_charge = 0
        self._ready = 0  # the minute from which the next charge can be dumped
        self._unevenness = Drift(0.2, 8)
        self._sides = [Drift(constants.uptake_wander, 150) for _ in self.uptakes]
        # The mean of the sawtooth that heating and quenching settle into.
        rise = constants.surface_heating * constants.charge_period * (1 / _QUENCH - 0.5)
        self._usual_surface = self._surface = rise / (1 + rise / _HOTTEST_SURFACE)

    def descend(self, minute: int, draws: Draws, rate: float, upsets: Upsets) -> None:
        """Sink at `rate` times the normal speed, and charge when the stock line is reached."""
        constants = self._constants
        uneven = self._unevenness.step(draws.descent) * (1 + 2 * upsets.roughness)
        self.stock_line += _DESCENT * rate * max(0.0, 1 + uneven) + upsets.fall
        if draws.charging_delay < _DELAYS_A_DAY / DAY:
            self._ready = minute + int(generator(self._seed, "delay", minute).integers(5, 21))
        self._since_charge += 1
        if self.stock_line >= constants.stock_line and minute >= self._ready:
            self.stock_line -= self._charge
            self._surface *= 1 - _QUENCH
            self._since_charge = 0
            self._ready = minute + round(0.65 * constants.charge_period)
        # One hopper is pressurised for the coke and another for the ore.
        pressurising = self._since_charge in (0, int(constants.charge_period / 2))
        self.pressure_dip = constants.charging_dip * pressurising

    def heat(
        self, draws: Draws, steady: float, blast: float, variability: float, upsets: Upsets
    ) -> None:
        """Move the uptakes towards the `steady` top temperature plus the minute's departures."""
        headroom = 1 - self._surface / _HOTTEST_SURFACE
        self._surface += self._constants.surface_heating * blast * headroom
        self._surface *= 1 - 0.03 * max(0.0, 1 - blast / 0.5)  # without gas the surface cools
        gas = steady + self._surface - self._usual_surface + upsets.top_heat * math.sqrt(blast)
        gas += self.wander.step(draws.top_temperature * variability)
        gas = max(gas, 95 + 0.2 * (gas - 95))  # evaporating water holds a cold top up
        self._spray += ((self._gas > _SPRAYS_ON) - self._spray) / 7
        gas -= self._spray * _SPRAY_COOLING * (gas - 100)
        if blast < OFF_BLAST:
            self._gas += (80 - self._gas) / 60
        else:
            self._gas += (gas - self._gas) * 0.55
        for side, gain in enumerate(self._constants.uptake_gains):
            lean = self._sides[side].step(
                draws.uptakes[side] * variability * (1 + upsets.roughness)
            )
            target = self._gas * (gain + lean) + upsets.hot_side * (side == upsets.side)
            # The thermocouple's sheath takes a minute or two to follow.
            self.uptakes[side] += (min(target, _HOTTEST_GAS) - self.uptakes[side]) * 0.5
