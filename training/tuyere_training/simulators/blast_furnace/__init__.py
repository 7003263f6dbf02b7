"""A blast furnace in one-minute steps. Each seed is a different furnace."""

from .furnace import Furnace, real_furnace, simulate
from .history import History
from .sensors import SIGNALS, Fault
from .upsets import Precursor, Upset

__all__ = [
    "SIGNALS",
    "Fault",
    "Furnace",
    "History",
    "Precursor",
    "Upset",
    "real_furnace",
    "simulate",
]
