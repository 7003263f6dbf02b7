"""Request bodies for the API docs. They are made up, and the demo answers them."""

import math
from typing import Any

from tuyere_models.core.times import HOUR, MINUTE, iso

_START = 1_772_352_000_000  # 2026-03-01 08:00 UTC
_PROCESS = {
    "blast_volume": 6400,
    "blast_pressure": 435,
    "top_pressure": 250,
    "co": 25.6,
    "co2": 21.3,
    "h2": 2.3,
    "blast_temperature": 1190,
    "oxygen_enrichment": 5.1,
    "coal_rate": 51,
    "stock_line": 1.5,
    "cooling_water_rise": 4.6,
    **{f"top_temperature_{uptake}": 150 + 8 * uptake for uptake in range(1, 5)},
}
_ASSAYS = {"si": 0.56, "s": 0.028, "hot_metal_temperature": 1505}


def _window(usual: dict[str, float], step: int, rows: int) -> dict[str, Any]:
    return {
        "time": [iso(_START + row * step) for row in range(rows)],
        "values": {
            tag: [float(f"{value * (1 + 0.005 * math.sin(row + n)):.4g}") for row in range(rows)]
            for n, (tag, value) in enumerate(usual.items())
        },
    }


SAMPLES = {
    "time": [iso(_START), iso(_START + MINUTE)],
    "values": {"top_pressure": [249.4, 250.1], "si": [None, 0.56]},
}
LINES = "bf1 top_pressure=249.4,blast_volume=6500 1772352000000000000"
SAMPLES_CSV = "time,top_pressure,si\n2026-03-01 08:00,249.4,\n2026-03-01 08:01,250.1,0.56\n"
MINUTES = {"window": _window(_PROCESS, MINUTE, 12)}
CASTS = {"window": _window(_ASSAYS | _PROCESS, 2 * HOUR, 6)}
_ANGLES = [39.5, 38.5, 37.5, 36.5, 35.5, 34.5, 32, 29.5, 27.5, 24.5, 21.5]
WHAT_IF = {
    "matrix": {
        "ore_angles": [angle - 1.5 for angle in _ANGLES],
        "ore_rings": [2, 2, 3, 1, 1, 1, 1, 1, 1, 0, 0],
        "coke_angles": _ANGLES,
        "coke_rings": [2, 2, 3, 0, 0, 1, 1, 1, 1, 0, 1],
    }
}
CHARGED = {"time": iso(_START)} | WHAT_IF

_INPUTS = {
    "scrap": 110.4,
    "hot_metal": 15.2,
    "carbon": 820,
    "probe_temperature": 1592,
    "energy_since_probe": 1500,
    "oxygen_since_probe": 160,
    "minutes_since_probe": 5,
    "natural_gas": None,
}
_WHICH = {"heat": "A1042", "time": iso(_START), "start": iso(_START - 39 * MINUTE)}
HEAT = _WHICH | {"inputs": _INPUTS, "target": 1635}
HEATS = [{**_WHICH, **_INPUTS, "tap_temperature": 1631}]
HEATS_CSV = "heat,time,probe_temperature,tap_temperature\nA1042,2026-03-01 08:00,1592,1631\n"
VERSION = {"version": "3f9c1b7e5a2d4c68"}
