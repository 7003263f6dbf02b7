"""A furnace's own normal running, as calibrated in training."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from tuyere_models.core.arrays import Floats
from tuyere_models.data.gate import Gate

ATMOSPHERE = 101.3  # kPa
UPTAKE_SPREAD = "uptake_spread"  # the hottest less the coolest tag of top_temperature
# The rows of every array of minute means.
SIGNALS = (
    *("blast_volume", "blast_pressure", "top_pressure", "pressure_drop", "top_temperature"),
    *(UPTAKE_SPREAD, "eta_co", "stock_line", "cooling_water_rise", "si"),
)
# kPa. Where a unit logs only its pressure drop, a middling furnace's top pressure is assumed.
USUAL_TOP_PRESSURE = 200.0


class Scales(NamedTuple):
    """What rule and network are told of a furnace. Each array has shape (rows or 1, 1)."""

    tight_limit: Floats
    hot_limit: Floats
    pressure_swing: Floats
    top_swing: Floats
    descent: Floats
    top_pressure: Floats
    drifts: Floats


class Normal(BaseModel, frozen=True):
    levels: dict[str, float]  # of the SIGNALS that the unit has, each in its own unit
    gates: list[Gate]
    period: int = Field(ge=1)  # minutes between samples
    pressure_swing: float = Field(gt=0)  # the usual four-hour sd of pressure drop, as a share
    top_swing: float = Field(gt=0)  # K, likewise of top temperature
    top_peak: float = Field(gt=0)  # K above its level that the top seldom passes
    spread_peak: float = Field(gt=0)  # K, likewise of the uptakes' spread
    descent: float = Field(gt=0)  # m/min of the stock line
    # Whether the levels follow each window some way, as the operating point moves over months.
    drifts: bool

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if self.levels.get("pressure_drop", 0) <= 0:
            raise ValueError("levels: pressure_drop must be positive")
        return self

    def changed(self, **fields: Any) -> Self:
        """`model_copy` would keep the cached properties."""
        return self.model_validate(
            {name: getattr(self, name) for name in Normal.model_fields} | fields
        )

    @cached_property
    def usual(self) -> Floats:
        """Shape (SIGNALS, 1): the levels, with NaN for a signal that the unit lacks."""
        return np.array([[self.levels.get(name, np.nan)] for name in SIGNALS])

    @cached_property
    def limits(self) -> Floats:
        """Shape (4, SIGNALS, 1): each gate's fill, its familiar range, and when it is frozen."""
        gates = {gate.signal: gate for gate in self.gates}
        rows = [
            (gate.fill, *gate.familiar, gate.frozen_after or np.inf) if gate else (-1, 0, 0, np.inf)
            for gate in map(gates.get, SIGNALS)
        ]
        return np.array(rows).T[..., None]

    @cached_property
    def scales(self) -> Scales:
        return Scales(*np.array([[[getattr(self, n)]] for n in Scales._fields], float))

    @cached_property
    def top_pressure(self) -> float:
        return self.levels.get("top_pressure", USUAL_TOP_PRESSURE)

    @cached_property
    def tight_limit(self) -> float:
        """The share by which pressure drop is up in an upset. A restless furnace needs more."""
        return min(0.08 + 3 * self.pressure_swing, 0.2)

    @cached_property
    def hot_limit(self) -> float:
        """K by which the top is hot in an upset."""
        return min(max(1.2 * self.top_peak, 80.0), 160.0)
