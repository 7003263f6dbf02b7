"""The instruments: their noise, and the ways in which they fail."""

import math
from dataclasses import dataclass
from enum import Enum

from .constants import MONTH, Constants
from .randomness import Draws, generator, log_uniform

# Each measured column's unit, the sd of its noise in a minute's mean, and its decimals.
_INSTRUMENTS = {
    "blast_volume": ("m³/min", 0.0, 1),  # its noise is one of the furnace's constants
    "blast_pressure": ("kPa", 0.3, 2),
    "top_pressure": ("kPa", 0.08, 2),
    "co": ("%", 0.06, 2),
    "co2": ("%", 0.06, 2),
    "h2": ("%", 0.025, 2),
    "blast_temperature": ("°C", 0.4, 1),
    "oxygen_enrichment": ("%", 0.015, 2),
    "coal_rate": ("t/h", 0.0, 1),  # a set point
    "stock_line": ("m", 0.015, 2),
    "cooling_water_rise": ("K", 0.03, 2),
    **{f"top_temperature_{uptake}": ("°C", 0.6, 1) for uptake in range(1, 5)},
}
SIGNALS = {name: unit for name, (unit, _, _) in _INSTRUMENTS.items()}
DECIMALS = {name: decimals for name, (_, _, decimals) in _INSTRUMENTS.items()}
_COLUMN = {name: column for column, name in enumerate(SIGNALS)}
_ANALYSER = ("co", "co2", "h2")


class Fault(Enum):
    MISSING = "missing"
    FROZEN = "frozen"
    ZERO = "zero"
    FRACTION = "fraction"  # a blocked impulse line, or a wrong range
    HIGH = "high"  # a transmitter that reads far above the truth
    AIR = "air"  # the analyser draws air or purge gas, sometimes with a little top gas


@dataclass
class _Failure:
    fault: Fault
    columns: tuple[int, ...]
    until: int
    fraction: float
    held: list[float] | None = None


class Sensors:
    def __init__(self, seed: int, constants: Constants) -> None:
        self._seed, self._constants = seed, constants
        self._noise = [sd * constants.sensor_noise for _, sd, _ in _INSTRUMENTS.values()]
        self._noise[_COLUMN["blast_volume"]] = constants.meter_noise * constants.blast_volume
        self._failures: list[_Failure] = []
        self._top_gas_share = 0.0
        self._purge_at = int(generator(seed, "purge").integers(constants.purge_period))

    def fail(self, fault: Fault, signals: tuple[str, ...], minute: int, minutes: int) -> None:
        for signal in signals:
            if signal not in _COLUMN:
                raise ValueError(f"no sensor is called {signal!r}; there are {', '.join(SIGNALS)}")
        fraction = generator(self._seed, "fraction", minute).uniform(0.1, 0.7)
        columns = tuple(_COLUMN[signal] for signal in signals)
        self._failures.append(_Failure(fault, columns, minute + minutes, fraction))

    def read(self, minute: int, draws: Draws, true: list[float]) -> tuple[list[float], int]:
        """The readings in the order of SIGNALS, and a mask with a bit set for each faulty one."""
        if draws.sensor_fault < self._constants.fault_rate / MONTH:
            self._fail_at_random(minute)
        if minute % self._constants.purge_period == self._purge_at:
            self.fail(Fault.AIR, _ANALYSER, minute, 4)
        readings = [
            value + sd * draw if value > sd else value  # transmitters cut off noise around zero
            for value, sd, draw in zip(true, self._noise, draws.sensors, strict=True)
        ]
        faulty = 0
        if self._failures:
            self._failures = [failure for failure in self._failures if minute < failure.until]
            self._top_gas_share = 0.8 * self._top_gas_share + 0.3 * (draws.sensor_fault > 0.985)
            for failure in self._failures:
                failure.held = failure.held or list(readings)
                for column in failure.columns:
                    readings[column] = self._faulty_reading(
                        failure, readings[column], failure.held[column]
                    )
                    faulty |= 1 << column
        return readings, faulty

    def _faulty_reading(self, failure: _Failure, reading: float, held: float) -> float:
        match failure.fault:
            case Fault.MISSING:
                return math.nan
            case Fault.FROZEN:
                return held
            case Fault.ZERO:
                return 0.0
            case Fault.FRACTION:
                return reading * failure.fraction
            case Fault.HIGH:
                return reading * (1.2 + failure.fraction)
            case Fault.AIR:
                # With no gas to measure, the error of the zero shows, and it may be negative.
                return reading * (0.02 + self._top_gas_share) + 3 * (0.3 - failure.fraction)

    def _fail_at_random(self, minute: int) -> None:
        rng = generator(self._seed, "fault", minute)
        every = tuple(SIGNALS)
        one = (every[rng.integers(len(every))],)
        # Share of all faults, what fails, and the shortest and longest outage in minutes.
        faults = [
            (0.16, Fault.MISSING, one, 2, 360),
            (0.20, Fault.MISSING, every, 2, 90),
            (0.18, Fault.FROZEN, one, 20, 600),
            (0.05, Fault.FROZEN, every, 10, 120),
            (0.08, Fault.ZERO, every, 2, 60),
            (0.07, Fault.ZERO, one, 10, 360),
            (0.12, Fault.FRACTION, ("blast_volume",), 1, 240),
            (0.04, Fault.HIGH, ("blast_volume",), 1, 30),
            (0.10, Fault.AIR, _ANALYSER, 60, 4000),
        ]
        pick = rng.choice(len(faults), p=[share for share, *_ in faults])
        _, fault, signals, shortest, longest = faults[pick]
        self.fail(fault, signals, minute, round(log_uniform(rng, shortest, longest)))
