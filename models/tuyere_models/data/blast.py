"""Whether a furnace is on blast, by the signals that show it."""

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import MINUTE, duration
from tuyere_models.core.withheld import Withheld

BLAST_SIGNALS = ("blast_volume", "blast_pressure", "pressure_drop")
OFF_BLAST = 0.35  # of the usual value
JUST_NOW = 15 * MINUTE  # the mean over this time shows whether a furnace is stopped now


def blast_below(shares: Floats, limit: float) -> Mask:
    """Where two signals are under `limit`, since one meter may have failed; or the only one known.

    `shares` are of each signal's usual value, and the first axis is the signal.
    """
    known = (~np.isnan(shares)).sum(axis=0)
    below: Mask = (shares < limit).sum(axis=0) >= known.clip(1, 2)
    return below


def stop(signal: str, span: int) -> Withheld:
    message = Message("{} shows a stop within the last {}.", Name(signal), duration(span))
    return Withheld("off_blast", message)


def all_silent(signal: str, span: int) -> Withheld:
    """The reason names a stop too, because many plants record no rows during one."""
    return Withheld.of(
        "stale",
        "{} and the other process signals have no good sample in the last {}: the furnace has "
        "stopped, or the data link is down.",
        Name(signal),
        duration(span),
    )


def link_frozen(span: int) -> Withheld:
    return Withheld.of(
        "frozen", "No process signal has changed for {}: check the data link.", duration(span)
    )
