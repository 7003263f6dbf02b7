"""An electric arc furnace or ladle furnace in the plant file."""

from functools import cached_property
from typing import ClassVar

from tuyere_models.plant.signals import DEGREES, KnownSignal
from tuyere_models.plant.unit import Name, Names, Unit


class ArcFurnace(Unit):
    kind_name = "eaf"
    has_heats = True
    known: ClassVar[dict[str, KnownSignal]] = {
        "tap_temperature": KnownSignal("°C", (1350, 1900), (1500, 1750), DEGREES, sampled=True),
        "probe_temperature": KnownSignal("°C", (1350, 1900), (1480, 1750), DEGREES, sampled=True),
    }

    heat_column: Name = "heat"
    start_column: Name = "start"
    at_tapping: Names = ("minutes_since_probe",)

    @property
    def event_columns(self) -> tuple[str, ...]:
        return self.heat_column, self.start_column

    @cached_property
    def staged(self) -> dict[str, tuple[str, ...]]:
        names = [n for n, entry in self.signals.items() if entry.stages and n not in self.known]
        return {name: tuple(f"{name}_stage_{n}" for n in (1, 2, 3, 4)) for name in names}
