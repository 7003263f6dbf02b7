"""An arc furnace on scrap and hot metal: melting by Köhle's formula, then a flat-bath heat balance.

The melter ends the melt by eye, takes a probe, and aims at the grade's temperature. So a heat's
totals say little of how hot it is tapped, as in real plants. The figures are typical of the trade
and measured nowhere. Arrays have shape (heats,), or (heats, MINUTES) for what changes in a heat.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Ints

MINUTES = 60  # from one heat's start to the next's; the furnace stands idle after tapping
SPECIFIC_HEAT = 0.228  # kWh/t/K, of liquid steel
YIELD = 0.91  # tapped for each tonne charged
OXYGEN_HEAT = 4.0  # kWh/m³, in the flat bath
LIME_HEAT = 0.7  # kWh/kg, to warm and dissolve it
PROBE_ERROR = 5.0  # K
MELTED = 1590.0  # °C, of a bath that has had just its demand
KELVIN_PER_SURPLUS = 3.3  # for each kWh/t beyond that
AIMS = (1620.0, 1635.0, 1650.0)  # °C, by steel grade
MELTER_ERROR = 8.0  # K, by which his reckoning misses that
_LONGEST_MELT = 48  # min
_BASKET_PAUSE = 3  # min with the roof open, for the second basket
_MEMORY = 0.985  # of the hidden state, from one heat to the next


@dataclass(frozen=True)
class Constants:
    """The constants in which one simulated furnace differs from another."""

    charge: float  # t
    hot_metal_share: float
    power: float  # kWh/min while melting
    loss: float  # K/min from a flat bath, in a new lining
    campaign: int  # heats that a lining lasts

    @classmethod
    def drawn(cls, random: np.random.Generator) -> Self:
        charge = random.uniform(100, 150)
        power = charge * random.uniform(8.0, 9.5)
        share, loss = random.uniform(0.1, 0.25), random.uniform(2.0, 3.0)
        return cls(charge, share, power, loss, int(random.integers(400, 700)))


@dataclass(frozen=True)
class Run:
    heats: dict[str, Floats]  # what the plant records of each heat
    minutes: Ints  # from its start to its tapping
    energy: Floats  # kWh in each minute
    oxygen: Floats  # m³ in each minute
    lime: Floats  # kg, added at the minute's start
    # The plant records neither of these.
    gain: Floats  # K for each kWh after the probe
    max_energy: Floats  # kWh that the transformer can give between the probe and the tap

    def with_energy(self, heat: int, wanted: float) -> dict[str, float]:
        """The heat's record, had the melter wanted that energy after the probe instead."""
        row = {name: each.item(heat) for name, each in self.heats.items()}
        planned = row["energy_since_probe"]
        given = round(min(max(wanted, 0), self.max_energy.item(heat)))
        row["energy_since_probe"] = given
        row["total_energy"] += given - planned
        row["power_on_min"] += row["minutes_since_probe"] * ((given > 0) - (planned > 0))
        row["tap_temperature"] += round(self.gain.item(heat) * (given - planned))
        return row


def melting_demand(charged: dict[str, Floats], oxygen: Floats, minutes: float) -> Floats:
    """Electric energy in kWh for each tapped tonne, after Köhle, 2002. `oxygen` is in m³."""
    tapped = YIELD * (charged["scrap"] + charged["hot_metal"])
    fluxes = (charged["lime"] + charged["dolomite"] + charged["magnesia_balls"]) / 1000  # t
    # His 350 kWh/t is for average hot metal; a hotter one, or one richer in Si, brings more.
    brought = 350 + 0.23 * (charged["hot_metal_temperature"] - 1320)
    brought += 75 * (charged["hot_metal_si"] - 0.45)
    fuels = 8 * charged["natural_gas"] + 4.3 * oxygen
    per_heat = 1000 * fluxes - brought * charged["hot_metal"] - fuels
    return 375 + 400 * (1 / YIELD - 1) + 0.3 * (MELTED - 1600) + minutes + per_heat / tapped


