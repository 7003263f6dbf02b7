"""An electric arc furnace or ladle furnace in the plant file."""

from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from tuyere_models.core.errors import quoted
from tuyere_models.plant.sections import suggestion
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
    energy_input: Name | None = None  # the input that the melter can still change
    with_energy: Names | None = None  # the inputs that rise with it; by default, by their names
    kelvin_per_unit: Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)] | None = None

    @model_validator(mode="after")
    def _check_energy(self) -> Self:
        if not self.energy_input and (self.kelvin_per_unit or self.with_energy):
            raise ValueError("kelvin_per_unit and with_energy need an energy_input")
        listed = {*(self.inputs or ()), *self.staged}.union(*self.staged.values())
        for key, names in ("energy_input", [self.energy_input]), ("with_energy", self.with_energy):
            for name in filter(None, names or ()):
                if name in self.known:
                    raise ValueError(f"{key}: {name} is a temperature")
                if name in self.claimed_tags - self.signals.keys():
                    raise ValueError(f"{key}: {quoted(name)} is a tag; give its signal's name")
                if self.inputs is not None and name not in listed:
                    hint = suggestion(name, listed)
                    raise ValueError(f"{key}: {quoted(name)} is none of the `inputs`{hint}")
        return self

    @cached_property
    def energy(self) -> str | None:
        """The `energy_input`. Of a signal with stages, only the last stage can still be changed."""
        return self.energy_input and self.staged.get(self.energy_input, [self.energy_input])[-1]

    @cached_property
    def energy_unit(self) -> str | None:
        """Its unit of measure, if the plant file states it. A rate's is not its total's."""
        entry = self.signals.get(self.energy_input or "")
        return entry.unit if entry and entry.stages != "rate" else None

    @property
    def event_columns(self) -> tuple[str, ...]:
        return self.heat_column, self.start_column

    @cached_property
    def staged(self) -> dict[str, tuple[str, ...]]:
        names = [n for n, entry in self.signals.items() if entry.stages and n not in self.known]
        return {name: tuple(f"{name}_stage_{n}" for n in (1, 2, 3, 4)) for name in names}
