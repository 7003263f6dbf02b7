"""The change of coal rate that brings the hearth's course closest to the middle of its bands."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name, sentences
from tuyere_models.core.times import HOUR, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.heat import CoalLimits
from tuyere_models.tasks.heat_level import balance
from tuyere_models.tasks.heat_level.balance import COAL, IRON, MEASUREMENTS, PER_KG, SI
from tuyere_models.tasks.heat_level.course import Course
from tuyere_models.tasks.heat_level.drift import AHEAD, PAST
from tuyere_models.tasks.heat_level.window import HeatWindow

# Chosen on simulated furnaces whose gains and delays differ from the model's.
_HORIZON = 5 * HOUR  # after coal's dead time, up to which the course is judged
_DAMPING = 0.8  # share of the best change; all of it would partly be taken back hours later
_MIN_CHANGE = 3.0  # kg of coke per tonne that a change must be worth
_MAX_CHANGE = 15.0  # kg of coal per tonne in one advice, unless the plant states its own
_MIN_FLAME, _FLAME_MARGIN = 2050.0, 100.0  # °C; and K under a usual flame that is near that
_SHOWN = {SI: "{:.2f} %", IRON: "{:.0f} °C"}
CHILLED = Message(
    "The hearth is chilled. More coal would first cool the raceway further: charge extra coke, "
    "consider less blast, and look for a water leak."
)


class Flame(NamedTuple):
    temperature: float  # °C, at the present coal rate
    cooling: float  # K for one t/h more

    def after(self, change: float) -> float:
        return self.temperature - self.cooling * change


def flame_of(course: Course, unit: BlastFurnace) -> Flame | None:
    """The plant's own figure, if it has one for the last hour; or else an estimate."""
    hours, usual = course.hours, course.model.usual
    if COAL not in hours.present:
        return None
    causes, iron = usual | hours.present, balance.iron_rate(unit.production, usual)
    cooling = balance.flame_cooling(causes, iron)
    if balance.FLAME in hours.means and 1500 < (own := hours.means[balance.FLAME][-1]) < 2800:
        return Flame(float(own - cooling * (causes[COAL] - hours.causes[COAL][-1])), cooling)
    return Flame(balance.flame_temperature(causes, iron), cooling)


def unstated(unit: BlastFurnace, window: HeatWindow) -> Withheld | None:
    """The reason, if the plant file lacks something that advice needs, or has it wrong."""
    if unit.production and not balance.suits(unit.production, window.usual):
        return Withheld.of(
            "not_configured",
            "A production of {} t a day does not suit this furnace's blast and coal. An engineer "
            "should check their units of measure.",
            f"{unit.production:g}",
        )
    measurements = window.measurements
    keys = {
        f"targets.{measurements[-1]}": any(getattr(unit.targets, n) for n in measurements),
        "production": unit.production,
        "coal.limits": unit.coal,
    }
    if not (lacking := [key for key, stated in keys.items() if not stated]):
        return None
    return Withheld.of(
        "not_configured", "There is no advice until the plant file states {}.", ", ".join(lacking)
    )


