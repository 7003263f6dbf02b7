"""The forecast's guards: which inputs are left out or doubted, and how calm an answer may be."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Name
from tuyere_models.core.times import HOUR, MINUTE, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.blast import all_silent, blast_below
from tuyere_models.data.doubts import RISING, Findings, deviation, max_recovery
from tuyere_models.data.history import History
from tuyere_models.data.screening import Screened, screen
from tuyere_models.data.windows import fill_from_past
from tuyere_models.tasks.forecast.window import HORIZON, MIN_RUNNING, ForecastWindow, SinceStop

# An operator who cuts the blast lowers all three, and each has a sensor of its own.
_CUT_SIGNALS = ("blast_volume", "blast_pressure", "top_pressure")
DEEP_CUT = 0.8  # of the usual value; a routine trim or a stove change takes off less
HANG = 10 * MINUTE  # without descent, as in the health grade: about the time of one charge
_STALLED = 0.2  # of the distance that the stock line usually covers in that time
_TIGHT = 1.1  # of the usual pressure drop for the flow: about where an upset begins
_MIN_HANG_STEPS = 5  # longer steps average the stock line's movement away


def screened_inputs(
    window: ForecastWindow, history: History, at: Times
) -> tuple[Floats, list[Screened], SinceStop]:
    """The step means, each row's screening, and what is usable without what it rejects."""
    assayed = {
        each.signal: each.usual
        for each in window.inputs
        if not each.regular and each.signal in history and not history[each.signal].held
    }
    means, shape = window.means(history, at), (window.step, window.steps)
    screened = [screen(history, window.inputs, assayed, t, *shape, HORIZON) for t in at.tolist()]
    for row, own in enumerate(screened):
        if own.history is not history:
            means[row] = window.means(own.history, at[[row]])[0]
    without = np.array([[each.signal in own.faults for each in window.inputs] for own in screened])
    return means, screened, window.since_stop(means, without)


def check(
    window: ForecastWindow,
    screened: Screened,
    unfit: dict[str, Withheld],
    means: Floats,
    running: int,
) -> Findings | Withheld:
    """The findings of one window's `means`, or the reason to withhold the whole answer.

    `unfit` has a reason for each input that the window lacks.
    """
    recent = means[:, window.steps - running :]  # since the last stop
    filled, age = fill_from_past(means)
    newest, faults, far = {}, {}, {}
    for n, each in enumerate(window.inputs):
        name = each.signal
        newest[name] = filled[n, -1] if age[n, -1] <= each.fill else np.nan
        if name in screened.faults and not np.isnan(newest[name]):
            faults[name] = screened.faults[name]
        elif name in unfit:
            faults[name] = unfit[name]
        far[name] = deviation(each, each.usual, each.scale, recent[n], newest[name], window.step)
    found = Findings.of(screened, faults, far)
    # A stop explains any deviation. Samples before it tell it from a window that is just short.
    if not np.isnan(means[0, : window.steps - running]).all():
        far_out = {n: _unsettled(n) for n, fault in faults.items() if fault.code == "unfamiliar"}
        unusual = {name: _unsettled(name).message for name in found.unusual}
        found = replace(found, faults=faults | far_out, unusual=unusual, together=far)
    if danger := found.danger(window.inputs, newest):
        return danger
    if not running and sum(each.regular for each in window.inputs) > 1:
        return all_silent(window.signals[0], (window.inputs[0].fill + 1) * window.step)
    return found.frozen_link or _hang(window, filled) or _cut(window, means, newest) or found


def _hang(window: ForecastWindow, filled: Floats) -> Withheld | None:
    """The stock line has lately stalled under a tight burden. A stall alone may be its sensor."""
    rows = {each.signal: row for each, row in zip(window.inputs, filled, strict=True)}
    steps, lately = HANG // window.step, MIN_RUNNING // window.step
    if steps < _MIN_HANG_STEPS or not {"stock_line", "pressure_drop"} <= rows.keys():
        return None
    travel = np.ptp(sliding_window_view(rows["stock_line"], steps), axis=-1)
    # Quartiles still show normal running when a hang fills most of the window.
    stalled = travel[-lately:] < _STALLED * _quantile(travel, 0.75)
    if not stalled.any():
        return None
    flow = rows.get("blast_volume", np.nan)
    resistance = rows["pressure_drop"] / (1 if np.isnan(flow).all() else np.maximum(flow, 1))
    if not _quantile(resistance[-lately:][stalled], 0.5) > _TIGHT * _quantile(resistance, 0.25):
        return None
    return Withheld.of(
        "upset",
        "stock_line and pressure_drop show a hang within the last {}, and its course cannot be "
        "forecast.",
        duration(MIN_RUNNING),
    )


def _cut(window: ForecastWindow, means: Floats, newest: dict[str, float]) -> Withheld | None:
    """Blast is far under its level in training or in the window. People decide when that ends."""
    shares = {
        each.signal: newest[each.signal] / max(each.usual, _quantile(row, 0.5))
        for each, row in zip(window.inputs, means, strict=True)
        if each.signal in _CUT_SIGNALS and not np.isnan(newest[each.signal])
    }
    if not blast_below(np.array([*shares.values()]), DEEP_CUT):
        return None
    name = next(name for name in _CUT_SIGNALS if shares.get(name, 1) < DEEP_CUT)
    return Withheld.of(
        "off_blast",
        "{} is at {} % of its usual value, and the end of a blast cut cannot be forecast.",
        Name(name),
        f"{100 * shares[name]:.0f}",
    )


def _quantile(values: Floats, share: float) -> float:
    """Of the values that are known, or else NaN. `np.nanquantile` is many times slower."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[int(share * len(known))]) if len(known) else np.nan


def _unsettled(signal: str) -> Withheld:
    return Withheld.of(
        "off_blast", "{} is far from its usual value after a stop or gap.", Name(signal)
    )


def keep_dangers(window: ForecastWindow, paths: Floats, means: Floats, found: Findings) -> None:
    """Lifts `paths`, shape (value, low and high; steps ahead; signals), where they are too calm."""
    lasting = max(HOUR // window.step, 2)  # a rise that has stood for these steps is not a spike
    for n, each in enumerate(window.inputs):
        if each.signal in RISING and each.signal not in found.faults:
            lately = fill_from_past(means[n])[0][-lasting:]
            value, _, high = paths[..., n]
            if (level := float(lately.min())) > each.usual:
                floor = level - max_recovery(level, each.usual, each.scale)
                paths[..., n] += (floor - value).clip(min=0)
            if each.signal in found.unusual:  # so rare a rise may well go on
                np.maximum(high, lately[-1], out=high)
