"""Each change of matrix with what followed: its figures, their verdicts and its confounders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message
from tuyere_models.core.times import HOUR
from tuyere_models.effects.comparison import REACH, Comparison
from tuyere_models.effects.confounders import Confounder, confounders
from tuyere_models.effects.hours import Hours, ReadGrades, ReadSignals, hours_by_grade
from tuyere_models.effects.measures import MEASURES, Figure, Grades
from tuyere_models.effects.wander import COMPARED


@dataclass(frozen=True)
class Effect:
    time: int
    before: tuple[int, int] | None  # the span that is averaged
    after: tuple[int, int] | None
    figures: dict[str, Figure]  # of the MEASURES that the furnace records
    grades: Grades | None
    confounders: list[Confounder]
    first_hour: int  # when the first of the `hourly` means ends
    hourly: dict[str, Floats]  # of the figures, from a day before the change until it is finished

    @property
    def message(self) -> Message:
        """The verdicts in plain words."""
        judged = {name: each for name, each in self.figures.items() if each.verdict}
        moved = [
            Message("{} {}\xa0{}", each.label, each.shown(change, signed=True), each.change_unit)
            for name, each in MEASURES.items()
            if name in judged
            and judged[name].verdict == "beyond"
            and (change := judged[name].change)
        ]
        if moved:
            return Message("Beyond the usual wander: {}.", Joined("{}, {}", *moved))
        if judged:
            return Message("Nothing moved beyond the usual wander.")
        if any(each.change is not None for each in self.figures.values()):
            return Message("Too few days are recorded to know the usual wander.")
        return Message("There are too few hours to compare.")


def effects_of(
    asked: Sequence[int],
    changes: Sequence[int],
    history: ReadSignals,
    graders: Mapping[str, ReadGrades],
    now: int,
) -> list[Effect]:
    """Of the `asked` times, which are among the `changes`. Both are ascending.

    `changes` must have all within `REACH` of them. The first of the `graders` that covers a change
    gives its grades, and a later one is read only if it is needed.
    """
    if not asked:
        return []
    start = (asked[0] - REACH) // HOUR * HOUR
    end = min(asked[-1] + REACH, now) // HOUR * HOUR
    hours = Hours.read(history, start, end)
    graded = cache(lambda source: hours_by_grade(graders[source], start, end))
    return [_effect(Comparison(hours, changes, time, [*graders], graded)) for time in asked]


def _effect(compared: Comparison) -> Effect:
    spans, time = compared.spans, compared.hours.time
    first, last = spans.before.stop - COMPARED, spans.after.start + COMPARED
    before, after = (
        (time(each.start), time(each.stop)) if each else None
        for each in (spans.before, spans.after)
    )
    return Effect(
        time=compared.time,
        before=before,
        after=after,
        figures=compared.figures,
        grades=compared.grades,
        confounders=confounders(compared),
        first_hour=time(first + 1),
        hourly={name: each[first:last].round(3) for name, each in compared.values.items()},
    )
