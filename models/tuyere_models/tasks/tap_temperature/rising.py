"""Makes any model rise with the energy, and with the probe. No method ensures that by itself.

From the energies that a heat's other inputs suggest, each heating input is varied alone. Its curve
is made to rise, and the curves are added. Neither the starting point nor a curve depends on this
heat's own energies, so the sum rises with each of them exactly.

The sum is then held near a coarser table that rises with both the probe and the energy. Both rise
with the energy, so the result still does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.tasks.tap_temperature.energy import EnergyEffect, heating_inputs
from tuyere_models.tasks.tap_temperature.inputs import InputSpace
from tuyere_models.tasks.tap_temperature.probe import PROBE, PROBE_ERROR

MAX_REVERSAL = PROBE_ERROR  # °C by which a colder probe may give a hotter answer
# How many values are tried: for a curve, and for the table of the probe alone or with the energy.
_CURVE, _PROBES, _TABLE = 11, (25,), (9, 6)
_SLOWEST = 2.0  # times the usual: how much power-on time a unit of energy may take


@dataclass(frozen=True)
class RisingModel:
    """Of one heat. Lists have columns of inputs that the heat has and the model uses."""

    space: InputSpace
    row: Floats  # its inputs
    effect: EnergyEffect | None
    heating: list[int]  # the energy's is first
    probe: list[int]
    # For each input, in °C for a unit. They are taken out of all that follows, which then rises.
    min_slopes: Floats
    curves: Floats  # (heating, points), °C; with `level` they add up to the temperature
    level: float
    table: Floats  # (probes) or (probes, energies), °C
    start: Floats  # the heat from which the table was made

    @classmethod
    def of(
        cls,
        predict: Callable[[Floats], Floats],
        space: InputSpace,
        row: Floats,
        unit: ArcFurnace,
        usual_error: float,
    ) -> Self:
        """`predict` gives °C for values of shape (cases, inputs). `usual_error` is its MAE."""
        effect = EnergyEffect.of(space, unit, usual_error)
        present = [*compress(space.names, space.used & ~np.isnan(row))]
        heating = [space.names.index(name) for name in heating_inputs(present, unit)]
        probe = [space.names.index(PROBE)] if PROBE in present else []
        slopes = _min_slopes(space, effect if unit.energy in present else None)

        own = space.estimated(row, heating)
        start = space.estimated(row, probe + heating) if probe and heating else own
        shape = (_TABLE if heating else _PROBES) if probe else (0,)
        cases = np.vstack(
            [
                own,
                *(_varied(own, space, [column], (_CURVE,)) for column in heating),
                *([_varied(start, space, probe + heating[:1], shape)] if probe else []),
            ]
        )
        said = predict(cases) - np.nan_to_num(cases) @ slopes
        first, curves, table = np.split(said, [1, 1 + _CURVE * len(heating)])
        curves, table = _rising(curves.reshape(-1, _CURVE).T).T, _rising(table.reshape(shape))
        # Each curve passes through the starting heat's temperature, which is to count once.
        through = (_nearness(own[None], space, heating, _CURVE)[0] * curves).sum(axis=1)
        level = through.mean() - through.sum() if heating else first.item()
        table = _rising(table.T).T
        return cls(space, row, effect, heating, probe, slopes, curves, level, table, start)

    def temperature(self, values: Floats) -> Floats:
        """Of the heat with other heating inputs. `values` has shape (cases, inputs)."""
        space, heating = self.space, self.heating
        said = self.level + (_nearness(values, space, heating, _CURVE) * self.curves).sum(
            axis=(1, 2)
        )
        if self.probe:
            near = _nearness(values, space, self.probe, len(self.table))[:, 0] @ self.table
            if heating:
                energies = _nearness(values, space, heating[:1], near.shape[1])[:, 0]
                others = heating[1:]
                moved = values[:, others].clip(*space.spans[others].T) - self.start[others]
                slopes = (space.slopes - self.min_slopes)[others].clip(min=0)
                near = (near * energies).sum(axis=1) + moved @ slopes
            said = said.clip(near - MAX_REVERSAL / 2, near + MAX_REVERSAL / 2)
        held = values[:, heating].clip(*space.each["familiar"][heating].T)
        return np.asarray(said + held @ self.min_slopes[heating])


def _min_slopes(space: InputSpace, effect: EnergyEffect | None) -> Floats:
    """The same energy over a longer time does give a colder heat.

    So the power-on time may cool as the records say, but only as far as the energy that takes that
    time heats by more.
    """
    slopes = np.zeros(len(space.names))
    if effect is None:
        return slopes
    energy, others = effect.columns[0], effect.columns[1:]
    usual, heating = space.each["usual"], space.slopes[energy]
    if heating > 0 and usual[energy] > 0:
        cooling = -space.slopes[others].clip(max=0)
        lost = _SLOWEST * cooling @ np.maximum(effect.along[1:], usual[others] / usual[energy])
        slopes[energy], slopes[others] = min(lost, heating), -cooling * heating / max(lost, heating)
    return slopes


def _varied(row: Floats, space: InputSpace, columns: list[int], shape: tuple[int, ...]) -> Floats:
    """Copies of the row, with every combination of so many even values in each of those columns."""
    shares = np.indices(shape).reshape(len(shape), -1).T / (np.array(shape) - 1)
    low, high = space.spans[columns].T
    cases = row[None].repeat(len(shares), axis=0)
    cases[:, columns] = low + shares * (high - low)
    return cases


def _nearness(values: Floats, space: InputSpace, columns: list[int], count: int) -> Floats:
    """Weights that interpolate between those even values, shape (cases, columns, count)."""
    low, high = space.spans[columns].T
    places = ((values[:, columns] - low) / (high - low)).clip(0, 1) * (count - 1)
    return np.asarray((1 - np.abs(places[..., None] - np.arange(count))).clip(min=0))


def _rising(values: Floats) -> Floats:
    """Along the first axis. What rises along another axis still does."""
    highest, lowest = np.maximum.accumulate(values), np.minimum.accumulate(values[::-1])[::-1]
    return np.asarray((highest + lowest) / 2)
