"""The unit of measure and ranges of a built-in signal. Each kind of unit lists its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownSignal:
    unit: str
    # A reading outside this range is an instrument fault. It allows for stops and zero drift.
    possible: tuple[float, float]
    # The range of the median in normal operation, from the smallest furnaces to the largest.
    typical: tuple[float, float]
    # Units of measure that are often sent by mistake.
    mistaken_for: tuple[str, ...] = ()
    # True for a laboratory or probe result, which is never interpolated.
    sampled: bool = False


PRESSURES = ("MPa", "bar", "Pa", "psi")
FLOWS = ("1e4 m^3/h", "m^3/h", "1e3 m^3/h")
SHARES = ("fraction", "ppm")
DEGREES = ("degF", "K")

# The plant's own health grade, where it keeps one: a label for training, and never an input.
GRADE = "grade"

# Signals that are worked out from two others when a unit does not measure them.
DERIVED = {
    "pressure_drop": ("blast_pressure", "top_pressure"),
    "permeability": ("blast_volume", "pressure_drop"),
    "eta_co": ("co", "co2"),
}

# What instruments and historians write in place of a reading.
SENTINELS = (-99999.0, -32768.0, -32767.0, -9999.0, 9999.0, 32767.0, 65535.0, 99999.0)
# No plant quantity is this large, and float32 ends soon after.
MAX_VALUE = 1e15
