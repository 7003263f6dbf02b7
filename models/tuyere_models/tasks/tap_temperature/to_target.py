"""The change of energy that brings a heat to its target, or why there is no advice."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name, four_digits, sentences
from tuyere_models.data.heats import TAP_TEMPERATURE, TARGET_TEMPERATURE, UNDER_WAY, heat_values
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.runtime.estimates import rounded
from tuyere_models.tasks.tap_temperature.energy import MAX_RATIO, EnergyEffect
from tuyere_models.tasks.tap_temperature.meters import MIN_WEIGHT
from tuyere_models.tasks.tap_temperature.probe import HIT, PROBE_ERROR, Probe
from tuyere_models.tasks.tap_temperature.rising import RisingModel

ASKED_TARGET = "Asked target"  # in a question, in °C. No column folds to this name.
_STATED_SPREAD = 0.25  # of a stated effect: from 60 to 90 % of an arc's energy reaches the bath
# °C over the span of the heats' energies. Melting cold scrap takes as much as 2,000 °C would.
_MAX_WORTH = 5000.0
_AMOUNTS_TRIED = 65


class _NoAdviceError(Exception):
    """Its argument is the reason, as a `Message`."""


def target_of(given: Mapping[str, Any], unit: ArcFurnace) -> float | None:
    """The request's target, or else the heat's own if the unit has an energy to reach it with."""
    if (asked := given.get(ASKED_TARGET)) is not None or not unit.energy:
        return asked
    own = heat_values([given], [TARGET_TEMPERATURE], unit)[0].item()
    low, high = unit.signal(TAP_TEMPERATURE).possible
    return own if low <= own <= high else None


def advise(
    result: dict[str, Any],
    given: Mapping[str, Any],
    unit: ArcFurnace,
    rising: RisingModel | None,
    probe: Probe,
) -> None:
    """Gives a result that has a `target` its `to_target`, or a warning that says why not."""
    target, warnings = result["target"], result["warnings"]
    try:
        steering = _Steering.of(given, unit, rising)
        if probe.doubt(result["value"]):
            raise _NoAdviceError(Message("The probe is in doubt."))
        result["to_target"] = advice = steering.to_target(result, target, probe)
    except _NoAdviceError as why:
        said = sentences(Message("There is no advice on energy."), why.args[0])
        warnings.append({"code": "no_advice", "message": said})
        return
    if (excess := advice["reaches"] - target) > HIT:
        said = Message(
            "Even with no more energy, this heat will be about {} °C over its target of {} °C.",
            f"{excess:.0f}",
            f"{target:g}",
        )
        warnings.insert(0, {"code": "too_hot", "message": said})


@dataclass(frozen=True)
class _Gain:
    """What a unit of energy does."""

    basis: Literal["records", "stated"]
    kelvin: float
    spread: float  # the share by which it may be wrong

    @classmethod
    def of(cls, effect: EnergyEffect | None, unit: ArcFurnace, span: float) -> Self:
        """`span` is from the least to the most energy that heats have had."""
        if effect and effect.is_shown:
            return cls("records", effect.least, 1 - effect.least / effect.most)
        name = Name(unit.energy or "")
        if not (stated := unit.kelvin_per_unit):
            said = Message(
                "The heats that the model learned from do not show what {} does to the "
                "temperature. An engineer can state it in the plant file, as kelvin_per_unit.",
                name,
            )
            raise _NoAdviceError(said)
        if math.isfinite(span) and not PROBE_ERROR < stated * span < _MAX_WORTH:
            said = Message(
                "The stated {} °C for a unit of {} does not suit this furnace's heats. An engineer "
                "should check its unit of measure.",
                four_digits(stated),
                name,
            )
            raise _NoAdviceError(said)
        return cls("stated", stated, _STATED_SPREAD)


@dataclass(frozen=True)
class _Steering:
    """What one heat's energy is, and may become."""

    unit: ArcFurnace
    gain: _Gain
    present: float
    span: tuple[float, float]  # the least and the most of the records
    is_delivered: bool  # whether all of `present` is in the bath already
    rising: RisingModel | None  # None where the naive answer is served

    @classmethod
    def of(cls, given: Mapping[str, Any], unit: ArcFurnace, rising: RisingModel | None) -> Self:
        if not (name := unit.energy):
            raise _NoAdviceError(Message("The plant file names no energy_input."))
        if rising and name in rising.space.names:
            column = rising.space.names.index(name)
            present, (least, most) = rising.row.item(column), rising.space.spans[column].tolist()
        else:
            present, least, most = heat_values([given], [name], unit)[0].item(), 0.0, math.inf
        gain = _Gain.of(rising.effect if rising else None, unit, most - least)
        if math.isnan(present):
            raise _NoAdviceError(Message("This heat has no value for {}.", Name(name)))
        return cls(unit, gain, present, (least, most), bool(given.get(UNDER_WAY)), rising)

    def to_target(self, result: Mapping[str, Any], target: float, probe: Probe) -> dict[str, Any]:
        value, kelvin = result["value"], self.gain.kelvin
        gap, floor = target - value, 0.0 if self.is_delivered else min(0.0, -self.present)
        least, most = min(self.span[0] - self.present, 0), max(self.span[1] - self.present, 0)
        needed = _digits(self._needed(gap, least, most))
        change = max(needed, floor)
        if not least <= change <= most:
            said = Message(
                "A target of {} °C needs an amount of {} that is beyond this furnace's records.",
                f"{target:g}",
                Name(self.unit.energy or ""),
            )
            raise _NoAdviceError(said)
        # If the heat is at the top of its interval, it needs the least.
        less, more = (
            math.hypot(result[side] - value, self.gain.spread * gap) / kelvin
            for side in ("high", "low")
        )
        reaches = target if change == needed else value + self._rise(np.array([change])).item()
        return {
            "input": self.unit.energy,
            "change": change,
            "low": max(_digits(needed - less), floor),
            "high": max(_digits(needed + more), floor),
            "unit": self.unit.energy_unit,
            "present": self.present,
            "along": dict(self._along(change)),
            "reaches": rounded(reaches),
            "kelvin_per_unit": _digits(kelvin),
            "basis": self.gain.basis,
            "reasons": list(self._reasons(change, probe.is_too_soon_for(target))),
        }

    def _needed(self, gap: float, least: float, most: float) -> float:
        """By the model's own curve, so that a heat with that energy is predicted at the target."""
        if not (straight := gap / self.gain.kelvin) or self.gain.basis == "stated":
            return straight
        changes = np.linspace(0, most if gap > 0 else least, _AMOUNTS_TRIED)
        moved = np.abs(self._rise(changes))
        if (first := int(np.searchsorted(moved, abs(gap)))) < len(moved):
            between = slice(first - 1, first + 1)
            needed = float(np.interp(abs(gap), moved[between], changes[between]))
        else:
            needed = changes.item(-1) + straight * (1 - moved.item(-1) / abs(gap))
        # Trees have steps and flats, and a bath has none.
        return straight * min(max(needed / straight, 1 / MAX_RATIO), MAX_RATIO)

    def _rise(self, changes: Floats) -> Floats:
        """In °C, for those changes of energy."""
        rising = self.rising
        if not (rising and rising.effect and self.gain.basis == "records"):
            return self.gain.kelvin * changes
        # More energy suggests that a missing probe was cold, so the model's curve is then too flat.
        if np.isnan(rising.row) @ rising.space.each["weight"] >= MIN_WEIGHT:
            return self.gain.kelvin * changes
        cases = np.tile(rising.row, (len(changes) + 1, 1))
        cases[1:, rising.effect.columns] += changes[:, None] * rising.effect.along
        said = rising.temperature(cases)
        return np.asarray(said[1:] - said[0])

    def _along(self, change: float) -> Iterator[tuple[str, float]]:
        """The changes of the heat's other inputs that come with it. None goes below zero."""
        if (rising := self.rising) and (effect := rising.effect):
            for column, ratio in zip(effect.columns[1:], effect.along[1:], strict=True):
                if ratio and column in rising.heating:
                    floor = min(0.0, -rising.row.item(column))
                    yield rising.space.names[column], max(_digits(ratio * change), floor)

    def _reasons(self, change: float, is_too_soon: bool) -> Iterator[Message]:
        per = self.unit.energy_unit or Message("unit")
        effect = f"{float(f'{self.gain.kelvin:.2g}'):g}", per, Name(self.unit.energy or "")
        if self.gain.basis == "records":
            yield Message("This furnace's heats show {} °C for each {} of {}.", *effect)
        else:
            yield Message("The plant states {} °C for each {} of {}.", *effect)
            yield Message(
                "The prediction does not follow that effect, so make the change only once, and "
                "then take a probe."
            )
        if change < 0:
            yield Message(
                "If that energy is already in, it cannot be taken back: the bath must cool."
            )
        elif is_too_soon:
            yield Message("That takes longer than the time given. Ask again for a later tap.")


def _digits(amount: float) -> float:
    """Energy may be in any unit, so decimals would not do."""
    return float(four_digits(amount)) + 0.0
