"""The scores of the test blows, which are replayed frame by frame as the service gets them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome, Question
from tuyere_models.scoring.measures import hits, percent_score
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.evidence import BlowFrames
from tuyere_models.tasks.slag_endpoint.track import Track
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


@dataclass(frozen=True)
class Tested:
    """A test blow and the answers to it. Each array has a row for each frame."""

    seen: GatedBlow
    stages: Ints  # or WITHHELD
    naive_stages: Ints
    endpoint: Floats  # its probability; like `minutes`, NaN where there was no answer
    minutes: Floats  # (frames, 3): value, low and high
    called: float | None  # the time at which the model called the end point
    fixed_time: float  # the blowing minutes after which the naive call is made


def tested(learned: Model, blow: Blow, outcomes: Sequence[Outcome], commonest: int) -> Tested:
    """`commonest` is the naive stage of every frame if the model has no countdown."""
    settings, time = learned.settings, blow.readings[:, TIME]
    course = BlowFrames.of(blow.readings, settings.limits, learned.networks["distance"])
    if not len(course.time):  # every frame was withheld, so all elapsed time counts as blowing
        course = replace(course, time=time, blown=(time - time[0]) / MINUTE)
    seen = GatedBlow(blow, course, len(settings.classes) - 1)
    stages, numbers = np.full(len(time), WITHHELD), np.full((len(time), 4), np.nan)
    calls = []
    for row, outcome in enumerate(outcomes):
        if not isinstance(outcome, Withheld):
            stages[row] = settings.classes.index(outcome["stage"])
            numbers[row, 0] = outcome["probabilities"][settings.classes[-1]]
            if outcome["endpoint"]:
                calls.append(time[row])
            elif outcome["minutes_left"]:
                numbers[row, 1:] = list(outcome["minutes_left"].values())
    if settings.countdown:
        starts = [
            np.median([each.blown_at(each.begins(label)) for each in learned.seen])
            for label in range(1, len(settings.classes))
        ]
        naive, fixed = np.digitize(seen.blown_at(time), np.sort(starts)), float(starts[-1])
    else:
        naive, fixed = np.full(len(time), commonest), np.nan
    called = min(calls, default=None)
    return Tested(seen, stages, naive, numbers[:, 0], numbers[:, 1:], called, fixed)


def lateness(blows: Sequence[Tested]) -> Floats:
    """Shape (2, blows): by how many minutes the model's call, and the naive call, came late."""
    return np.array([[b.seen.lateness(b.called), b.fixed_time - b.seen.length] for b in blows]).T


def stage_scores(blows: Sequence[Tested]) -> list[Score]:
    labels, stages, naive = np.hstack(
        [[b.seen.blow.labels, b.stages, b.naive_stages] for b in blows]
    )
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
