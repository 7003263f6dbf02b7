"""A simulated blast furnace's 15 tags, assays and matrices, as the bodies of posts."""

from functools import cache

import numpy as np
import orjson
import pandas as pd

from tuyere.demo.blast_furnace import FURNACE_PLANT
from tuyere.demo.unit import OTHER_DAYS_SEED
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso, iso_each, now
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import DEMO_SEED

STEP = 10 * SECOND  # of a control system's rows
PAST = 3 * DAY + HOUR  # as far back as silicon reads
HEALTH_PAST = 5 * HOUR
_BEFORE, _AFTER = 4 * DAY, HOUR  # what is simulated before a log's end, and after it
_ASSAYS = ("si", "s", "hot_metal_temperature")
_VALUES_A_BODY = 1_500_000


def names(count):
    return [f"bf{n + 1}" for n in range(count)]


def plant(count, furnace=FURNACE_PLANT):
    return "\n".join(furnace.replace("bf1", name) for name in names(count))


def as_json(times, values):
    body = {"time": iso_each(times), "values": values}
    return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)


def as_csv(times, values):
    return pd.DataFrame({"time": iso_each(times)} | values).to_csv(index=False).encode()


@cache
def _simulated():
    return Furnace(DEMO_SEED).on_other_days(OTHER_DAYS_SEED).advance((_BEFORE + _AFTER) // MINUTE)


class Log:
    """Between its minutes a tag is interpolated, and outside the simulated days they repeat."""

    def __init__(self, end=None, tags=15):
        """`end` is now by default. Tags past the 15th are noisy copies, which feed no signal."""
        self.end, self._tags, self._history = end or now(), tags, _simulated()
        self._start = self.end // MINUTE * MINUTE - _BEFORE

    def times(self, span, step=MINUTE):
        return np.arange((self.end - span) // step + 1, self.end // step + 1) * step

    def values(self, times):
        minutes = self._history.minutes.astype(float)
        asked = (times - self._start) / MINUTE % len(minutes)
        values = {
            tag: np.interp(asked, minutes, each) for tag, each in self._history.signals.items()
        }
        own = list(values.values())
        for n in range(len(own), self._tags):
            noise = np.random.default_rng([n, times[0]]).normal(1, 0.002, len(times))
            values[f"other_{n}"] = own[n % len(own)] * noise
        return {tag: each.round(2) for tag, each in values.items()}

    def assays(self, span):
        """Their times, and their values by tag."""
        minutes, first = np.unique(self._history.casts["sampled"], return_index=True)
        times, rows = self._repeated(minutes, span)
        return times, {name: self._history.casts[name][first][rows] for name in _ASSAYS}

    def row(self, at, added=0):
        """The body of a live post."""
        times = np.array([at])
        return as_json(times, {tag: each + added for tag, each in self.values(times).items()})

    def posts(self, span, step=MINUTE):
        """The routes and bodies that store its history."""
        times = self.times(span, step)
        for part in np.array_split(times, 1 + len(times) * self._tags // _VALUES_A_BODY):
            yield "samples", as_json(part, self.values(part))
        yield "samples", as_json(*self.assays(span))
        for at, matrix in self.matrices(span):
            yield "matrices", orjson.dumps({"time": iso(at), "matrix": matrix})

    def matrices(self, span):
        """Each one's time and body, from the one in force at the start of the span."""
        minutes, matrices = zip(*self._history.matrices, strict=True)
        for at, row in zip(*self._repeated(np.array(minutes), span + _BEFORE), strict=True):
            yield int(at), matrices[row].body()

    def _repeated(self, minutes, span):
        """The times within the span at which those simulated minutes come, and which each is."""
        starts = self._start - (_BEFORE + _AFTER) * np.arange(span // _BEFORE, -1, -1)
        times = np.add.outer(starts, minutes * MINUTE).ravel()
        within = np.flatnonzero((times > self.end - span) & (times <= self.end))
        return times[within], within % len(minutes)
