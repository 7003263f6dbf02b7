"""A long history's signals, made from its packed samples a stretch of time at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.history import SAME_SCAN, History, Series, read_history, with_parts
from tuyere_models.data.samples import Samples, merge
from tuyere_models.data.windows import step_means_each
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks.health.gate import unstuck, with_hottest
from tuyere_training.pipeline.packed_samples import PackedSamples

# A stretch has about this many samples, at their mean rate. A year at 10 s has 50 million.
STRETCH_SAMPLES = 2_000_000
# Permeability comes from the pressure drop, that from two pressures, and each from several tags.
# Each of those steps may take a value from one scan before.
_LEAD = 3 * SAME_SCAN

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Signals:
    """Whatever the stretch, its values are those that `read_history` finds in all the samples."""

    samples: PackedSamples
    unit: Unit

    @cached_property
    def outline(self) -> History:
        """Every signal that has samples, with `held` and `delay`, but without usable values."""
        return read_history(self.samples.firsts, self.unit)

    def between(self, start: int, end: int, only: Collection[str] | None = None) -> History:
        """All signals, or `only` some and their parts. Outside the span, values may be wrong."""
        names, tags = None if only is None else with_parts(only), None
        if names is not None:
            signals = self.unit.named_signals
            tags = {tag for name in names & signals.keys() for tag in signals[name].tags}
        start -= _LEAD + max((series.delay for series in self.outline.values()), default=0)
        samples = self.samples.between(start, end, self.unit.held_tags, tags)
        if witnesses := self._beside_zeros(samples, start, only is not None):
            samples = merge([*witnesses, samples])
        # A tag that is absent changes how others are read, so each keeps a sample.
        return read_history(self.samples.firsts | samples, self.unit, names)

    def stretches(self, at: Times, before: int) -> Iterator[tuple[History, Times]]:
        """The ascending times in groups, each with the history from `before` its first time."""
        for own in np.split(at, np.flatnonzero(np.diff(at // self._stretch)) + 1):
            start, end = (own.item(0), own.item(-1)) if len(own) else (0, 0)
            yield self.between(start - before, end), own

    def each(
        self, function: Callable[[History, Times], Iterable[_Item]], at: Times, before: int
    ) -> list[_Item]:
        """What a function gives for each of the ascending times, from the history `before` it."""
        return [item for stretch in self.stretches(at, before) for item in function(*stretch)]

    def step_means(
        self, pick: Callable[[History], Sequence[Series | None]], ends: Times, step: int
    ) -> Floats:
        """Shape (series, ends): of each series that is picked, the step up to each end."""
        means, done = np.empty((len(pick(self.outline)), len(ends))), 0
        for history, own in self.stretches(ends, step):
            means[:, done : done + len(own)] = step_means_each(pick(history), own, step, 1)[..., 0]
            done += len(own)
        return means

    def minute_means(self, minutes: Times) -> Floats:
        """As health's `minute_means`, of which only the averaging can go by stretches."""
        means: Floats = unstuck(self.step_means(with_hottest, minutes, MINUTE)[None])[0]
        return means

    def series(self, name: str) -> Series | None:
        """One signal from first to last, without its `maximum` and `spread`."""
        if name not in self.outline:
            return None
        (first, last), times, values = self.samples.span(), [], []
        for start in range(first, last + 1, self._stretch):
            own = self.between(start, start + self._stretch - 1, [name])[name]
            rows = slice(*own.time.searchsorted([start, start + self._stretch]))
            times.append(own.time[rows])
            values.append(own.value[rows])
        time, value = np.concatenate(times), np.concatenate(values)
        return replace(self.outline[name], time=time, value=value, maximum=None, spread=None)

    def only(self, names: Iterable[str]) -> History:
        """The `series` of a few signals."""
        return {name: series for name in names if (series := self.series(name))}

    @cached_property
    def _stretch(self) -> int:
        first, last = self.samples.span() if self.samples else (0, 0)
        return max((last - first) * STRETCH_SAMPLES // max(self.samples.count, 1), DAY)

    def _beside_zeros(self, samples: Samples, start: int, some_tags: bool) -> list[Samples]:
        """The other tags where one of these read 0, since they show whether the link was down."""
        zeros = [readings.time[readings.value == 0] for readings in samples.values()]
        times = np.concatenate([np.empty(0, np.int64), *zeros])
        spans = [(time, time) for time in set(times[times < start].tolist())]  # of held tags
        if some_tags and len(within := times[times >= start]):
            spans.append((within.min().item(), within.max().item()))
        return [self.samples.between(*span) for span in spans]
