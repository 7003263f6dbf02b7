"""Replaying unseen blows frame by frame, as the service is given them, and scoring the answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome, Question
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.evidence import Course
from tuyere_models.tasks.slag_endpoint.track import Track
from tuyere_training.tasks.slag_endpoint.blows import Blow
from tuyere_training.tasks.slag_endpoint.learning import Learned
from tuyere_training.tasks.slag_endpoint.timing import TOO_LATE, Seen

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
    """One blow. Each array has a row for each of its frames."""

    seen: Seen
    stages: Ints  # or WITHHELD
    naive_stages: Ints
    endpoint: Floats  # its probability; like `minutes`, NaN where there was no answer
    minutes: Floats  # (frames, 3): value, low and high
    called: float | None
    fixed_time: float  # the blowing minutes after which the naive call is made


def tested(learned: Learned, blow: Blow, outcomes: Sequence[Outcome], commonest: int) -> Tested:
    """`commonest` is the naive class, where there is no clock to go by."""
    settings, time = learned.settings, blow.readings[:, TIME]
    course = Course.of(blow.readings, settings.limits, learned.nets["distance"])
    if not len(course.time):  # every frame was withheld, so the clock is the wall's
        course = replace(course, time=time, blown=(time - time[0]) / MINUTE)
    seen = Seen(blow, course, len(settings.classes) - 1)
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
    """Shape (2, blows): the call's, and a fixed blowing time's, in minutes."""
    return np.array([[b.seen.lateness(b.called), b.fixed_time - b.seen.length] for b in blows]).T


def stage_scores(blows: Sequence[Tested]) -> list[Score]:
    labels, stages, naive = (
        np.concatenate(column)
        for column in zip(
            *[(b.seen.blow.labels, b.stages, b.naive_stages) for b in blows], strict=True
        )
    )
    withheld = stages == WITHHELD
    right = np.stack([np.where(withheld, naive, stages), naive]) == labels
    return [
        _score("Stage", "Right, % of frames", 100 * right),
        _score("Stage", "Withheld, % of frames", 100 * withheld[None]),
    ]


def timing_scores(blows: Sequence[Tested]) -> list[Score]:
    late, parts = lateness(blows), []
    for blow in blows:
        time = blow.seen.blow.readings[:, TIME]
        blown, before = blow.seen.blown_at(time), time < blow.seen.begins(blow.seen.end)
        naive = np.maximum(blow.fixed_time - blown, 0)
        said = np.where((time >= (blow.called or np.inf))[:, None], 0, blow.minutes)
        parts.append(np.column_stack([blow.seen.length - blown, naive, said])[before])
    truth, naive, value, low, high = np.vstack(parts).T
    answered = ~np.isnan(value)
    errors = np.abs(np.stack([np.where(answered, value, naive), naive]) - truth)
    covered = ((low <= truth) & (truth <= high))[None, answered]
    return [
        _score("Call", "MAE, min", np.abs(late)),
        _score("Call", f"Within ±{ON_TIME:g} min, % of blows", 100 * (np.abs(late) <= ON_TIME)),
        _score("Call", f"Over {TOO_LATE:g} min late, % of blows", 100 * (late > TOO_LATE)),
        _score("Minutes left", "MAE, min", errors),
        _score("Minutes left", "Inside the 90 % interval, % of answers", 100 * covered),
    ]


def _score(target: str, measure: str, values: Floats | Ints) -> Score:
    """The means of the model's row of values and, if there is one, the naive answer's."""
    rows = values.shape[1]
    model, *naive = (values.sum(axis=1) / max(rows, 1)).tolist()
    return Score(
        target=target, measure=measure, rows=rows, model=model, naive=naive[0] if naive else None
    )