class ArcFurnace:
    def __init__(self, seed: int, constants: Constants | None = None) -> None:
        self._random = np.random.default_rng(seed)
        self.constants = constants or Constants.drawn(self._random)
        self._heat = 0
        self._hidden = self._random.normal(size=2)

    def run(self, count: int) -> Run:
        """The next heats."""
        normal, uniform = self._random.normal, self._random.uniform
        wear, scrap_quality, slag = self._hidden_state(count)
        charged = self._charge(count)
        tapped = YIELD * (charged["scrap"] + charged["hot_metal"])

        blown = normal(28, 2.5, count) * tapped
        demand = melting_demand(charged, blown, 40) + normal(4 * scrap_quality + 5 * wear, 5)
        recipe = 355 - 350 * charged["hot_metal"] / tapped
        surplus = 0.25 * (recipe - demand) + normal(0, 3.5, count)
        bath = MELTED + KELVIN_PER_SURPLUS * surplus
        energy, oxygen, lime = self._melt((demand + surplus) * tapped, blown, charged.pop("lime"))
        melted = MINUTES - np.argmax(energy[:, ::-1] > 0, axis=1)

        capacity = SPECIFIC_HEAT * tapped  # kWh/K
        probe = bath + normal(0, PROBE_ERROR, count)
        minutes = self._random.integers(3, 10, count)
        late_oxygen = uniform(0, 0.38, count) * tapped * minutes
        late_lime = self._random.choice([0.0, 200.0, 400.0], count)
        helped = (OXYGEN_HEAT * late_oxygen - LIME_HEAT * late_lime) / capacity  # K
        # The melter assumes the usual loss and a foaming slag, and cannot measure either.
        target = self._random.choice(AIMS, count)
        aim = target + normal(0, MELTER_ERROR, count)
        wanted = aim - probe + 3 * minutes - helped
        max_energy = self.constants.power * minutes.astype(float)
        late_energy = (wanted * capacity / 0.8).clip(0, max_energy)
        carbon = (charged["carbon"] + charged["graphite_balls"] / 2) / tapped  # kg/t
        foam = 1 / (1 + np.exp(-normal(0.6 * (carbon - 9) + 1.6 + 0.6 * slag, 0.5)))
        loss = self.constants.loss * (1 + 0.6 * wear) + normal(0, 0.3, count)
        gain = (0.5 + 0.4 * foam) / capacity
        bath += gain * late_energy + helped - loss * minutes

        since = np.arange(MINUTES) - melted[:, None]
        flat = (since >= 0) & (since < minutes[:, None])
        energy += flat * (late_energy / minutes)[:, None]
        oxygen += flat * (late_oxygen / minutes)[:, None]
        lime += (since == 1) * late_lime[:, None]
        totals = {
            "total_energy": energy.sum(axis=1),
            "total_oxygen": oxygen.sum(axis=1),
            "total_lime": lime.sum(axis=1),
            "power_on_min": (energy > 0).sum(axis=1).astype(float),
            "probe_temperature": probe,
            "energy_since_probe": late_energy,
            "oxygen_since_probe": late_oxygen,
            "minutes_since_probe": minutes.astype(float),
            "target_temperature": target,
            "tap_temperature": bath + normal(0, PROBE_ERROR, count),
        }
        heats = charged | {name: each.round() for name, each in totals.items()}
        return Run(heats, melted + minutes, energy, oxygen, lime, gain, max_energy)

    def _hidden_state(self, count: int) -> tuple[Floats, Floats, Floats]:
        """The lining's wear from 0 to 1, and the slow swings of the scrap and of the slag."""
        swings = self._random.normal(0, np.sqrt(1 - _MEMORY**2), (count, 2))
        for swing in swings:
            swing += _MEMORY * self._hidden
            self._hidden = swing
        numbers, campaign = self._heat + np.arange(count), self.constants.campaign
        self._heat += count
        return numbers % campaign / campaign, swings[:, 0], swings[:, 1]

    def _charge(self, count: int) -> dict[str, Floats]:
        """Metal in t, its temperature in °C and its analysis in %; gas in m³, the rest in kg."""

        def drawn(mean: Floats | float, spread: float, decimals: int = 0) -> Floats:
            """`spread` is a share of the mean."""
            share = self._random.normal(1, spread, count).clip(1 - 3 * spread, 1 + 3 * spread)
            return np.asarray(mean * share).round(decimals)

        size = self.constants.charge
        hot_metal, si = drawn(size * self.constants.hot_metal_share, 0.15, 1), drawn(0.45, 0.25, 2)
        return {
            "scrap": drawn(size - hot_metal, 0.012, 1),
            "hot_metal": hot_metal,
            "hot_metal_temperature": drawn(1320, 0.02),
            "hot_metal_si": si,
            "hot_metal_mn": drawn(0.15 + 0.3 * si, 0.12, 2),
            "hot_metal_p": drawn(0.09 + 0.06 * si, 0.08, 3),
            "hot_metal_s": drawn(0.055 - 0.04 * si, 0.15, 3),
            "lime": drawn(26 * size + 50 * si * hot_metal, 0.08),
            "dolomite": drawn(8 * size, 0.15),
            "magnesia_balls": self._random.choice([0.0, 300.0, 500.0], count),
            "graphite_balls": drawn(4 * size, 0.2),
            "carbon": drawn(6.5 * size, 0.22),
            "natural_gas": drawn(4.5 * size, 0.12),
        }

    def _melt(self, energy: Floats, oxygen: Floats, lime: Floats) -> tuple[Floats, Floats, Floats]:
        """The totals of energy, oxygen and lime, spread over the minutes until the bath is flat."""
        count, minute = len(energy), np.arange(MINUTES)
        opened = minute - self._random.integers(11, 16, (count, 1))
        running = ((opened < 0) | (opened >= _BASKET_PAUSE)) & (minute < _LONGEST_MELT)
        boring_in = np.where(minute < 2, 0.6, 1)
        power = self.constants.power * self._random.normal(1, 0.05, (count, MINUTES))
        used = np.cumsum(running * boring_in * power, axis=1).clip(max=energy[:, None])
        energies = np.diff(used, axis=1, prepend=0)
        # The lances open as the scrap sinks.
        lances = np.where(energies > 0, np.minimum(0.3 + minute / 20, 1), 0.0)
        lances *= self._random.normal(1, 0.08, lances.shape)
        limes = np.zeros((count, MINUTES))
        batches = self._random.integers([3, 10, 18], [8, 16, 24], (count, 3))
        shares = self._random.dirichlet([12, 9, 6], count)
        np.put_along_axis(limes, batches, (shares * lime[:, None]).round(-1), axis=1)
        return energies, lances * (oxygen / lances.sum(axis=1))[:, None], limes