@dataclass(frozen=True)
class Choice:
    """What to do with the coal, for a plant that has stated all that advice needs."""

    course: Course
    unit: BlastFurnace
    coal: CoalLimits
    bands: Mapping[str, tuple[float, float]]  # of the measurements that are fit to act on
    targets: Mapping[str, tuple[float, float]]  # those of them that the plant has stated
    present: float
    flame: Flame
    is_chilled: bool

    def made(self) -> tuple[float, list[Message]] | Withheld:
        """The coal rate, and the reasons for it."""
        wanted, (lowest, highest) = self._wanted, self.coal.limits
        if conflict := self.conflict(wanted):
            wanted = 0.0
        allowed, limit = self._allowed(wanted)
        if not len(allowed):
            if self.is_chilled:
                return Withheld("chill", CHILLED)
            return Withheld.of(
                "outside_limits",
                "The coal rate is {} t/h, and no safe change brings it within {} to {} t/h.",
                *(f"{each:g}" for each in (self.present, lowest, highest)),
            )
        rate = round(float(allowed[np.abs(allowed - self.present - wanted).argmin()]), 4)
        if self.is_chilled:
            return rate, [self._action(rate), CHILLED]
        if not lowest <= self.present <= highest:
            limit = Message("The coal rate is outside the plant's limits.")
        why = sentences(self._outlook(), *self._coming())
        basis = _BASES[self.course.gains[COAL].basis]
        return rate, [self._action(rate), why, limit or conflict or basis]

    def conflict(self, change: float) -> Message | None:
        """Why not to make that change: it would push a measurement further out of its band.

        One with a target has been weighed already, so it counts only if it would stay out.
        """
        course = self.course
        for name, (low, high) in self.bands.items():
            now = course.now(name)
            later = course.held[course.row(name), -1] if name in self.targets else now
            shown = Name(name), _SHOWN[name].format(now)
            if change < 0 and max(now, later) < low:
                return Message("{} is low, at {}, so no less coal is advised.", *shown)
            if change > 0 and min(now, later) > high:
                return Message("{} is high, at {}, so no more coal is advised.", *shown)
        return None

    @property
    def flame_room(self) -> float:
        """The t/h of coal that may be added before the flame reaches its floor."""
        return max(self.flame.temperature - self._flame_floor, 0) / self.flame.cooling

    @property
    def _flame_floor(self) -> float:
        usual = self.course.model.usual
        flame = usual.get(balance.FLAME) or balance.flame_temperature(usual, self._iron)
        return self.coal.min_flame_temperature or round(min(_MIN_FLAME, flame - _FLAME_MARGIN))

    @property
    def _iron(self) -> float:
        return balance.iron_rate(self.unit.production, self.course.model.usual)

    @cached_property
    def _wanted(self) -> float:
        """t/h: the best change for the held course, as far as it does not worsen the forecast."""
        course, gain = self.course, self.course.gains[COAL]
        # A slow furnace is judged for longer, or it would be driven hard to show an early effect.
        hours = min((gain.dead_time + max(_HORIZON, gain.lag)) // HOUR, AHEAD)
        reached = gain.reached(np.arange(0.5, hours, dtype=float))
        best = _DAMPING * self._least_squares(
            lambda name: course.heat[course.row(name), PAST : PAST + hours],
            lambda name: gain.cautious[MEASUREMENTS.index(name)] * reached,
        )
        if course.coal_effect(SI).any():
            best = float(
                np.median([0, best, 2 * self._least_squares(course.unaided, course.coal_effect)])
            )
        worth = abs(best) * float(np.mean(gain.cautious / PER_KG))
        # The operator is shown the forecast, so it must end on the side that the change corrects.
        is_needed = any(best * self._off(n, course.forecast(n))[-1] < 0 for n in self.targets)
        return best if worth >= _MIN_CHANGE and is_needed and not self.is_chilled else 0.0

    def _least_squares(
        self, course: Callable[[str], Floats], effect: Callable[[str], Floats]
    ) -> float:
        """The t/h that bring a course nearest to the bands' middles, each in its own width."""
        off = np.array([self._off(name, course(name)) for name in self.targets])
        step = np.array([effect(name) / (high - low) for name, (low, high) in self.targets.items()])
        return -float((step * off).sum() / (step**2).sum())

    def _off(self, name: str, values: Floats) -> Floats:
        low, high = self.targets[name]
        return (values - (low + high) / 2) / (high - low)

    @cached_property
    def _main(self) -> str:
        """The measurement that calls most for the change, or else is farthest from its middle."""
        off = {name: self._off(name, self.course.forecast(name))[-1] for name in self.targets}
        return max(off, key=lambda name: -self._wanted * off[name] or abs(off[name]))

    def _allowed(self, wanted: float) -> tuple[Floats, Message | None]:
        """The rates that may be advised, and what keeps them from the `wanted` change."""
        coal, present = self.coal, self.present
        reach = coal.max_change or max(_MAX_CHANGE * self._iron / 1000, coal.step)
        room = 0 if self.is_chilled else self.flame_room
        lowest, highest = max(coal.limits[0], present - reach), min(coal.limits[1], present + reach)
        steps = lowest / coal.step - 1e-9, min(highest, present + room) / coal.step + 1e-9
        rates = np.arange(math.ceil(steps[0]), math.floor(steps[1]) + 1, dtype=float) * coal.step
        if coal.limits[0] <= present <= coal.limits[1]:
            rates = np.append(present, rates[np.abs(rates - present) > coal.step / 2])

        limit = None
        if wanted > room < min(reach, coal.limits[1] - present):
            limit = Message(
                "More coal would take the flame under {} °C: warm the hearth with coke or with "
                "hotter blast.",
                f"{self._flame_floor:g}",
            )
        elif not coal.limits[0] <= present + np.clip(wanted, -reach, reach) <= coal.limits[1]:
            limit = Message("The limits on coal leave too little room: change the coke rate.")
        return rates, limit

    def _action(self, rate: float) -> Message:
        shown, wait = f"{rate:g}", duration(self.course.gains[COAL].dead_time)
        if rate > self.present:
            return Message("Raise coal to {} t/h; the iron will not show it for {}.", shown, wait)
        if rate < self.present:
            return Message("Lower coal to {} t/h; the iron will not show it for {}.", shown, wait)
        return Message("Hold coal at {} t/h.", shown)

    def _outlook(self) -> Message:
        name = self._main
        expected, band = self.course.estimates(name)["value"][-1], self.targets[name]
        return Message(
            "Without a change, {} is expected at {} in 8 h, and the middle of its target is {}.",
            Name(name),
            *map(_SHOWN[name].format, (expected, sum(band) / 2)),
        )

    def _coming(self) -> list[Message]:
        """The cause with the most still to come, if that is worth as much as a change."""
        name = self._main
        effects = {
            cause: self.course.to_come(cause)[MEASUREMENTS.index(name)]
            for cause in self.course.felt
        }
        cause = max(effects, key=lambda each: abs(effects[each]))
        if abs(effects[cause]) < _MIN_CHANGE * PER_KG[MEASUREMENTS.index(name)]:
            return []
        shown = _SHOWN[name].replace(":", ":+").format(effects[cause])
        return [Message("That includes {} still to come from {}.", shown, Name(cause))]


_BASES = {
    "heat_balance": Message("The effect of coal is from a heat balance, scaled to this furnace."),
    "plant": Message("The effect of coal is the one that the plant has stated."),
    "data": Message("The effect of coal is from a heat balance, adjusted to the plant's records."),
}
