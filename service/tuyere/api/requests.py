"""The shapes of what comes in."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, RootModel

from tuyere.api.bodies import DATA_LIMITS
from tuyere_models.plant import Unit
from tuyere_models.reading.samples import column_samples
from tuyere_models.samples import Samples

_ISO = "ISO 8601. Without an offset it is the unit's local time."
At = Annotated[str | None, Query(description=f"{_ISO} The default is now.")]
From = Annotated[
    str | None, Query(alias="from", description=f"{_ISO} By default a day before `to`.")
]

Text = Annotated[str, Field(max_length=1000)]
Whole = Annotated[int, Field(gt=-(2**63), lt=2**63)]
# Without fail_fast, a million bad entries would make a million errors.
_ROWS = Field(max_length=DATA_LIMITS.rows, fail_fast=True)
_NAMES = Field(max_length=5000, fail_fast=True)


def _config(example: Any) -> ConfigDict:
    return ConfigDict(strict=True, allow_inf_nan=False, json_schema_extra={"examples": [example]})


class _Body(BaseModel, extra="forbid"):
    pass


_EXAMPLE_SAMPLES = {
    "time": [f"2026-03-01T{hour:02}:00:00Z" for hour in range(0, 14, 2)],
    "values": {
        "si": [0.44, 0.47, 0.51, 0.46, 0.42, 0.45, 0.49],
        "s": [0.027, 0.025, 0.022, 0.026, 0.029, 0.027, 0.024],
        "blast_volume": [4190, 4215, 4202, 4178, 4221, None, 4208],
        "coal_rate": [37.5, 37.9, 38.2, 37.6, 37.1, 37.8, 38.0],
    },
}


class SamplesIn(_Body):
    model_config = _config(_EXAMPLE_SAMPLES)

    time: Annotated[list[str], _ROWS]
    values: Annotated[dict[str, Annotated[list[float | None], _ROWS]], _NAMES]
    quality: Annotated[dict[str, Annotated[list[Whole | Text | None], _ROWS]], _NAMES] | None = None

    def samples(self, unit: Unit, latest: int) -> Samples:
        return column_samples(self.time, self.values, self.quality or {}, unit, latest)


class WindowIn(_Body):
    model_config = _config({"window": _EXAMPLE_SAMPLES})

    window: SamplesIn | None = None


_EXAMPLE_INPUTS = {
    "probe_temperature": 1592,
    "energy_since_probe": 1900,
    "oxygen_since_probe": 160,
    "minutes_since_probe": 5,
    "lime": None,
}
_EXAMPLE_HEAT = {"heat": "A1042", "time": "2026-03-01T08:00:00Z"}


class HeatsIn(
    RootModel[Annotated[list[Annotated[dict[str, Whole | float | Text | None], _NAMES]], _ROWS]]
):
    model_config = _config([_EXAMPLE_HEAT | _EXAMPLE_INPUTS | {"tap_temperature": 1631}])


class HeatIn(_Body):
    model_config = _config(_EXAMPLE_HEAT | {"inputs": _EXAMPLE_INPUTS})

    heat: Annotated[str, Field(min_length=1)] | Whole
    time: str | None = None
    inputs: Annotated[dict[str, float | None], _NAMES]


class VersionIn(_Body):
    model_config = _config({"version": "3f9c1b7e5a2d4c68"})

    version: Annotated[str, Field(max_length=64)]
    override: Annotated[Text, Field(pattern=r"^[^\x00]*$")] | None = None
