"""The measured heats of a history, with their inputs and the heats before each."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.data.events import SAME_EVENT_WITHIN, Event
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, TARGET_TEMPERATURE
from tuyere_models.data.leaks import find_leaks
from tuyere_models.files.columns import SIMULATED
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Needs, Question
from tuyere_models.tasks.tap_temperature.drift import (
    REMEMBERED,
    STAGES_REMEMBERED,
    EarlierHeats,
    heats_before,
)
from tuyere_models.tasks.tap_temperature.inputs import heat_inputs
from tuyere_models.tasks.tap_temperature.probe import MINUTES_SINCE_PROBE, PROBE, probe_time_inputs
from tuyere_models.tasks.tap_temperature.requirements import MIN_HEATS
from tuyere_models.tasks.tap_temperature.task import tap_temperatures
from tuyere_training.pipeline.evaluation import Split
from tuyere_training.pipeline.records import Records

MAX_INPUTS = 300


@dataclass(frozen=True)
class Heats:
    """The heats, in time order. Arrays have a row for each measured heat."""

    records: Records
    events: list[Event]  # every heat, measured or not
    position: Ints  # of each measured heat in `events`
    time: Times
    temperature: Floats
    before: Ints  # (heats, REMEMBERED): rows of the earlier heats, newest last; −1 for none
    names: list[str]
    values: Floats  # (heats, inputs)
    impossible: Mask
    unused: list[str]  # inputs that are constant or absent in training
    notes: list[str]

    @property
    def split(self) -> Split:
        return Split(len(self.time))

    @property
    def mean(self) -> float:
        return float(self.temperature[self.split.training].mean())

    @property
    def staged(self) -> bool:
        totals = self.records.unit.staged.values()
        return any(name in each for name in self.names for each in totals)

    def earlier(self, expected: Floats, rows: slice, staged: bool = False) -> EarlierHeats:
        """The heats before each of those rows. `expected` is what each heat's inputs predict."""
        before = self.before[rows]
        there = before >= 0
        measured = np.where(there, self.temperature[before], np.nan)
        ago = np.where(there, self.time[rows, None] - self.time[before], np.inf)
        residual = measured - expected[before.clip(min=0)]
        return EarlierHeats(
            measured, np.where(staged & (ago > STAGES_REMEMBERED), np.nan, residual), ago
        )

    def question(self, row: int, needs: Needs) -> Question:
        """The service's question about the heat, once it and its temperature have been posted."""
        unit, last = self.records.unit, self.position[row]
        heat = self.events[last]
        first = last
        while first and self.events[first - 1].time >= heat.time - SAME_EVENT_WITHIN:
            first -= 1
        samples = self.records.samples.between(heat.time - needs.history, heat.time, unit.held_tags)
        answers = unit.signal(TAP_TEMPERATURE).tags
        return Question(
            unit,
            heat.time,
            samples if needs.history else {},
            self.events[max(first - REMEMBERED, 0) : last + 1],
            {tag: cell for tag, cell in heat.body.items() if tag not in answers} | {HEAT: heat.key},
        )


def read_heats(records: Records) -> Heats:
    unit, events = records.unit, [event for event in records.events if event.kind == HEAT]
    temperature = tap_temperatures(events, unit)
    position = np.flatnonzero(~np.isnan(temperature))
    if len(position) < MIN_HEATS:
        raise InputError(
            f"{len(position)} heats have a possible tap_temperature, and training needs "
            f"{MIN_HEATS}. If its column has another name or unit, give it an entry in the plant "
            "file"
        )
    measured, temperature = [events[n] for n in position], temperature[position]
    time, row_of = np.array([heat.time for heat in measured]), np.full(len(events), -1)
    row_of[position] = np.arange(len(position))
    before = np.full((len(position), REMEMBERED), -1)
    for row, heat in zip(before, measured, strict=True):
        _, earlier = heats_before(events, heat.key, heat.time)
        row[REMEMBERED - len(earlier) :] = row_of[earlier]

    names = _input_names(unit, measured)
    bodies, training = [heat.body for heat in measured], Split(len(time)).training
    values, impossible = heat_inputs(bodies, time, names, unit, records.history)
    _require(unit, [n for n, each in zip(names, values.T, strict=True) if np.isnan(each).all()])
    unused = [n for n, each in zip(names, values[training].T, strict=True) if not _varies(each)]
    notes = [f"Not used, as constant or absent in training: {', '.join(unused)}."] if unused else []
    leaks = find_leaks(names, values[training], temperature[training])
    # An input that the plant file lists is trusted to be known before tapping.
    listed = unit.inputs is not None
    advice = "If it is known only after tapping, take it out of `inputs`: it flatters every score"
    advice = advice if listed else "It is left out; to use it, list it among the unit's `inputs`"
    notes = [
        f"{name} gives the target away: {how}. {advice}." for name, how in leaks.items()
    ] + notes
    if not listed:
        notes.append(
            "The plant file lists no `inputs`, so every numeric column is one. A column that is "
            "known only after tapping would flatter these scores."
        )
    notes.append(_probe_check(names, unit))
    kept = [
        n for n, name in enumerate(names) if name not in unused and (listed or name not in leaks)
    ]
    inputs = [names[n] for n in kept], values[:, kept], impossible[:, kept]
    return Heats(records, events, position, time, temperature, before, *inputs, unused, notes)


def _probe_check(names: list[str], unit: Unit) -> str:
    found = probe_time_inputs(names, unit)
    if PROBE in {*names, *unit.signals} and found:
        return f"Answers are checked against the probe, with {', '.join(found)} as the time since."
    return (
        "Answers cannot be checked against the probe. For that, give the plant file an entry for "
        f"{PROBE} and for {MINUTES_SINCE_PROBE}, each with its tag and unit."
    )


def _input_names(unit: Unit, heats: list[Event]) -> list[str]:
    names = set(unit.inputs or ())
    if unit.inputs is None:
        columns = {
            n for heat in heats for n, cell in heat.body.items() if not isinstance(cell, str)
        }
        names = {*unit.signals, *(columns - unit.claimed_tags)} - {TAP_TEMPERATURE, SIMULATED, HEAT}
    if (energy := ArcFurnace.of(unit).energy_input) and unit.inputs is None:
        # A model that knew the target would predict it, whatever the energy.
        names = names - {TARGET_TEMPERATURE} | {energy}
    names = (names - unit.staged.keys()).union(*unit.staged.values())
    if len(names) > MAX_INPUTS:
        raise InputError(f"there are {len(names)} inputs: list at most {MAX_INPUTS} as `inputs`")
    return sorted(names)


def _require(unit: Unit, absent: list[str]) -> None:
    for name, totals in unit.staged.items():
        if set(totals) <= set(absent):
            raise InputError(
                f"no heat has stage totals of {name}. They need the heat's "
                f"`{ArcFurnace.of(unit).start_column}` "
                f"column, and samples of {unit.signal(name).tags[0]} at most two minutes apart "
                "from then on: give their file as a further --data"
            )
    if empty := [
        name for name in absent if name in (*(unit.inputs or ()), ArcFurnace.of(unit).energy)
    ]:
        raise InputError(f"no heat has a good value for the unit's inputs {', '.join(empty)}")


def _varies(column: Floats) -> bool:
    return len(np.unique(column[~np.isnan(column)])) > 1
