"""Readings that may be an upset. No task may drop them as a sensor's fault, or call them calm."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.gate import Gate
from tuyere_models.plant.signals import DERIVED

RISING = ("pressure_drop", "top_temperature")  # the danger is in a rise
# In a signal's usual moves over four hours. A signal is named if one reading, or many together, lie
# further than this from its level in the window; or if it lies so far from that of training.
MAX_MOVES, MAX_LASTING_MOVES, MAX_DRIFT = 4.0, 2.5, 8.0
_MIN_LASTING_STEPS = 10
_MIN_MOVE = 0.05  # of its range in training, for a set point that mostly stands still
# Blast pressure less top pressure, as a share of the usual drop, up to which they show no rise.
_CALM_DROP = 1.1
# What has lasted is forecast to go back by this share of the way, or these usual moves, at most.
MAX_WAY_BACK, MAX_MOVES_BACK = 0.5, 3.0


def upset(signal: str, value: float) -> Withheld:
    return Withheld(
        "upset",
        f"{signal} read {value:.4g}, far outside what the model was trained on: take it as a real "
        "upset until the reading has been checked.",
    )


def rising_upset(gates: Sequence[Gate], newest: Mapping[str, float]) -> Withheld | None:
    """A rise beyond all that the model knows, unless the other signals contradict it."""
    across = newest.get("blast_pressure", np.nan) - newest.get("top_pressure", np.nan)
    for gate in gates:
        if gate.signal in RISING and (value := newest[gate.signal]) > gate.familiar[1]:
            if gate.signal == "pressure_drop" and across < _CALM_DROP * np.mean(gate.familiar):
                continue
            return upset(gate.signal, value)
    return None


def unusual(
    gate: Gate, usual: float, move: float, means: Floats, newest: float, lasting: int = 0
) -> str | None:
    """A reading that is believed, though a scaled or offset sensor would give the same.

    `means` are the steps of the window, and `move` is the signal's usual one over four hours.
    The last `lasting` steps are judged together too, if they are enough to be rid of the noise.
    """
    low, high = gate.seen(usual)
    known, move = means[~np.isnan(means)].tolist(), max(move, _MIN_MOVE * (high - low))
    if not known:
        return None
    # The first quarter still shows the old level when the new one fills most of the window.
    earlier = median(known), median(known[: len(known) // 4 + 1])
    level = max(earlier, key=lambda each: abs(newest - each))
    moved = abs(newest - level) > MAX_MOVES * move or (
        lasting >= _MIN_LASTING_STEPS
        and abs(median(known[-lasting:]) - level) > MAX_LASTING_MOVES * move
    )
    drifted = abs(newest - usual) > MAX_DRIFT * move or not low - move <= newest <= high + move
    if not (moved or drifted):
        return None
    parts = DERIVED.get(gate.signal)
    return (
        f"{gate.signal} reads {newest:.4g}, far from its usual {level if moved else usual:.4g}: "
        "the furnace has changed, or the reading is wrong."
    ) + (f" Compare it with {parts[0]} and {parts[1]}." if parts else "")


def way_back(level: float, usual: float, move: float) -> float:
    """How far a signal that has stood at `level` may be forecast to return."""
    return max(MAX_WAY_BACK * abs(level - usual), MAX_MOVES_BACK * move)


def with_others(reason: Withheld, signals: Sequence[str]) -> Withheld:
    """One sensor's fault can show first in a signal that is worked out from it."""
    others = [name for name in signals if not reason.message.startswith(f"{name} ")]
    also = f" Also in doubt: {', '.join(others)}." if others else ""
    return Withheld(reason.code, reason.message + also)
