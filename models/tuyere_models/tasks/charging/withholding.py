"""Whether the furnace and its data are fit for charging advice."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.charging import caveats
from tuyere_models.tasks.charging.levels import LEVELS, RESTART_HOURS, WALL, Hours, hours_until
from tuyere_models.tasks.forecast.profiles import no_departures
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health import watch
from tuyere_models.tasks.health.normal import Normal

_MIN_HOURS = 6  # of the last RESTART_HOURS, this many need good values
_UNCHANGED = no_departures(1)  # for a forecast that ignores changes of matrix


@dataclass(frozen=True)
class FurnaceChecks:
    forecast: Forecast
    normal: Normal
    guarded: bool

    def now(
        self, unit: BlastFurnace, history: History, at: int, health: Outcome
    ) -> Withheld | None:
        if isinstance(health, Withheld):
            return health
        if watch.is_disturbed(health):
            signs = health["reasons"] + self.doubts(unit, history, at)
            return watch.disturbed_now(health["grade"], signs)
        if hours_until(history, self.normal, at, RESTART_HOURS).stopped.any():
            return Withheld.of(
                watch.RESTART,
                "pressure_drop shows a stop or an hour's gap within the last {} h, and the "
                "furnace may not have settled.",
                RESTART_HOURS,
            )
        return self.forecast.refusal(history, at, LEVELS[:WALL])

    def since_due(
        self, unit: BlastFurnace, history: History, grades: watch.Grades, expires: int
    ) -> Withheld | None:
        if found := watch.first_disturbance(grades):
            signs = [*found.signs, *self.doubts(unit, history, found.time)]
            return watch.voided(found._replace(signs=signs), expires)
        return watch.first_ungraded(grades, expires)

    def forecast_at(self, history: History, at: int, matrices: Floats = _UNCHANGED) -> Outcome:
        return self.forecast.answer_each(history, np.array([at]), matrices)[0]

    def doubts(self, unit: BlastFurnace, history: History, at: int) -> list[Message]:
        """A wrong reading can look like an upset."""
        if not self.guarded:
            return []
        return caveats.forecast_doubts(self.forecast_at(history, at), unit)


def if_complete(forecast: Outcome) -> Outcome:
    """The forecast, or the reason why it lacks a level that advice needs."""
    lacking = {} if isinstance(forecast, Withheld) else forecast["withheld"]
    return next((Withheld(**lacking[name]) for name in LEVELS[:WALL] if name in lacking), forecast)


def check_hours(hours: Hours) -> Withheld | None:
    good = (~np.isnan(hours.levels[-RESTART_HOURS:, :WALL])).sum(axis=0)
    if good.min() >= _MIN_HOURS:
        return None
    short = Withheld.of(
        "short_history",
        "{} has {} good hours at normal blast in the last {} h, and advice needs {}.",
        Name(LEVELS[good.argmin()]),
        good.min(),
        RESTART_HOURS,
        _MIN_HOURS,
    )
    if good.max() >= _MIN_HOURS:
        return short
    return short.adding(
        Message("An hour does not count if blast_volume or pressure_drop is far too low.")
    )


def when_due(refusal: Withheld, expires: int) -> Withheld:
    return refusal.adding(
        Message(
            "That was the state when this advice was due. New advice is due at {}.", iso(expires)
        )
    )
