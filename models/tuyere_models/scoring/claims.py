"""Claims, the figures in an answer that later data can check, and the scorecard's scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.measures import bias, covered, hits, mean_error, percent, six_digits

# The naive interval is made from this many of the naive answer's own earlier errors.
_NAIVE_ERRORS = 39  # so that 90 % lie between the second least and the second greatest


@dataclass(frozen=True)
class Target:
    """What is predicted, such as a signal one hour ahead."""

    name: str
    signal: str
    tolerance: float  # an answer this near the truth is a hit
    is_scale: bool = True  # False for a class, which is right or wrong and has no MAE


class Premise(NamedTuple):
    """An input that advice may change after the answer, so that the figure has to move with it."""

    signal: str
    value: float  # as the answer had it
    slope: float  # of the figure, for a unit more


@dataclass(slots=True)
class Claim:
    """One predicted figure of one answer. NaN stands for what is not known."""

    target: Target
    at: int
    due: int  # when the truth can be known
    value: float
    low: float = math.nan
    high: float = math.nan
    naive: float | None = None  # the ledger stores NaN as None
    truth: float = math.nan
    span: int = 0  # the truth is the mean over this long before `due`
    # Of the entry, where several entries can be about one subject, such as a heat.
    subject: str | None = None
    order: tuple[int, int] = (0, 0)
    version: str = ""
    level: float = math.nan
    chance_below: float = math.nan  # that the truth is under that level
    premise: Premise | None = None

    @property
    def is_settled(self) -> bool:
        return self.naive is not None and not math.isnan(self.truth + self.naive)

    @property
    def error(self) -> float:
        return self._miss(self.value)

    @property
    def naive_error(self) -> float:
        return self._miss(math.nan if self.naive is None else self.naive)

    def _miss(self, value: float) -> float:
        """Its size; or for a class, 1 if it is wrong."""
        return abs(value - self.truth) if self.target.is_scale else float(value != self.truth)


# By due time, subject and span. A mean over an hour is easier to hit than one over a minute, so
# versions with different steps have no row in common.
Settled: TypeAlias = dict[Target, dict[tuple[int, str | None, int], Claim]]


def settled(claims: Iterable[Claim]) -> Settled:
    """The claims that have a truth and a naive answer. Of several for one row, the last counts."""
    found: Settled = defaultdict(dict)
    known = (c for c in claims if c.is_settled)
    for claim in sorted(known, key=attrgetter("order", "at")):
        found[claim.target][claim.due, claim.subject, claim.span] = claim
    return found


def compare(**models: Settled) -> Iterator[dict[str, Any]]:
    """For each target, the figures of each model and of the naive answer, on their common rows."""
    first, *others = models.values()
    for target, claims in first.items():
        common = (row for row in claims if all(row in each.get(target, ()) for each in others))
        if rows := sorted(common, key=lambda row: row[0]):
            yield {
                "target": target.name,
                "signal": target.signal,
                "tolerance": target.tolerance,
                "rows": len(rows),
                **{
                    name: model_figures([each[target][row] for row in rows])
                    for name, each in models.items()
                },
                "naive": naive_figures([claims[row] for row in rows]),
            }


def model_figures(claims: Sequence[Claim]) -> dict[str, float | None]:
    columns = np.array([(c.value, c.low, c.high, c.truth) for c in claims]).T
    return _figures(claims[0].target, *columns)


def naive_figures(claims: Sequence[Claim]) -> dict[str, float | None]:
    """`claims` are in the order of their due times."""
    target = claims[0].target
    value, truth, at, due = np.array([(c.naive, c.truth, c.at, c.due) for c in claims]).T
    low, high = np.full((2, len(claims)), np.nan)
    if target.is_scale and len(claims) > _NAIVE_ERRORS:
        misses = np.sort(sliding_window_view(truth - value, _NAIVE_ERRORS), axis=1)
        known = np.minimum(np.searchsorted(due, at, side="right"), np.arange(len(claims)))
        rows = known >= _NAIVE_ERRORS
        low[rows], high[rows] = value[rows] + misses[known[rows] - _NAIVE_ERRORS][:, [1, -2]].T
    return _figures(target, value, low, high, truth)


def _figures(
    target: Target, value: Floats, low: Floats, high: Floats, truth: Floats
) -> dict[str, float | None]:
    inside = covered(low, high, truth)
    return {
        "mae": six_digits(mean_error(value, truth)) if target.is_scale else None,
        "bias": six_digits(bias(value, truth)) if target.is_scale else None,
        "hit_rate": round(percent(hits(value, truth, target.tolerance)), 1),
        "coverage": round(percent(inside), 1) if len(inside) else None,
        "width": six_digits(float(np.nanmean(high - low))) if len(inside) else None,
    }
