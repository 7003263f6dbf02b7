"""The baseline of each episode: the forecast of the furnace under an unchanged matrix.

A matrix's effect is added to this, so the forecaster is rolled forward once for each start, and
not again for each episode.
"""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.data.history import History
from tuyere_models.tasks.charging.matrix_history import DECISION_PERIOD
from tuyere_models.tasks.forecast.profiles import no_departures
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health.normal import SIGNALS

DECISIONS = 10  # in an episode, as in the paper
PERIOD = DECISION_PERIOD // MINUTE
_MIN_STARTS = 10


@dataclass(frozen=True)
class Futures:
    at: Times
    # Shape (starts, SIGNALS, minutes), as the health classifier takes them: the forecast signals,
    # the blast held where it was, and NaN for the rest. Two extra periods precede the episode.
    minutes: Floats


def roll_forward(forecast: Forecast, history: History, at: Times, seed: int) -> Futures:
    """From those of the times `at` that are followed by four good hours.

    A forecast is smoother than any furnace, so each gets the errors that another one really had.
    """
    window, random = forecast.settings, np.random.default_rng(seed)
    count, ahead = len(window.signals), DECISION_PERIOD // window.step
    means = window.means(history, at)
    truth = window.means(history, at + ahead * window.step, ahead)[:, :count]
    errors = truth - _forecast(forecast, means, at)
    usable = np.isnan(errors).mean(axis=-1).max(axis=-1) < 0.1
    if usable.sum() < _MIN_STARTS:
        raise InputError("too little of the history runs steadily for 4 h with every signal good")
    at, means, errors = at[usable], means[usable], np.nan_to_num(errors[usable])
    held = window.prepare(means, at).last[..., None]
    periods = []
    for decision in range(DECISIONS + 2):
        following = np.repeat(held, ahead, axis=-1)
        expected = _forecast(forecast, means, at + decision * DECISION_PERIOD)
        # Where the forecaster gives no value, the signal returns to its starting value.
        expected = np.where(np.isnan(expected), held[:, :count], expected)
        following[:, :count] = expected + random.permutation(errors)
        means = np.concatenate([means, following], axis=-1)[..., -window.steps :]
        periods.append(np.repeat(following, PERIOD // ahead, axis=-1))
    rolled, names = np.concatenate(periods, axis=-1), [each.signal for each in window.inputs]
    minutes = np.full((len(at), len(SIGNALS), rolled.shape[-1]), np.nan)
    for name in {*window.signals, "blast_volume"} & {*SIGNALS} & {*names}:
        minutes[:, SIGNALS.index(name)] = rolled[:, names.index(name)]
    return Futures(at, minutes)


def _forecast(forecast: Forecast, means: Floats, at: Times) -> Floats:
    """Shape (at, signals, steps ahead), under an unchanged matrix."""
    inputs = forecast.settings.prepare(means, at)
    moves = forecast.moves(inputs, no_departures(len(at)))
    return forecast.settings.paths(moves, inputs).transpose(0, 2, 1)
