"""The hearth's course: what the causes will do, and the drift beside them.

Advice steers the *held* course, in which every cause stays as it is and the drift is all that
fades. The forecast blends that with a *plain* one, the level of the last days plus what is on its
way, and adds the `trends`. Both rise with more coal, and so does any blend of them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, known_mean
from tuyere_models.core.times import HOUR
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.estimates import estimate
from tuyere_models.tasks.heat_level import balance
from tuyere_models.tasks.heat_level.balance import CAUSES, MEASUREMENTS, PER_KG, Gain
from tuyere_models.tasks.heat_level.drift import AHEAD, PAST, SHOWN, Drift, per_period
from tuyere_models.tasks.heat_level.trends import level_columns, levels, trends
from tuyere_models.tasks.heat_level.window import HeatWindow, Hours
from tuyere_models.tasks.silicon.task import LEVEL_POWER
from tuyere_models.tasks.silicon.window import roughness, usual_size

DECIMALS = {balance.SI: 4, balance.IRON: 2}
# kg of coke per tonne. A larger effect counts for less in the plain course: operators meet it with
# coke, which is not recorded.
_LARGE = 10.0
_MIN_LEVEL = 0.3  # share of the usual Si, under which errors shrink no further


class Blend(BaseModel, frozen=True):
    """Each list has an entry for each SHOWN hour."""

    shares: list[float]  # of the held course, from 0 to 1
    weights: list[list[float]]  # of the trends
    intervals: list[tuple[float, float]]  # what to add for the bounds, in `Course.scale`s


class HeatModel(HeatWindow, frozen=True):
    drift: Drift
    factors: dict[str, float]  # by which the records have moved the balance's gains
    bands: dict[str, tuple[float, float]]  # of training, for a plant that states no target
    blends: dict[str, Blend]  # by measurement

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
        return per_period(hourly, self.span)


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
    return (hourly[..., PAST - 1] + hourly[..., PAST]) / 2


def _unrest(model: HeatModel, hours: Hours, level: Floats) -> Floats:
    """Errors grow with the readings' moves between periods, and with their spread in the window."""
    periods = known_mean(hours.measured[:, PAST % model.span :].reshape(len(level), -1, model.span))
    moves = np.array([model.moves[name] for name in model.measurements])
    spread = usual_size(np.abs(periods - level[:, None]), moves)
    return np.asarray(np.sqrt(roughness(periods, moves) * spread) / moves)


@dataclass(frozen=True)
class Course:
    """Arrays are in each measurement's own unit, and have the measurement as their first axis."""

    model: HeatModel
    hours: Hours
    gains: dict[str, Gain]
    felt: dict[str, Floats]
    heat: Floats  # the held course over PAST + AHEAD hours, without the scatter of casts
    # These four are of the readings' mean in the period up to each SHOWN hour.
    held: Floats
    plain: Floats
    coming: Floats  # the causes' part of `plain`
    scale: Floats  # the size of error to expect, up to a factor
    trends: Floats  # one row for all measurements

    @classmethod
    def of(cls, model: HeatModel, hours: Hours, gains: dict[str, Gain]) -> "Course":
        felt, per_kg, level = acted(hours, gains), PER_KG[model.rows, None], levels(model, hours)
        table = np.array([*felt.values()]).reshape(-1, PAST + AHEAD)
        sizes = np.array([(gains[name].full, gains[name].cautious) for name in felt])
        shown, caused = (
            sizes.reshape(-1, 2, len(PER_KG))[..., model.rows].transpose(1, 2, 0) @ table
        )
        coming = model.per_period(shown) - at_present(shown)[:, None]
        coming = _LARGE * per_kg * np.arcsinh(coming / (_LARGE * per_kg))
        measured = (hours.measured - level[:, None]) / per_kg
        kriged = model.drift.kriged(measured, caused / per_kg, hours.counts, model.span)
        heat, held = (level[:, None] + per_kg * each for each in (kriged.heat, kriged.readings))

        plain = level[:, None] + coming
        scale = _unrest(model, hours, level)[:, None] * per_kg * np.sqrt(kriged.variance)
        usual = np.array([[model.usual[name]] for name in model.measurements])
        scale *= (((plain + held) / 2 / usual).clip(min=_MIN_LEVEL)) ** LEVEL_POWER
        return cls(
            model, hours, gains, felt, heat, held, plain, coming, scale, trends(model, hours, level)
        )

    def row(self, name: str) -> int:
        return self.model.measurements.index(name)

    def now(self, name: str) -> float:
        return float(at_present(self.heat[self.row(name)]))

    def forecast(self, name: str) -> Floats:
        """Shape (SHOWN,)."""
        blend, row = self.model.blends[name], self.row(name)
        blended = self.plain[row] + (self.held[row] - self.plain[row]) * blend.shares
        return np.asarray(blended + np.dot(blend.weights, self.trends))

    def unaided(self, name: str) -> Floats:
        """The forecast without the level's return, which is the operators' work and so advice's."""
        columns, weights = level_columns(self.model), np.array(self.model.blends[name].weights)
        return np.asarray(self.forecast(name) - weights[:, columns] @ self.trends[columns])

    def coal_effect(self, name: str) -> Floats:
        """Shape (SHOWN,): what one t/h more coal from now on adds to the forecast."""
        gain = self.gains[balance.COAL]
        reached = self.model.per_period(gain.reached(np.arange(0.5 - PAST, AHEAD, dtype=float)))
        return np.asarray(gain.full[MEASUREMENTS.index(name)] * reached)

    def estimates(self, name: str, more_coal: float = 0) -> dict[str, list[float]]:
        """The forecast and its bounds, if the coal rate is raised now by those t/h."""
        value = self.forecast(name) + (more_coal and more_coal * self.coal_effect(name))
        # The balance is linear, and would take a hearth without coal to no silicon at all.
        value = value.clip(min=min(BlastFurnace.known[name].typical[0], self.now(name)))
        sides = np.array(self.model.blends[name].intervals).T * self.scale[self.row(name)]
        three = np.array([value, *(value + sides)]).clip(*BlastFurnace.known[name].possible)
        return estimate(three.round(DECIMALS[name]).tolist())

    def to_come(self, cause: str) -> Floats:
        """Shape (MEASUREMENTS,): all of a cause's effect that has not yet shown."""
        return -self.gains[cause].full * at_present(self.felt[cause])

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
