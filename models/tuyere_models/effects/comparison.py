"""Each change of matrix: the furnace before and after, and what else may explain the difference."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.messages import Joined, Message, Name
from tuyere_models.core.times import DAY, HOUR, MINUTE, duration
from tuyere_models.effects.hours import RESPONSES, Hours, ReadGrades, ReadSignals, hours_by_grade
from tuyere_models.effects.wander import COMPARED, SETTLING, Spans, means_from, separate, wander
from tuyere_models.tasks.health.grades import LABELS, MILD

REACH = 45 * DAY  # on each side of a change: the times with no change that it is set beside
UPSET = "upset_percent"  # of the graded time, at grades 1 to 4
MAX_BLAST_SHIFT = 0.03  # of the mean blast volume, which alone moves the pressure drop by 4 %
_MIN_RECORDED = 0.75  # of the hours on blast
_MIN_QUIET = 8  # separate times with no change; with fewer, those with other changes count too
_EARLIER = 6 * COMPARED  # hours that show whether the day before a change was itself unusual


class Measure(NamedTuple):
    label: Message
    unit: str
    change_unit: str
    decimals: int

    def shown(self, value: float, signed: bool = False) -> str:
        return f"{value:{'+' if signed and value else ''}.{self.decimals}f}".replace("-", "−")


MEASURES = {
    "eta_co": Measure(Name("eta_co"), "%", Message("points"), 2),
    "pressure_drop": Measure(Name("pressure_drop"), "kPa", "kPa", 1),
    "top_temperature": Measure(Name("top_temperature"), "°C", "°C", 0),
    "cooling_water_rise": Measure(Message("wall heat"), "K", "K", 2),
    UPSET: Measure(Message("time at grades 1–4"), "%", Message("points"), 1),
}
ConfounderCode: TypeAlias = Literal[
    "unfinished",
    "next_change",
    "previous_change",
    "stop",
    "cut",
    "blast",
    "blast_unknown",
    "missing_data",
    "came_back",
    "frequent_changes",
]


class Figure(NamedTuple):
    """One measure's means, rounded as they are shown. None is not known."""

    before: float | None
    after: float | None
    change: float | None
    wander: float | None  # as far up as down
    verdict: Literal["beyond", "within"] | None


class Confounder(NamedTuple):
    code: ConfounderCode
    message: Message


class Grades(NamedTuple):
    source: str
    before: dict[str, float]  # hours by grade
    after: dict[str, float]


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
    return [_Comparison(hours, changes, time, [*graders], graded).effect() for time in asked]


