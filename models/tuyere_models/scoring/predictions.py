"""A model's predictions of one quantity, beside the naive ones and the truth."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.scoring import measures
from tuyere_models.scoring.chance import Gain
from tuyere_models.scoring.measures import mean_error, percent_score


@dataclass(frozen=True)
class Predictions:
    """Each array has shape (rows,). `predictions[rows]` picks some of the rows."""

    target: str
    unit: str
    time: Times
    truth: Floats
    naive: Floats
    value: Floats  # NaN where the answer was withheld, as are `low` and `high`
    low: Floats
    high: Floats

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        picked: dict[str, Any] = {name: each[rows] for name, each in arrays.items()}
        return replace(self, **picked)

    @property
    def withheld(self) -> Mask:
        return np.isnan(self.value)

    @property
    def scored(self) -> Floats:
        """The values, with the naive one in each withheld row, so that silence earns nothing."""
        return np.where(self.withheld, self.naive, self.value)

    @property
    def mae(self) -> Score:
        return self.score(f"MAE, {self.unit}", mean_error)

    @property
    def skill(self) -> float:
        """1 − MAE / naive MAE. It is NaN where the naive answer made no error."""
        model, naive = self.mae.model, self.mae.naive or 0
        return 1 - model / naive if naive > measures.ROUNDING else np.nan

    @property
    def gain(self) -> Gain:
        return Gain.of(self.scored, self.naive, self.truth)

    @property
    def coverage(self) -> Score:
        inside = measures.covered(self.low, self.high, self.truth)
        return percent_score(self.target, "Inside the 90 % interval, % of answers", inside)

    def hit_rate(self, tolerance: float) -> Score:
        both = (measures.hits(each, self.truth, tolerance) for each in (self.scored, self.naive))
        return percent_score(self.target, f"Within ±{tolerance:g}, % of rows", *both)

    def score(self, name: str, measure: Callable[[Floats, Floats], float]) -> Score:
        model, naive = (measure(each, self.truth) for each in (self.scored, self.naive))
        rows = len(self.truth)
        return Score(target=self.target, measure=name, rows=rows, model=model, naive=naive)

    def scores(self, *tolerances: float) -> list[Score]:
        """The usual scores: with a hit rate for each tolerance, or MAPE if none is given."""
        hit_rates = [self.hit_rate(each) for each in sorted(tolerances)]
        return [
            self.mae,
            self.score(f"RMSE, {self.unit}", measures.rms_error),
            *(hit_rates or [self.score("MAPE, %", measures.relative_error)]),
            self.coverage,
            percent_score(self.target, "Withheld, % of rows", self.withheld),
        ]


def columns(estimates: Iterable[Mapping[str, float] | None]) -> Floats:
    """Shape (3, rows): the value, low and high of each estimate. None, if withheld, gives NaN."""
    rows = [[each[part] if each else np.nan for part in PARTS] for each in estimates]
    return np.array(rows).reshape(-1, len(PARTS)).T
