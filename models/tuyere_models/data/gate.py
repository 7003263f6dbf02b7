"""The quality gate: whether a signal's window is fit to answer from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.messages import Message, Name, four_digits
from tuyere_models.core.times import duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import Series
from tuyere_models.data.windows import fill_from_past

# A sensor counts as frozen after a run of equal readings that is less likely than this.
FROZEN_CHANCE = 0.002


def frozen(signal: str, span: int) -> Withheld:
    return Withheld.of("frozen", "{} has not changed for {}.", Name(signal), duration(span))


def unfamiliar(signal: str, value: float) -> Withheld:
    return Withheld.of(
        "unfamiliar",
        "{} read {}, far outside what the model was trained on: the process has changed, or its "
        "sensor or unit is wrong.",
        Name(signal),
        four_digits(value),
    )


def margin(width: float, usual: float) -> float:
    """Added on each side of a range: enough for a year's drift, but not for a wrong unit."""
    return max(width, abs(usual) / 2)


class Gate(BaseModel, frozen=True):
    """What training saw of one signal, and so what serving accepts."""

    signal: str
    fill: int = Field(ge=0, le=1440)  # the most empty steps that are filled from the past
    familiar: tuple[float, float]
    # This many equal steps mean a frozen sensor. None where the signal often stands still.
    frozen_after: int | None = Field(default=None, ge=2)

    def training_range(self, usual: float) -> tuple[float, float]:
        """The range of 99 % of the training rows: `familiar` without `margin` on either side."""
        low, high = self.familiar
        added = margin((high - low) / 3, usual)
        return low + added, high - added

    def objections(
        self, series: Series | None, at: Times, means: Floats, step: int, steps: int
    ) -> dict[int, Withheld]:
        """The reason for each unfit row of `means`, which has shape (at, steps + fill or more)."""
        faults: tuple[NDArray[Any], ...] = _faults([self], means[:, None], steps)
        filled, unfilled, strange, still = (each[:, 0] for each in faults)
        found = {}
        for row in np.flatnonzero(unfilled.any(axis=1) | strange.any(axis=1) | still).tolist():
            if unfilled[row, -1]:
                found[row] = self._silence(series, int(at[row]), (self.fill + 1) * step)
            elif unfilled[row].any():
                name, span = Name(self.signal), duration(steps * step)
                gap = Message("{} has a gap in the last {} that is too long to fill.", name, span)
                found[row] = Withheld("gap", gap)
            elif still[row]:
                found[row] = frozen(self.signal, (self.frozen_after or 0) * step)
            else:
                found[row] = unfamiliar(self.signal, filled[row][strange[row]][-1])
        return found

    def _silence(self, series: Series | None, at: int, allowed: int) -> Withheld:
        name, span = Name(self.signal), duration(allowed)
        if series:
            known = series.time[series.time <= at - series.delay]
            if len(known) and (series.held or known[-1] > at - allowed):
                return Withheld.of("bad_data", "{} has had only bad values for {}.", name, span)
        return Withheld.of("stale", "{} has no sample in the last {}.", name, span)


def unfit(gates: Sequence[Gate], means: Floats, steps: int = 1) -> Mask:
    """Shape (rows, gates): where there are `objections`. `means` has shape (rows, gates, steps)."""
    needed = max(max(gate.fill + steps, gate.frozen_after or 0) for gate in gates)
    _, unfilled, strange, still = _faults(gates, means[..., -needed:], steps)
    found: Mask = (unfilled | strange).any(axis=-1) | still
    return found


def _faults(gates: Sequence[Gate], means: Floats, steps: int) -> tuple[Floats, Mask, Mask, Mask]:
    """The filled steps, those still missing, those out of range, and the frozen signals."""
    limits = [(gate.fill, *gate.familiar, gate.frozen_after or 0) for gate in gates]
    fill, low, high, after = np.array(limits).T[..., None]
    filled, age = fill_from_past(means)
    filled, age = filled[..., -steps:], age[..., -steps:]
    last = means[..., -1]
    recent = np.where(np.arange(means.shape[-1], 0, -1) <= after, means, last[..., None])
    still = (recent.max(axis=-1) - recent.min(axis=-1) <= 1e-12 * np.abs(last)) & (after[:, 0] > 0)
    return filled, np.isnan(filled) | (age > fill), (filled < low) | (filled > high), still
