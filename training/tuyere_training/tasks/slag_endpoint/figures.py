"""The report's table and plots of the test blows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.times import MINUTE
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.plots import MODEL, NAIVE, TRUTH
from tuyere_training.tasks.slag_endpoint.scoring import ON_TIME, WITHHELD, Tested, lateness


def confusion_table(classes: Sequence[str], blows: Sequence[Tested]) -> Table:
    labels = np.concatenate([blow.seen.blow.labels for blow in blows])
    stages = np.concatenate([blow.stages for blow in blows])
    answers = [*range(len(classes)), WITHHELD]
    rows = [
        [name, *(str(np.sum((labels == label) & (stages == said))) for said in answers)]
        for label, name in enumerate(classes)
    ]
    text = "Each row is a folder's frames, by the answer that they got."
    return Table("Test frames", text, ["Folder", *classes, "withheld"], rows)


def timing_figures(blows: Sequence[Tested]) -> list[tuple[str, Figure]]:
    late = lateness(blows)
    figure = Figure(figsize=(10, 3), layout="constrained")
    axes = figure.subplots()
    numbers = np.arange(1, len(blows) + 1)
    axes.axhspan(-ON_TIME, ON_TIME, color=MODEL, alpha=0.1, linewidth=0, label="on time")
    axes.plot(numbers, late[0], "o", color=MODEL, label="the call")
    axes.plot(numbers, late[1], "x", color=NAIVE, label="a fixed blowing time")
    axes.set(xlabel="test blow", ylabel="minutes late")
    axes.locator_params("x", integer=True)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    worst = blows[int(np.abs(late[0]).argmax())]
    return [
        ("The call against the first end-point frame", figure),
        (f"The test blow whose call was furthest off: {worst.seen.blow.name}", _course(worst)),
    ]


def _course(blow: Tested) -> Figure:
    seen, time = blow.seen, blow.seen.blow.readings[:, TIME]
    minute = (time - time[0]) / MINUTE
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    above, below = figure.subplots(2, 1, sharex=True, height_ratios=(2, 1))
    value, low, high = blow.minutes.T
    above.fill_between(minute, low, high, color=MODEL, alpha=0.2, lw=0, label="90 % interval")
    above.plot(minute, value, color=MODEL, label="model")
    left = np.maximum(seen.length - seen.blown_at(time), 0)
    above.plot(minute, left, color=TRUTH, linewidth=0.8, label="what happened")
    above.set_ylabel("blowing minutes left")
    below.plot(minute, blow.endpoint, color=MODEL)
    below.plot(minute, seen.blow.labels == seen.end, color=TRUTH, linewidth=0.8)
    withheld = minute[blow.stages == WITHHELD]
    below.plot(withheld, np.full(len(withheld), 0.5), "|", color=NAIVE, label="withheld")
    if blow.called:
        below.axvline((blow.called - time[0]) / MINUTE, color=MODEL, ls="--", label="the call")
    below.set(xlabel="minutes since the first frame", ylabel="probability of\nthe end point")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure
