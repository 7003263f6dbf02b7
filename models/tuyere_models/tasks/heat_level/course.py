"""The hearth's course if nothing is changed: what the causes will do, and the drift beside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, known_mean
from tuyere_models.core.times import HOUR
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.estimates import estimate
from tuyere_models.tasks.heat_level import balance
from tuyere_models.tasks.heat_level.balance import CAUSES, MEASUREMENTS, PER_KG, Gain
from tuyere_models.tasks.heat_level.drift import AHEAD, PAST, Drift
from tuyere_models.tasks.heat_level.window import HeatWindow, Hours
from tuyere_models.tasks.silicon.task import ROUGHNESS_POWER
from tuyere_models.tasks.silicon.window import roughness

SHOWN = 8  # hours of an answer
DECIMALS = {balance.SI: 4, balance.IRON: 2}


class HeatModel(HeatWindow, frozen=True):
    drift: Drift
    factors: dict[str, float]  # by which the records have moved the balance's gains
    bands: dict[str, tuple[float, float]]  # of training, for a plant that states no target
    # By measurement and hour: what to add for the bounds, in `Course.scale`s.
    intervals: dict[str, list[tuple[float, float]]]

    @cached_property
    def rows(self) -> list[int]:
        """The places of its measurements among MEASUREMENTS."""
        return [MEASUREMENTS.index(name) for name in self.measurements]

    @cached_property
    def span(self) -> int:
        """The whole hours of a cast period."""
        return max(round(self.period / HOUR), 1)

    def gains(self, unit: BlastFurnace) -> dict[str, Gain]:
        return gains_of(self, unit, self.factors)

    def per_period(self, hourly: Floats) -> Floats:
        """From PAST + AHEAD hours to the means of the cast periods that end at each SHOWN hour."""
        return sum(hourly[..., PAST - n : PAST - n + SHOWN] for n in range(self.span)) / self.span


def gains_of(window: HeatWindow, unit: BlastFurnace, factors: dict[str, float]) -> dict[str, Gain]:
    """The plant file is read with each question, so a new figure in it needs no training."""
    iron, stated = balance.iron_rate(unit.production, window.usual), dict(unit.heat_gains)
    return {
        name: balance.gain_of(name, iron, window.usual, factors.get(name, 1), stated.get(name))
        for name in CAUSES
        if name in window.usual
    }


def acted(hours: Hours, gains: dict[str, Gain]) -> dict[str, Floats]:
    """Shape (PAST + AHEAD,): the level of each cause that the hearth feels, less the present."""
    felt = {}
    for name, past in hours.causes.items():
        before, present = past[: gains[name].lag // HOUR + 1].mean(), hours.present[name]
        ahead = np.full(AHEAD, present)
        felt[name] = gains[name].response(np.append(past, ahead) - before) + before - present
    return felt


def at_present(hourly: Floats) -> Floats:
    """The value between the last hour and the next."""
    return np.asarray(hourly[..., PAST - 1 : PAST + 1].mean(axis=-1))


@dataclass(frozen=True)
class Course:
    """Arrays are in each measurement's own unit, and have the measurement as their first axis."""

    model: HeatModel
    hours: Hours
    gains: dict[str, Gain]
    felt: dict[str, Floats]
    heat: Floats  # over PAST + AHEAD hours, without the scatter of casts
    value: Floats  # the readings' mean in the period up to each SHOWN hour
    scale: Floats  # the size of error to expect of that, up to a factor

    @classmethod
    def of(cls, model: HeatModel, hours: Hours, gains: dict[str, Gain]) -> "Course":
        felt, per_kg = acted(hours, gains), PER_KG[model.rows, None]
        caused = np.zeros((len(per_kg), PAST + AHEAD))
        for name, level in felt.items():
            caused += np.outer(gains[name].full[model.rows], level)
        unexplained = hours.measured - caused[:, :PAST]
        usual = np.array([model.usual[name] for name in model.measurements])
        level = np.where(hours.counts.any(axis=1), known_mean(unexplained), usual)[:, None]
        read, own, variance = model.drift.courses((unexplained - level) / per_kg, hours.counts)

        periods = hours.measured[:, PAST % model.span :].reshape(len(per_kg), -1, model.span)
        moves = np.array([model.moves[name] for name in model.measurements])
        rough = (roughness(known_mean(periods), moves) / moves)[:, None] ** ROUGHNESS_POWER
        scale = rough * per_kg * np.sqrt(variance[:, :SHOWN])
        value = model.per_period(level + caused + per_kg * read)
        return cls(model, hours, gains, felt, level + caused + per_kg * own, value, scale)

    def row(self, name: str) -> int:
        return self.model.measurements.index(name)

    def now(self, name: str) -> float:
        return float(at_present(self.heat[self.row(name)]))

    def estimates(self, name: str, more_coal: float = 0) -> dict[str, list[float]]:
        """The value and bounds at each SHOWN hour, if the coal rate is raised now by those t/h."""
        row = self.row(name)
        value = self.value[row]
        if more_coal:
            hourly = np.append(np.zeros(PAST), self.coal_step(name))
            value = value + more_coal * self.model.per_period(hourly)
        sides = np.array(self.model.intervals[name]).T * self.scale[row]
        three = np.array([value, *(value + sides)]).clip(*BlastFurnace.known[name].possible)
        return estimate(three.round(DECIMALS[name]).tolist())

    def coal_step(self, name: str) -> Floats:
        """Shape (AHEAD,): the effect in each hour of one t/h more coal from now on."""
        gain = self.gains[balance.COAL]
        return np.asarray(
            gain.full[MEASUREMENTS.index(name)] * gain.reached(np.arange(AHEAD) + 0.5)
        )

    def on_its_way(self, names: list[str]) -> list[dict[str, Any]]:
        """For each cause, the effect on those measurements that is still to come."""
        causes = []
        for cause, felt in self.felt.items():
            gain, to_come = self.gains[cause], -at_present(felt)
            path = np.append(to_come, self.model.per_period(felt) + to_come)
            effects = {
                n: ((gain.full[MEASUREMENTS.index(n)] * path).round(DECIMALS[n]) + 0.0).tolist()
                for n in names
            }
            change = self.hours.present[cause] - float(self.hours.causes[cause][-SHOWN:].mean())
            causes.append(
                {
                    "cause": cause,
                    "change": round(change, 2) + 0.0,
                    "effect": {name: each[0] for name, each in effects.items()},
                    "course": {name: each[1:] for name, each in effects.items()},
                    "basis": gain.basis,
                }
            )
        return causes
