"""On PYTHONPATH, it gives a process the clock that `Site.set_clock` sets. Timers keep real time."""

import mmap
import struct
import time
from pathlib import Path

with Path("clock").open("rb") as _file:
    _SETTING = mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)


def _time_ns():
    at, since, pace = struct.unpack_from("qqd", _SETTING)
    return at + int((time.monotonic_ns() - since) * pace)


time.time_ns = _time_ns
