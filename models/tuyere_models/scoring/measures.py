"""The definition of each accuracy figure. All arrays have one value for each row."""

from collections.abc import Iterable

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.runtime.bundle import Score

# A value on a bound is inside it. Without this, floating point puts 0.4 − 0.3 outside ±0.1.
ROUNDING = 1e-9


def mean_error(predicted: Floats, truth: Floats) -> float:
    """The mean absolute error (MAE) of the rows where both are known."""
    return float(np.nanmean(np.abs(predicted - truth)))


def rms_error(predicted: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((predicted - truth) ** 2)))


def relative_error(predicted: Floats, truth: Floats) -> float:
    """The mean absolute error in % of the truth (MAPE), of the rows where that is not 0."""
    sized = truth != 0
    return 100 * float(np.mean(np.abs((predicted - truth)[sized] / truth[sized])))


def bias(predicted: Floats, truth: Floats) -> float:
    return float(np.mean(predicted - truth))


def hits(predicted: Floats, truth: Floats | float, tolerance: float) -> Mask:
    return np.abs(predicted - truth) <= tolerance + ROUNDING


def covered(low: Floats, high: Floats, truth: Floats) -> Mask:
    """Whether the truth lies in the interval, for the rows that have an interval."""
    inside: Mask = ((low - ROUNDING <= truth) & (truth <= high + ROUNDING))[~np.isnan(low)]
    return inside


def percent(rows: Mask) -> float:
    """The share of the rows that are true, or 0 if there are no rows."""
    return 100 * float(rows.mean()) if len(rows) else 0.0


def percent_score(target: str, measure: str, model: Mask, naive: Mask | None = None) -> Score:
    rival = None if naive is None else percent(naive)
    return Score(target=target, measure=measure, rows=len(model), model=percent(model), naive=rival)


def six_digits(figure: float) -> float:
    return float(f"{figure:.6g}")


def shown(figure: float, decimals: int) -> str:
    return "–" if np.isnan(figure) else f"{figure:z.{decimals}f}"


def mean_skill(skills: Iterable[float]) -> float:
    """Of those that are known; NaN if none is."""
    known = [each for each in skills if not np.isnan(each)]
    return float(np.mean(known)) if known else np.nan
