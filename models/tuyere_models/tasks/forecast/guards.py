"""The forecast's guards: which inputs are left out or doubted, and how calm an answer may be."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.blast import all_silent
from tuyere_models.data.dangers import RISING, rising_upset, unusual, way_back, with_others
from tuyere_models.data.history import History
from tuyere_models.data.screening import Screened, screen
from tuyere_models.data.windows import fill_from_past
from tuyere_models.tasks.forecast.window import HORIZON, ForecastWindow, Inputs


@dataclass(frozen=True)
class Findings:
    """Of one window, by signal."""

    unfit: dict[str, Withheld]
    notes: dict[str, str] = field(default_factory=dict)  # of single assays that are left out
    unusual: dict[str, str] = field(default_factory=dict)  # used, though they may be wrong
    refusal: Withheld | None = None  # of the whole answer

    def fields(self, forecast: Container[str], unfelt: Container[str]) -> dict[str, list[str]]:
        """What the result gains. A signal that is `forecast` has its fault under `withheld`."""
        ignored = {name: why.message for name, why in self.unfit.items() if name not in forecast}
        felt = [note for name, note in self.unusual.items() if name not in unfelt]
        reasons = dict.fromkeys([*ignored.values(), *self.notes.values(), *felt])
        return {"ignored": list(ignored), "reasons": list(reasons)}


def screened_inputs(
    window: ForecastWindow, history: History, at: Times
) -> tuple[Floats, list[Screened], Inputs]:
    """The means and the models' inputs, without what screening finds in each row."""
    assayed = {
        each.signal: each.usual
        for each in window.inputs
        if not each.regular and each.signal in history and not history[each.signal].held
    }
    means, span = window.means(history, at), window.steps * window.step
    screened = [screen(history, window.inputs, assayed, t, span, HORIZON) for t in at.tolist()]
    for row, own in enumerate(screened):
        if own.history is not history:
            means[row] = window.means(own.history, at[[row]])[0]
    without = np.array([[each.signal in own.faults for each in window.inputs] for own in screened])
    return means, screened, window.prepare(means, at, without)


def findings(
    window: ForecastWindow,
    screened: Screened,
    unfit: dict[str, Withheld],
    means: Floats,
    running: int,
) -> Findings:
    """`means` are of one window, and `unfit` has a reason for each input that it lacks."""
    since_stop = means[:, window.steps - running :]
    # Only a stop that the window shows: a window may also just be short.
    restarted = not np.isnan(means[0, : window.steps - running]).all()
    filled, age = fill_from_past(means)
    lasting = _lasting(window)
    newest, reasons, odd = {}, {}, {}
    for n, each in enumerate(window.inputs):
        name = each.signal
        newest[name] = filled[n, -1] if age[n, -1] <= each.fill else np.nan
        if name in screened.faults and not np.isnan(newest[name]):
            reasons[name] = screened.faults[name]
        elif name in unfit:
            reasons[name] = unfit[name]
        elif note := unusual(each, each.usual, each.scale, since_stop[n], newest[name], lasting):
            odd[name] = _unsettled(name).message if restarted else note
        if restarted and name in unfit and unfit[name].code == "unfamiliar":
            reasons[name] = _unsettled(name)
    if refusal := rising_upset(window.inputs, newest):
        refusal = with_others(refusal, list(reasons | odd))
    elif not running and sum(each.regular for each in window.inputs) > 1:
        refusal = all_silent(window.signals[0], (window.inputs[0].fill + 1) * window.step)
    return Findings(reasons, screened.notes, odd, refusal)


def _lasting(window: ForecastWindow) -> int:
    """The steps for which a move must have stood to be no spike."""
    return max(HOUR // window.step, 2)


def _unsettled(signal: str) -> Withheld:
    return Withheld("off_blast", f"{signal} is far from its usual value after a stop or gap.")


def keep_dangers(window: ForecastWindow, paths: Floats, means: Floats, found: Findings) -> None:
    """Lifts `paths`, shape (value, low and high; steps ahead; signals), where they are too calm."""
    for n, each in enumerate(window.inputs):
        if each.signal in RISING and each.signal not in found.unfit:
            lately = fill_from_past(means[n])[0][-_lasting(window) :]
            value, _, high = paths[..., n]
            if (level := float(lately.min())) > each.usual:
                floor = level - way_back(level, each.usual, each.scale)
                paths[..., n] += (floor - value).clip(min=0)
            if each.signal in found.unusual:  # nothing says that so rare a rise will pass
                np.maximum(high, lately[-1], out=high)
