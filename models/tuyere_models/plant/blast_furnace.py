"""A blast furnace in the plant file."""

from functools import cached_property
from typing import ClassVar

from tuyere_models.plant.chute import Bounds
from tuyere_models.plant.chute_limits import MatrixBounds, StepLimits
from tuyere_models.plant.signals import DEGREES, FLOWS, GRADE, PRESSURES, SHARES, KnownSignal
from tuyere_models.plant.unit import Unit


class BlastFurnace(Unit):
    kind_name = "blast_furnace"
    has_matrices = True
    known: ClassVar[dict[str, KnownSignal]] = {
        "blast_volume": KnownSignal("m³/min", (-50, 15_000), (400, 10_000), FLOWS),
        "blast_pressure": KnownSignal("kPa", (-10, 700), (80, 550), PRESSURES),
        "top_pressure": KnownSignal("kPa", (-10, 450), (10, 320), PRESSURES),
        "pressure_drop": KnownSignal("kPa", (-20, 400), (50, 250), PRESSURES),
        "permeability": KnownSignal("m³/min/kPa", (0, 200), (4, 70), ("m^3/h/kPa",)),
        "co": KnownSignal("%", (0, 60), (15, 35), SHARES),
        "co2": KnownSignal("%", (0, 60), (10, 35), SHARES),
        "h2": KnownSignal("%", (0, 30), (0.3, 15), SHARES),
        "eta_co": KnownSignal("%", (10, 70), (30, 58), SHARES),
        "top_temperature": KnownSignal("°C", (1, 1300), (60, 350), DEGREES),
        "blast_temperature": KnownSignal("°C", (1, 1500), (750, 1350), DEGREES),
        "oxygen_enrichment": KnownSignal("%", (-0.5, 40), (0.2, 18), SHARES),
        "coal_rate": KnownSignal("t/h", (-0.5, 200), (1, 130), ("kg/h",)),
        "stock_line": KnownSignal("m", (-2, 35), (0.3, 4), ("mm", "cm")),
        "cooling_water_rise": KnownSignal("K", (-2, 60), (0.3, 15)),
        "si": KnownSignal("%", (0.01, 6), (0.1, 2.5), SHARES, sampled=True),
        "s": KnownSignal("%", (0.0005, 1), (0.005, 0.2), SHARES, sampled=True),
        "hot_metal_temperature": KnownSignal(
            "°C", (1150, 1700), (1350, 1580), DEGREES, sampled=True
        ),
        GRADE: KnownSignal("", (1, 9), (1, 9), sampled=True),
    }

    bounds: MatrixBounds = MatrixBounds()
    step_limits: StepLimits = StepLimits()

    @cached_property
    def matrix_bounds(self) -> Bounds:
        return self.bounds.completed()
