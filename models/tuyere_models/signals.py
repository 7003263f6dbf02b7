"""The signals that Tuyere knows by name, and what values they can have."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["blast_furnace", "eaf", "converter"]


@dataclass(frozen=True)
class KnownSignal:
    unit: str
    # Outside this a reading is an instrument's fault. It admits a stop and a meter's zero drift.
    possible: tuple[float, float]
    # Where the median of a working unit lies, from the smallest to the largest in use.
    typical: tuple[float, float]
    # Units that a reading is often in by mistake.
    mistaken_for: tuple[str, ...] = ()
    # A laboratory or probe result: an event, which is never interpolated.
    sampled: bool = False


_PRESSURES = ("MPa", "bar", "Pa", "psi")
_FLOWS = ("1e4 m^3/h", "m^3/h", "1e3 m^3/h")
_SHARES = ("fraction", "ppm")
_DEGREES = ("degF", "K")

# The plant's own health grade, where it keeps one: a label for training, and never an input.
GRADE = "grade"

KNOWN: dict[Kind, dict[str, KnownSignal]] = {
    "blast_furnace": {
        "blast_volume": KnownSignal("m³/min", (-50, 15_000), (400, 10_000), _FLOWS),
        "blast_pressure": KnownSignal("kPa", (-10, 700), (80, 550), _PRESSURES),
        "top_pressure": KnownSignal("kPa", (-10, 450), (10, 320), _PRESSURES),
        "pressure_drop": KnownSignal("kPa", (-20, 400), (50, 250), _PRESSURES),
        "permeability": KnownSignal("m³/min/kPa", (0, 200), (4, 70), ("m^3/h/kPa",)),
        "co": KnownSignal("%", (0, 60), (15, 35), _SHARES),
        "co2": KnownSignal("%", (0, 60), (10, 35), _SHARES),
        "h2": KnownSignal("%", (0, 30), (0.3, 15), _SHARES),
        "eta_co": KnownSignal("%", (10, 70), (30, 58), _SHARES),
        "top_temperature": KnownSignal("°C", (1, 1300), (60, 350), _DEGREES),
        "blast_temperature": KnownSignal("°C", (1, 1500), (750, 1350), _DEGREES),
        "oxygen_enrichment": KnownSignal("%", (-0.5, 40), (0.2, 18), _SHARES),
        "coal_rate": KnownSignal("t/h", (-0.5, 200), (1, 130), ("kg/h",)),
        "stock_line": KnownSignal("m", (-2, 35), (0.3, 4), ("mm", "cm")),
        "cooling_water_rise": KnownSignal("K", (-2, 60), (0.3, 15)),
        "si": KnownSignal("%", (0.01, 6), (0.1, 2.5), _SHARES, sampled=True),
        "s": KnownSignal("%", (0.0005, 1), (0.005, 0.2), _SHARES, sampled=True),
        "hot_metal_temperature": KnownSignal(
            "°C", (1150, 1700), (1350, 1580), _DEGREES, sampled=True
        ),
        GRADE: KnownSignal("", (1, 9), (1, 9), sampled=True),
    },
    "eaf": {
        "tap_temperature": KnownSignal("°C", (1350, 1900), (1500, 1750), _DEGREES, sampled=True),
        "probe_temperature": KnownSignal("°C", (1350, 1900), (1480, 1750), _DEGREES, sampled=True),
    },
    "converter": {},
}

# Signals that are worked out from two others when a unit does not measure them.
DERIVED = {
    "pressure_drop": ("blast_pressure", "top_pressure"),
    "permeability": ("blast_volume", "pressure_drop"),
    "eta_co": ("co", "co2"),
}

# What instruments and historians write in place of a reading.
SENTINELS = (-99999.0, -32768.0, -32767.0, -9999.0, 9999.0, 32767.0, 65535.0, 99999.0)
# No plant quantity is this large, and float32 ends soon after.
LARGEST = 1e15
