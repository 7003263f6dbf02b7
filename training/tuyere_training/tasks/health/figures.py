"""The report's plots of grades against their labels."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.tasks.health.gate import DROP
from tuyere_models.tasks.health.grades import LABELS, MILD, UNKNOWN
from tuyere_training.pipeline.plots import MODEL, NAIVE, TRUTH
from tuyere_training.tasks.health.scoring import confusion, flagged

_SHOWN_MINUTES = 1440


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
