"""Whether the furnace has got worse since its matrix was changed."""

from collections.abc import Sequence

import numpy as np

from tuyere_models.arrays import Times
from tuyere_models.task import Outcome, Withheld
from tuyere_models.tasks.charging.levels import DROP, Hours, mean_of_known
from tuyere_models.tasks.health.grades import OFF_BLAST, POOR
from tuyere_models.times import HOUR

WATCHED = 18 * HOUR  # later trouble is more likely to have another cause
BEFORE, LATELY = 8, 4  # hours that are compared: before the change, and the last ones
_GRADES_AN_HOUR = 2
_WORSE_SHARE = 0.6  # of the time, by which poor running must have grown


def drop_rise(hours: Hours, changed: int, at: int) -> float:
    """The % by which pressure drop stands higher than before the change; NaN if unknown."""
    before = (hours.ends <= changed) & (hours.ends > changed - BEFORE * HOUR)
    lately = (hours.ends <= at) & (hours.ends > max(at - LATELY * HOUR, changed))
    return float((mean_of_known(hours.levels[lately]) - mean_of_known(hours.levels[before]))[DROP])


def graded_times(changed: int, at: int) -> Times:
    """As many before the change as lately."""
    back = HOUR // _GRADES_AN_HOUR * np.arange(LATELY * _GRADES_AN_HOUR)
    return np.concatenate([changed - back, np.maximum(at - back, changed)])


def grade_worsened(outcomes: Sequence[Outcome]) -> bool:
    """From the health at `graded_times`. A stop or a bad sensor says nothing of the matrix."""
    grades = [OFF_BLAST if isinstance(each, Withheld) else each["grade"] for each in outcomes]
    poor = np.array([grade <= POOR and grade != OFF_BLAST for grade in grades]).reshape(2, -1)
    return bool(poor[1].mean() - poor[0].mean() >= _WORSE_SHARE)