class _Comparison:
    """Of one change. Its arrays have the hours within `REACH` of it."""

    def __init__(
        self,
        hours: Hours,
        changes: Sequence[int],
        time: int,
        sources: Sequence[str],
        graded: Callable[[str], Floats],
    ) -> None:
        first, last = ((time + side - hours.start) // HOUR for side in (-REACH, REACH))
        self._time, self._hours = time, hours.between(first, last)
        near = [each for each in changes if abs(each - time) < REACH]
        self._changes = [(each - self._hours.start) / HOUR for each in near]
        self._which = near.index(time)
        self._spans = Spans.of(self._changes, self._which, len(self._hours))
        self._sides = [
            slice(each.start, each.stop) for each in (self._spans.before, self._spans.after)
        ]
        by_source = ((source, graded(source)[:, first:last]) for source in sources)
        self._graded = self._covering(by_source)

    def effect(self) -> Effect:
        spans, hours = self._spans, self._hours
        figures = {name: self._figure(name, values) for name, values in self._values.items()}
        first, last = spans.before.stop - COMPARED, spans.after.start + COMPARED
        before, after = (
            (hours.time(each.start), hours.time(each.stop)) if each else None
            for each in (spans.before, spans.after)
        )
        confounders = [*self._timing(), *self._blast(), *self._gaps(), *self._returns(figures)]
        if any(each.verdict and self._usual[name][1] for name, each in figures.items()):
            said = Message("Changes were so frequent that the usual wander includes others.")
            confounders.append(Confounder("frequent_changes", said))
        hourly = {name: each[first:last].round(3) for name, each in self._values.items()}
        return Effect(
            self._time,
            before,
            after,
            figures,
            self._grades(),
            confounders,
            hours.time(first + 1),
            hourly,
        )

    def _covering(self, by_source: Iterator[tuple[str, Floats]]) -> tuple[str, Floats] | None:
        """The first source that has grades for half of each span, or else the first with any."""
        partly = None
        for source, shares in by_source:
            covered = [shares[:, side].sum(axis=0) for side in self._sides]
            if any(each.any() for each in covered):
                if all(2 * each.sum() >= len(each) for each in covered):
                    return source, shares
                partly = partly or (source, shares)
        return partly

    @cached_property
    def _values(self) -> dict[str, Floats]:
        """The hourly values of each measure that is recorded at all."""
        values = {name: self._hours.means[name] for name in RESPONSES}
        if self._blast_shift == self._blast_shift or not (self._spans.before and self._spans.after):
            corrected = self._hours.drop_at_equal_blast(self._sides[0])
            values["pressure_drop"] = (
                values["pressure_drop"] if np.isnan(corrected).all() else corrected
            )
        if self._graded:
            shares = self._graded[1]
            graded = shares.sum(axis=0)
            values[UPSET] = 100 * shares[:MILD].sum(axis=0) / np.where(graded, graded, np.nan)
        return {name: each for name, each in values.items() if not np.isnan(each).all()}

    @cached_property
    def _blast_shifts(self) -> Floats:
        """From each hour on: by what share the blast volume differs between the two spans."""
        return np.expm1(self._spans.differences(np.log(self._hours.means["blast_volume"])))

    @property
    def _blast_shift(self) -> float:
        return float(self._blast_shifts[min(self._spans.before.start, len(self._hours) - 1)])

    def _without(self, changes: Sequence[float]) -> Mask:
        """From which hours on the same spans have none of these, no stop and equal blast."""
        disturbed, hours = self._hours.stopped.copy(), np.floor(changes).astype(int)
        disturbed[hours[hours < len(disturbed)]] = True
        return self._spans.clear_of(disturbed) & ~(np.abs(self._blast_shifts) > MAX_BLAST_SHIFT)

    @cached_property
    def _usual(self) -> dict[str, tuple[Floats, bool]]:
        """Each measure's differences at other times, and whether other changes fall among them.

        Those widen the wander, but less than a want of quiet times would.
        """
        own = self._changes[self._which - self._spans.together : self._which + 1]
        times, found = (self._without(self._changes), self._without(own)), {}
        for name, values in self._values.items():
            quiet, mixed = np.where(times, self._spans.differences(values), np.nan)
            count = separate(quiet, self._spans.length)
            is_mixed = count < _MIN_QUIET and separate(mixed, self._spans.length) > 2 * count + 1
            found[name] = mixed if is_mixed else quiet, is_mixed
        return found

    def _figure(self, name: str, values: Floats) -> Figure:
        def shown(value: float) -> float | None:
            return round(value, MEASURES[name].decimals) + 0.0 if value == value else None

        before, after = (shown(_mean(values[side])) for side in self._sides)
        if before is None or after is None:
            return Figure(before, after, None, None, None)
        differences, _ = self._usual[name]
        change, usual = shown(after - before), shown(wander(differences, self._spans.length))
        if change is None or usual is None:
            return Figure(before, after, change, None, None)
        return Figure(before, after, change, usual, "beyond" if abs(change) > usual else "within")

    def _grades(self) -> Grades | None:
        if not self._graded:
            return None
        source, shares = self._graded
        sums = (
            zip(LABELS, shares[:, side].sum(axis=1).tolist(), strict=True) for side in self._sides
        )
        return Grades(source, *({str(g): round(n, 2) for g, n in each if n} for each in sums))

    def _timing(self) -> Iterator[Confounder]:
        spans, own = self._spans, self._changes[self._which]
        following = self._changes[self._which + 1 :]
        finished = spans.after.start + COMPARED
        if following and following[0] < finished:
            gap = _about(following[0] - own)
            yield Confounder("next_change", Message("The next change came {} later.", gap))
        elif len(self._hours) < finished:
            left = _about(finished - len(self._hours))
            yield Confounder("unfinished", Message("Not finished: it needs {} more.", left))
        if spans.together:
            gap = _about(own - self._changes[self._which - spans.together])
            said = Message("The figures include what was changed in the {} before.", gap)
            yield Confounder("previous_change", said)
        elif len(spans.before) < COMPARED:
            gap = _about(own - self._changes[self._which - 1])
            yield Confounder("previous_change", Message("The last change was only {} before.", gap))

    def _blast(self) -> Iterator[Confounder]:
        spans, hours = self._spans, self._hours
        if hours.stopped[spans.before.start - SETTLING : spans.after.stop].any():
            yield Confounder("stop", Message("The furnace was stopped, or starting up."))
        first, last = hours.time(spans.before.start), hours.time(spans.after.stop)
        cuts = [cut.start for cut in hours.cuts if cut.kind == "cut" and first < cut.end]
        if cuts := [start for start in cuts if start < last]:
            earlier = sum(start < self._time for start in cuts)
            said = Message("Blast cuts: {} before and {} after.", earlier, len(cuts) - earlier)
            yield Confounder("cut", said)
        if abs(shift := self._blast_shift) > MAX_BLAST_SHIFT:
            size = f"{100 * abs(shift):.1f}"
            if shift > 0:
                yield Confounder("blast", Message("The blast was {} % higher afterwards.", size))
            else:
                yield Confounder("blast", Message("The blast was {} % lower afterwards.", size))
        elif shift != shift and self._is_compared("pressure_drop"):
            said = Message("The blast volume is not known, so the pressure drop is as measured.")
            yield Confounder("blast_unknown", said)

    def _is_compared(self, name: str) -> bool:
        return not np.isnan([_mean(self._hours.means[name][side]) for side in self._sides]).any()

    def _gaps(self) -> Iterator[Confounder]:
        def has_gaps(values: Floats) -> bool:
            lost = np.isnan(values) & ~self._hours.left_out
            return any(
                lost[side].sum() > (1 - _MIN_RECORDED) * len(lost[side]) for side in self._sides
            )

        if lacking := [MEASURES[name].label for name, own in self._values.items() if has_gaps(own)]:
            said = Message("Records are missing or bad: {}.", Joined("{}, {}", *lacking))
            yield Confounder("missing_data", said)

    def _returns(self, figures: Mapping[str, Figure]) -> Iterator[Confounder]:
        """Operators change the matrix in answer to trouble, which also passes by itself."""
        end, previous = (
            self._spans.before.start,
            self._changes[: self._which - self._spans.together],
        )
        start = max([end - _EARLIER, *(int(each) + SETTLING for each in previous[-1:])])
        if end - start < COMPARED:
            return
        returned = [
            MEASURES[name].label
            for name, (before, after, _, _, verdict) in figures.items()
            if verdict == "beyond" and before is not None and after is not None
            if abs(after - (earlier := _mean(self._values[name][start:end])))
            < abs(before - earlier)
        ]
        if returned:
            said = Message(
                "The day before was itself unusual, so this may have come back anyway: {}.",
                Joined("{}, {}", *returned),
            )
            yield Confounder("came_back", said)


def _mean(values: Floats) -> float:
    return means_from(values, len(values)).item(0) if len(values) else np.nan


def _about(hours: float) -> Message:
    return duration(round(hours) * HOUR if hours >= 1 else max(round(60 * hours), 1) * MINUTE)
