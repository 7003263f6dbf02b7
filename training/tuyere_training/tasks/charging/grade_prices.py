"""The reward of Yu et al.: a forecaster stands for the furnace, and a classifier grades it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.expectation import in_plant_units
from tuyere_models.tasks.charging.levels import LEVELS, WALL
from tuyere_models.tasks.forecast.profiles import no_departures
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health.normal import SIGNALS, Normal
from tuyere_models.tasks.health.windows import SPAN, Windows
from tuyere_training.pipeline.signals import Signals

_AHEAD, _PERIODS = (
    4 * HOUR,
    2,
)  # of one forecast; and the forecasts that fill the classifier's window
_MIN_FUTURES = 10
# Points of η_CO that each grade costs while it lasts. Grades are not a scale, hence a table.
_PRICES = np.array([4.0, 3.0, 2.0, 1.5, 0.0, 0.3, 0.0, 0.0, 0.0])
_ROWS = [SIGNALS.index(name) for name in LEVELS[:WALL]]


@dataclass(frozen=True)
class GradePrices:
    at: Times  # from which each future is forecast
    # The furnace under an unchanged matrix, shape (at, SIGNALS, SPAN), as the classifier takes it:
    # the forecast signals, the blast held where it was, and NaN for the rest.
    futures: Floats
    normal: Normal
    classifier: Graph | None

    @classmethod
    def of(
        cls,
        forecast: Forecast,
        normal: Normal,
        classifier: Graph | None,
        signals: Signals,
        at: Times,
    ) -> Self:
        """For those of the times that are followed by four good hours."""
        # Here the blast is constant, which must not be taken for a frozen sensor.
        gates = [gate.model_copy(update={"frozen_after": None}) for gate in normal.gates]
        return cls(*_roll_forward(forecast, signals, at), normal.changed(gates=gates), classifier)

    def price(self, future: int, moves: Floats) -> float:
        """Of the grades in that future, if the levels stood higher by `moves`."""
        minutes = self.futures[future].copy()
        minutes[_ROWS] += in_plant_units(moves, self.normal)[:WALL, None]
        [chances] = Windows(minutes[None], self.normal).probabilities(self.classifier)
        return float(chances @ _PRICES)


def _roll_forward(forecast: Forecast, signals: Signals, at: Times) -> tuple[Times, Floats]:
    """A forecast is smoother than any furnace, so each gets the errors that another really had."""
    window = forecast.settings
    count, ahead = len(window.signals), _AHEAD // window.step
    means = np.array(signals.each(window.means, at, window.steps * window.step))
    # The furnace keeps the levels of the days before its start.
    context = np.array(signals.each(window.context, at, window.reach))
    truth = np.array(signals.each(partial(window.means, steps=ahead), at + _AHEAD, _AHEAD))
    errors = truth[:, :count] - _forecast(forecast, means, context, at)
    usable = np.isnan(errors).mean(axis=-1).max(axis=-1) < 0.1
    if usable.sum() < _MIN_FUTURES:
        raise InputError("too little of the history runs steadily for 4 h with every signal good")
    at, means, errors = at[usable], means[usable], np.nan_to_num(errors[usable])
    context, held = context[usable], window.since_stop(means).last[..., None]
    periods = []
    for period in range(_PERIODS):
        following = np.repeat(held, ahead, axis=-1)
        expected = _forecast(forecast, means, context, at + period * _AHEAD)
        # Where the forecaster gives no value, the signal returns to its starting value.
        expected = np.where(np.isnan(expected), held[:, :count], expected)
        following[:, :count] = expected + np.roll(errors, period + 1, axis=0)
        means = np.concatenate([means, following], axis=-1)[..., -window.steps :]
        periods.append(np.repeat(following, window.step // MINUTE, axis=-1))
    rolled, names = np.concatenate(periods, axis=-1), [each.signal for each in window.inputs]
    minutes = np.full((len(at), len(SIGNALS), SPAN), np.nan)
    for name in {*window.signals, "blast_volume"} & {*SIGNALS} & {*names}:
        minutes[:, SIGNALS.index(name)] = rolled[:, names.index(name), -SPAN:]
    return at, minutes


def _forecast(forecast: Forecast, means: Floats, context: Floats, at: Times) -> Floats:
    """Shape (at, signals, steps ahead), under an unchanged matrix."""
    inputs = forecast.settings.prepare(means, context, at)
    moves = forecast.moves(inputs, no_departures(len(at)))
    return forecast.settings.paths(moves, inputs).transpose(0, 2, 1)
