"""Readings that may be an upset. No task may drop them as a sensor's fault, or call them calm."""

from collections.abc import Mapping, Sequence

import numpy as np

from tuyere_models.core.messages import Name
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.gate import Gate

RISING = ("pressure_drop", "top_temperature")  # the danger is in a rise
# Blast pressure less top pressure, as a share of the usual drop, up to which they show no rise.
_CALM_DROP = 1.1
# A lasting deviation is forecast to shrink by at most this share, or these usual moves if more.
MAX_RECOVERY_SHARE, MAX_RECOVERY_MOVES = 0.5, 3.0


def upset(signal: str, value: float) -> Withheld:
    return Withheld.of(
        "upset",
        "{} read {}, far outside what the model was trained on: take it as a real upset until the"
        " reading has been checked.",
        Name(signal),
        f"{value:.4g}",
    )


def dangerously_high(gates: Sequence[Gate], newest: Mapping[str, float]) -> str | None:
    """The first signal that is far above its training range, unless others contradict it."""
    across = newest.get("blast_pressure", np.nan) - newest.get("top_pressure", np.nan)
    for gate in gates:
        if gate.signal in RISING and newest[gate.signal] > gate.familiar[1]:
            if gate.signal == "pressure_drop" and across < _CALM_DROP * np.mean(gate.familiar):
                continue
            return gate.signal
    return None


def max_recovery(level: float, usual: float, move: float) -> float:
    """How far a signal that has stood at `level` may be forecast to return towards `usual`."""
    return max(MAX_RECOVERY_SHARE * abs(level - usual), MAX_RECOVERY_MOVES * move)
