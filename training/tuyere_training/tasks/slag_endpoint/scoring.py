"""Scores and plots of the test blows, replayed frame by frame as the service gets them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome, Question
from tuyere_models.scoring.measures import hits, percent_score
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.track import Track
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.report import MODEL, NAIVE, TRUTH
from tuyere_training.tasks.slag_endpoint.blows import Blow
from tuyere_training.tasks.slag_endpoint.learning import Model
from tuyere_training.tasks.slag_endpoint.timing import TOO_LATE, GatedBlow

ON_TIME = 2.0  # minutes either way
WITHHELD = -1


def replay(
    answer: Callable[[Question], Outcome], unit: Unit, name: str, readings: Floats
) -> Iterator[tuple[Question, Outcome]]:
    track = Track()
    for each in readings:
        track, reading = track.add(each)
        question = Question(unit, int(reading[TIME]), given=track.given(name, reading))
        outcome = answer(question)
        if track.called is None and not isinstance(outcome, Withheld) and outcome["endpoint"]:
            track = replace(track, called=question.at)
        yield question, outcome


class Tested:
    """A test blow and the model's answers to it. Each array has a row for each frame."""

    def __init__(self, model: Model, unit: Unit, blow: Blow, commonest: int) -> None:
        """`commonest` is the naive stage of every frame if the model has no countdown."""
        classes, time = model.settings.classes, blow.readings[:, TIME]
        limits, distance = model.settings.limits, model.networks["distance"]
        self.seen = GatedBlow(blow, limits, distance, len(classes) - 1)

        self.stages = np.full(len(time), WITHHELD)
        self.endpoint = np.full(len(time), np.nan)  # its probability
        self.minutes = np.full((len(time), 3), np.nan)  # value, low and high
        self.called: float | None = None  # the time at which the model called the end point
        for row, (_, said) in enumerate(replay(model.task.answer, unit, blow.name, blow.readings)):
            if not isinstance(said, Withheld):
                self.stages[row] = classes.index(said["stage"])
                self.endpoint[row] = said["probabilities"][classes[-1]]
                if said["endpoint"]:
                    self.called = self.called or time[row]
                elif said["minutes_left"]:
                    self.minutes[row] = list(said["minutes_left"].values())

        self.naive_stages, self.fixed_time = np.full(len(time), commonest), np.nan
        if model.settings.countdown:
            # The naive answer begins each stage, and calls, after the usual blowing minutes.
            starts = [
                np.median([each.blown_at(each.begins(label)) for each in model.seen])
                for label in range(1, len(classes))
            ]
            self.naive_stages = np.digitize(self.seen.blown_at(time), np.sort(starts))
            self.fixed_time = float(starts[-1])


def lateness(blows: Sequence[Tested]) -> Floats:
    """Shape (2, blows): by how many minutes the model's call, and the naive call, came late."""
    return np.array([[b.seen.lateness(b.called), b.fixed_time - b.seen.length] for b in blows]).T


def stage_scores(blows: Sequence[Tested]) -> list[Score]:
    each = [[blow.seen.blow.labels, blow.stages, blow.naive_stages] for blow in blows]
    labels, stages, naive = np.hstack(each)
    withheld = stages == WITHHELD
    right = np.stack([np.where(withheld, naive, stages), naive]) == labels
    return [
        percent_score("Stage", "Right, % of frames", *right),
        percent_score("Stage", "Withheld, % of frames", withheld),
    ]


def timing_scores(blows: Sequence[Tested]) -> list[Score]:
    late, parts = lateness(blows), []
    for blow in blows:
        time = blow.seen.blow.readings[:, TIME]
        blown, before = blow.seen.blown_at(time), time < blow.seen.begins(blow.seen.end)
        naive = np.maximum(blow.fixed_time - blown, 0)
        said = np.where((time >= (blow.called or np.inf))[:, None], 0, blow.minutes)
        parts.append(np.column_stack([time, blow.seen.length - blown, naive, said])[before])
    left = Predictions("Minutes left", "min", *np.vstack(parts).T)
    model, fixed = np.abs(late).mean(axis=1)
    return [
        Score(target="Call", measure="MAE, min", rows=len(blows), model=model, naive=fixed),
        percent_score("Call", f"Within ±{ON_TIME:g} min, % of blows", *hits(late, 0, ON_TIME)),
        percent_score("Call", f"Over {TOO_LATE:g} min late, % of blows", *late > TOO_LATE),
        left.mae,
        left.coverage,
    ]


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
