"""Scores and plots of grades against their labels. Both have shape (minutes,), in time order."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.run_lengths import since
from tuyere_models.runtime.bundle import Score
from tuyere_models.tasks.health.gate import DROP
from tuyere_models.tasks.health.grades import FAULT, LABELS, MILD, UNKNOWN
from tuyere_training.pipeline.report import MODEL, NAIVE, TRUTH

_APART = 30  # minutes that separate one alarm from the next, or from an upset
_SHOWN_MINUTES = 1440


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


def grade_figures(
    source: str, means: Floats, labels: Ints, grades: Ints, ruled: Ints
) -> list[tuple[str, Figure]]:
    """The arrays cover the test minutes. `means` has shape (SIGNALS, minutes)."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _confusion(left, confusion(labels, grades), "model")
    _confusion(right, confusion(labels, ruled), "rule")
    day = _day(means, labels, grades, ruled)
    return [
        (f"Test minutes by grade, against {source}", figure),
        ("The test minutes, or the day of them with most upsets", day),
    ]


def _confusion(axes: Axes, counts: Ints, name: str) -> None:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for label, grade in np.argwhere(counts).tolist():
        colour = "white" if shares[label, grade] > 0.6 else TRUTH
        text = str(counts[label, grade])
        axes.text(grade, label, text, ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(LABELS)), map(str, LABELS))
    axes.set_yticks(range(len(LABELS)), [f"{text} {grade}" for grade, text in LABELS.items()])
    axes.set_xlabel(f"the {name}'s grade")


def _day(means: Floats, labels: Ints, grades: Ints, ruled: Ints) -> Figure:
    length = min(_SHOWN_MINUTES, len(labels))
    # The weights put the upsets in the middle of the day that is shown.
    upsets = np.convolve(flagged(labels), np.bartlett(length), "valid")
    day = slice(int(upsets.argmax()), int(upsets.argmax()) + length)
    hours = np.arange(length) / 60
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    above, below = figure.subplots(2, 1, sharex=True, height_ratios=(1, 2))
    above.plot(hours, means[DROP, day], color=TRUTH, linewidth=0.7)
    above.set_ylabel("pressure drop,\nkPa")
    for name, said, colour, shift in (
        ("label", labels, TRUTH, 0.0),
        ("model", grades, MODEL, 0.22),
        ("rule", ruled, NAIVE, -0.22),
    ):
        known = said[day] != UNKNOWN
        below.plot(hours[known], said[day][known] + shift, "s", color=colour, ms=1.6, label=name)
    below.axhspan(0.5, MILD + 0.5, color="#b45f06", alpha=0.08, linewidth=0)
    below.set(ylim=(0.5, 9.5), yticks=list(LABELS), ylabel="grade", xlabel="hours of records")
    figure.legend(loc="outside upper center", ncols=3, frameon=False, markerscale=4)
    return figure
