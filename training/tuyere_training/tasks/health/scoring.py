"""How well grades match their labels. Both are arrays of shape (minutes,), in time order."""

import numpy as np

from tuyere_models.core.arrays import Ints, Mask
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.run_lengths import since
from tuyere_models.runtime.bundle import Score
from tuyere_models.tasks.health.grades import FAULT, LABELS, MILD, UNKNOWN

_APART = 30  # minutes that separate one alarm from the next, or from an upset


def flagged(grades: Ints) -> Mask:
    return (grades >= FAULT) & (grades <= MILD)


def confusion(labels: Ints, grades: Ints) -> Ints:
    """Shape (label, grade): the number of minutes with each pair."""
    size = len(LABELS) + 1
    return np.bincount(labels * size + grades, minlength=size**2).reshape(size, size)[1:, 1:]


def false_alarms(labels: Ints, grades: Ints) -> int:
    """The number of alarms that are not near a labelled upset and have no unlabelled minute."""
    upset = flagged(labels)
    near = (since(upset) <= _APART) | (since(upset[::-1])[::-1] <= _APART) | (labels == UNKNOWN)
    minutes = np.flatnonzero(flagged(grades))
    alarm = np.cumsum(np.diff(minutes, prepend=minutes[:1]) > _APART)
    return len(set(alarm) - set(alarm[near[minutes]]))


def warning(grades: Ints, cut: int) -> int:
    """For how many minutes an alarm had been on when the blast was cut, in minute `cut`."""
    minutes = np.flatnonzero(flagged(grades[:cut]))
    if not len(minutes) or minutes[-1] < cut - 1:
        return 0
    return int(cut - minutes[np.diff(minutes, prepend=-2) > 1][-1])


def measures(labels: Ints, grades: Ints) -> dict[str, tuple[float, int]]:
    """Each figure, and the number of minutes that it is of. One with no minutes is left out."""
    counts = confusion(labels, grades)
    right, labelled, said = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    minutes, present = counts.sum(), labelled > 0
    f1 = 2 * right[present] / (labelled + said)[present]
    sums = {
        "Accuracy": (right.sum(), minutes),
        "Macro F1": (f1.sum() / max(len(f1), 1) * minutes, minutes),
        "Recall of grade 1": (right[FAULT - 1], labelled[FAULT - 1]),
        "Precision of grade 1": (right[FAULT - 1], said[FAULT - 1]),
        "Flagged, % of upset minutes": (100 * counts[:MILD, :MILD].sum(), labelled[:MILD].sum()),
        "Flagged, % of other minutes": (100 * counts[MILD:, :MILD].sum(), labelled[MILD:].sum()),
        "False alarms a day": (false_alarms(labels, grades) * DAY / MINUTE, minutes),
        "Withheld, % of minutes": (100 * (grades == UNKNOWN).sum(), len(grades)),
    }
    return {name: (float(total / rows), int(rows)) for name, (total, rows) in sums.items() if rows}


def scores(target: str, labels: Ints, grades: Ints, ruled: Ints) -> list[Score]:
    """`ruled` are the grades of the rule, which is the naive answer."""
    naive = {name: value for name, (value, _) in measures(labels, ruled).items()}
    return [
        Score(target=target, measure=name, rows=rows, model=value, naive=naive.get(name))
        for name, (value, rows) in measures(labels, grades).items()
    ]
