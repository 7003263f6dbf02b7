"""Production, the heat balance, and the casts with their late assays."""

import math
from collections import deque
from typing import NamedTuple

from .constants import SLOW_STEP, Constants
from .randomness import generator


class Assay(NamedTuple):
    cast: int
    sampled: int  # minute
    arrived: int  # minute
    si: float  # %
    s: float  # %
    hot_metal_temperature: float  # °C


class Heat(NamedTuple):
    """Departures from normal running that warm or cool the hearth."""

    coke: float = 0.0  # kg/t
    coal: float = 0.0  # kg/t
    eta_co: float = 0.0  # points
    blast_temperature: float = 0.0  # K
    blast_moisture: float = 0.0  # g/m³
    wall_load: float = 0.0  # share
    other: float = 0.0  # kg of coke per tonne


# For each field of Heat: its effect in kg of coke per tonne, and its dead time in minutes.
_COKE_EQUIVALENT = Heat(1.0, 0.85, 4.0, 0.09, -0.7, -40.0, 1.0)
_DEAD_TIME = (360, 150, 60, 40, 40, 60, 120)
_SI_PER_KG = 0.015  # % Si for each kg of coke per tonne
_SI_LAG = 240  # min
# Coal takes this much heat from the raceway at once, in kg of coke per kg. Its gas gives that back
# with the rest, once the burden that it has reduced comes down.
_CRACKING = 0.15
# K by which the iron reads low as a cast begins: in a warm runner, and on a fresh taphole.
_WARM_RUNNER, _FRESH_TAPHOLE = 12.0, 40.0
_RUNNER_WARMS = 25  # min
_FRESH_SHARE, _FAILED_PROBES = 0.1, 0.01  # shares of casts, and of readings, which are then 0


def iron_temperature(warmth: float) -> float:
    """°C, from the % of Si above the furnace's normal."""
    return 1500 + (100 if warmth > 0 else 150) * warmth


def blast_per_tonne(coke: float, coal: float, eta_co: float, oxygen_enrichment: float) -> float:
    """m³ of blast for a tonne of iron, from the oxygen balance. Amounts within are kmol."""
    eta = eta_co / 100
    eta_h2 = 0.9 * eta
    carbon = (0.86 * coke + 0.76 * coal - 50) / 12.01  # 50 kg dissolves in the iron
    hydrogen = 0.04 * coal / 2.016 + 0.5
    wanted = carbon * (1 + eta) + eta_h2 * hydrogen - 25.15 - 0.06 * coal / 16  # ore brings 25.15
    return wanted / (2 * (0.21 + oxygen_enrichment / 100) / 22.41 + (1 - eta_h2) * 12 / 18016)


class Hearth:
    def __init__(self, seed: int, constants: Constants) -> None:
        self._seed, self._constants = seed, constants
        self.si = constants.si  # %, of the iron as it gathers
        self.liquid = 0.0  # 0-1, iron and slag above their normal level
        self._dead = [round(dead * constants.heat_delay / SLOW_STEP) for dead in _DEAD_TIME]
        depth = max(self._dead) + 1
        self._heat = deque([Heat()] * depth, maxlen=depth)  # newest first
        self._loss, self._loss_steps = 0.0, 0
        self._cast = 0
        self._next_tap = round(constants.cast_period / 2)
        self._due = self._next_tap  # when the tap should have been opened
        self._in_laboratory: list[Assay] = []

    def cool(self, coke: float, minutes: int) -> None:
        """Take away the heat of that many kg of coke per tonne, as wet coke would."""
        self._loss, self._loss_steps = coke, minutes // SLOW_STEP

    def warm(self, heat: Heat, extra_top_pressure: float = 0.0) -> None:
        """One slow step of the thermal state."""
        self._heat.appendleft(heat)
        felt = Heat._make(self._heat[dead][field] for field, dead in enumerate(self._dead))
        measured = sum(a * b for a, b in zip(_COKE_EQUIVALENT[:-1], felt[:-1], strict=True))
        measured += _CRACKING * (felt.coal - heat.coal)
        surplus = self._constants.heat_gain * measured + felt.other
        if self._loss_steps:
            surplus -= self._loss
            self._loss_steps -= 1
        target = self._constants.si + _SI_PER_KG * surplus - 0.0005 * extra_top_pressure
        self.si = min(1.5, max(0.1, self.si + (target - self.si) * SLOW_STEP / _SI_LAG))

    def step(self, minute: int, on_blast: bool) -> list[Assay]:
        """Tap if it is time, and return the assays that the laboratory reports this minute."""
        if minute == self._next_tap:
            self._tap(minute, on_blast)
        if minute > self._due and on_blast:
            self.liquid = min(1.0, self.liquid + 1 / 70)
        else:
            self.liquid *= 0.96
        arrived = []
        while self._in_laboratory and self._in_laboratory[0].arrived <= minute:
            arrived.append(self._in_laboratory.pop(0))
        return arrived

    def _tap(self, minute: int, on_blast: bool) -> None:
        rng = generator(self._seed, "cast", minute)
        self._due = minute + round(self._constants.cast_period * rng.uniform(0.85, 1.1))
        self._next_tap = self._due + round(rng.uniform(20, 80) * (rng.random() < 0.05))
        self._cast += on_blast
        if not on_blast:
            return
        cast_si = self.si + rng.normal(0, self._constants.cast_noise)
        probe = generator(self._seed, "probe", minute)
        runner = _FRESH_TAPHOLE if probe.random() < _FRESH_SHARE else _WARM_RUNNER
        for ladle in range(rng.integers(2, 4)):
            sampled = minute + 10 + 25 * ladle + int(rng.integers(10))
            delay = rng.uniform(*self._constants.laboratory_wait)
            delay += rng.exponential(120) * (rng.random() < 0.06)  # a sample that was mislaid
            si = max(0.05, cast_si + rng.normal(0, 0.025))
            warmth = si - self._constants.si
            # Cold slag takes up less sulphur.
            sulphur = 0.028 * math.exp(-1.3 * warmth + rng.normal(0, 0.13))
            temperature = iron_temperature(warmth) + rng.normal(0, 8)
            temperature -= runner * math.exp((minute + 10 - sampled) / _RUNNER_WARMS)
            temperature *= probe.random() >= _FAILED_PROBES
            self._in_laboratory.append(
                Assay(
                    cast=self._cast,
                    sampled=sampled,
                    arrived=sampled + round(delay),
                    si=round(si, 2),
                    s=round(sulphur, 3),
                    hot_metal_temperature=round(temperature),
                )
            )
        self._in_laboratory.sort(key=lambda assay: assay.arrived)
