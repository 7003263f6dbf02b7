"""A simulated blast furnace's 15 tags and assays, placed so that its fourth day ends now."""

from functools import cache

import numpy as np
import orjson
import pandas as pd

from tuyere.demo.unit import OTHER_DAYS_SEED
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso_each, now
from tuyere_models.data.matrices import charged
from tuyere_models.data.samples import Readings, between
from tuyere_models.files.batches import Batch
from tuyere_models.plant.quality import UNSTATED
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import DEMO_SEED
from tuyere_training.simulators.histories.blast_furnace import PLANT

PAST = 4 * DAY  # silicon, which looks furthest back, reads three
HEALTH_PAST = 5 * HOUR
_ASSAYS = ("si", "s", "hot_metal_temperature")


def plant(count):
    """A plant file with the furnaces bf1, bf2 and so on."""
    return "\n".join(PLANT.replace("bf1", f"bf{n + 1}") for n in range(count))


@cache
def _simulated():
    return Furnace(DEMO_SEED).on_other_days(OTHER_DAYS_SEED).advance((PAST + HOUR) // MINUTE)


class Log:
    """Between its minutes a tag is interpolated, and before its first day the days repeat."""

    def __init__(self):
        self._history = _simulated()
        self._start = now() // MINUTE * MINUTE - PAST

    def values(self, times):
        minutes = self._history.minutes.astype(float)
        asked = (times - self._start) / MINUTE % len(minutes)
        signals = self._history.signals.items()
        return {tag: np.interp(asked, minutes, each).round(2) for tag, each in signals}

    def row(self, at, added=0):
        """The body of a live post."""
        times = np.array([at])
        body = {
            "time": iso_each(times),
            "values": {t: v + added for t, v in self.values(times).items()},
        }
        return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)

    def csv(self, rows):
        """Minutes of history that end before the furnace's four days begin."""
        times = self._start - MINUTE * np.arange(rows, 0, -1)
        table = pd.DataFrame({"time": iso_each(times)} | self.values(times))
        return table.to_csv(index=False).encode()

    def samples(self, span, step=MINUTE, end=None):
        """Up to `end`, which by default is now."""
        end = (end or now()) // step * step
        times = np.arange(end - span + step, end + 1, step)
        samples = {tag: _readings(times, each) for tag, each in self.values(times).items()}
        casts = self._history.casts
        minutes, first = np.unique(casts["sampled"], return_index=True)
        for name in _ASSAYS:
            samples[name] = _readings(self._start + minutes * MINUTE, casts[name][first])
        return between(samples, times[0], end)

    def batch(self, span, step=MINUTE):
        matrices = [(self._start + n * MINUTE, each) for n, each in self._history.matrices]
        events = [charged(at, matrix) for at, matrix in matrices if at <= now()]
        return Batch(self.samples(span, step), events)


def _readings(times, values):
    known = ~np.isnan(values)
    return Readings(times, values, np.full(len(times), UNSTATED))[known]
