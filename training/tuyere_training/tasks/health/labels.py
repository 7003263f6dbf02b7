"""Each minute's grade for training: the plant's own, or else the rubric's, refined by a log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import DAY, MINUTE, iso
from tuyere_models.data.history import Series
from tuyere_models.data.run_lengths import since
from tuyere_models.plant.signals import GRADE
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health import gate, rule
from tuyere_models.tasks.health.departures import DRIFT, WINDOW, block_levels, departures, trends
from tuyere_models.tasks.health.grades import (
    EXCELLENT,
    GOOD,
    LABELS,
    MILD,
    OFF_BLAST,
    POOR,
    UNKNOWN,
    standing_grades,
)
from tuyere_models.tasks.health.normal import Normal
from tuyere_models.tasks.health.requirements import MIN_HOURS
from tuyere_models.tasks.health.windows import grades_of
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.health.calibration import calibrate
from tuyere_training.tasks.health.dataset import Dataset
from tuyere_training.tasks.health.event_log import Condition, Stretch, read_event_log
from tuyere_training.tasks.health.timeline import Timeline

_SURROUNDING = 3 * DAY // MINUTE  # minutes around a minute, from which the rubric takes its normal
_MAX_BACKDATING = 30  # minutes by which an upset's start may be moved back to its first signs
_STEADY_EVERY = 10  # minutes


@dataclass(frozen=True)
class Labelled:
    timeline: Timeline
    normal: Normal
    grades: Ints  # for each minute of the timeline
    by_plant: bool  # whether the grades are the plant's own, and not the rubric's
    notes: list[str]
    whole: Dataset  # with all the labels; made at once, before training takes its memory

    def dataset(self, until: int) -> Dataset:
        """With the labels up to that minute only."""
        known = np.arange(len(self.grades)) <= until
        return replace(self.whole, grades=np.where(known, self.whole.grades, UNKNOWN))

    def graded(self, minutes: Ints, graphs: Sequence[Graph | None]) -> list[Ints]:
        """Those minutes' grades from each graph. None stands for the rule."""
        chunks = [
            [grades_of(windows.probabilities(graph)) for graph in graphs]
            for windows in self.timeline.windows(minutes, self.normal)
        ]
        return list(np.hstack(chunks))


def labelled(job: Job, timeline: Timeline, until: int) -> Labelled:
    """The normal comes from the minutes up to `until`, and from no later one."""
    known = np.arange(len(timeline.time)) <= until
    column = job.records.signals.series(GRADE)
    log = read_event_log(job.event_log, job.records.unit) if job.event_log else []
    if column and not np.isnan(column.value).all():
        grades = plant_grades(column, timeline.time)
        # Fair and poor hours would bias the levels, so they count only if good ones are few.
        good = known & (grades >= GOOD)
        calm = good if good.sum() >= 6 * 60 * MIN_HOURS else known & (grades > OFF_BLAST)
        normal, notes = calibrate(timeline.means, calm, timeline.period, drifts=False)
        by = ", which the simulator's rule wrote" if job.records.simulated else ""
        unused = " The event log is not used beside it." if job.event_log else ""
        source = f"The labels are the grade column{by}.{unused} {_label_counts(grades)}"
        whole = Dataset.of(timeline, grades, normal)
        return Labelled(timeline, normal, grades, True, [source, *notes], whole)

    time = timeline.time[timeline.recorded]
    within = [each for each in log if logged([each], time, each.condition).any()]
    not_normal = (Condition.UPSET, Condition.STOP, Condition.UNKNOWN)
    calm = known & ~logged(within, timeline.time, *not_normal)
    normal, _ = calibrate(timeline.means, calm, timeline.period, drifts=True)
    # The upsets that are found with a first normal are left out of the second calibration.
    calm &= rubric_grades(timeline, normal, within) > OFF_BLAST
    normal, notes = calibrate(timeline.means, calm, timeline.period, drifts=True)
    grades = rubric_grades(timeline, normal, within)
    source = (
        "There is no grade column, so the labels are Tuyere's rubric: the rule's limits, applied "
        "with hindsight. The scores show agreement with it, which favours the rule, and not "
        f"whether the grades are right. {_label_counts(grades)}"
    )
    said = [source, *(_log_notes(log, within) if job.event_log else ()), *notes]
    return Labelled(timeline, normal, grades, False, said, Dataset.of(timeline, grades, normal))


def _label_counts(grades: Ints) -> str:
    counts = np.bincount(grades, minlength=len(LABELS) + 1)
    return f"Labelled minutes: {'; '.join(f'{counts[n]:,} {LABELS[n]}' for n in LABELS)}."


def _log_notes(log: Sequence[Stretch], within: Sequence[Stretch]) -> Iterable[str]:
    yield f"{len(within)} of the event log's {len(log)} rows lie in the records, and refine them."
    if unknown := sorted({each.words for each in within if each.condition is Condition.UNKNOWN}):
        words = ", ".join(map(quoted, unknown[:5]))
        yield f"These conditions are not known, so their minutes have no label: {words}."


def plant_grades(column: Series, time: Times) -> Ints:
    """The grade that stood at each time. Refuses a column that has fractions."""
    given = ~np.isnan(column.value)
    at, grade = column.time[given], column.value[given]
    for n in np.flatnonzero(grade != grade.round())[:1]:
        raise InputError(
            f"grade is {grade[n]:g} at {iso(at[n])}: grades are whole numbers, and cannot be "
            "averaged or interpolated"
        )
    return standing_grades(column, time).astype(np.int64)


def logged(log: Sequence[Stretch], time: Times, *conditions: Condition) -> Mask:
    """The minutes for which the log names one of the conditions."""
    within = np.zeros(len(time), bool)
    for stretch in log:
        within[_minutes_of(stretch, time)] |= stretch.condition in conditions
    return within


def rubric_grades(timeline: Timeline, normal: Normal, log: Sequence[Stretch]) -> Ints:
    """The rubric: the rule's limits, applied with knowledge of the later minutes too."""
    screened = gate.screen(timeline.means[None], normal)
    away = _without_drift(departures(screened.values, normal)[0])
    burden = rule.Burden.of(away[None], normal.scales)
    upset = rule.upset_grades(rule.eased(away[None], burden, normal.scales))[0]
    tight, hot = rule.warning_signs(away[None], normal.scales)
    warned = since(tight[0] | hot[0]) < 3
    # Warning signs that led to an upset count as its beginning.
    until_upset, until_calm = (since(each[::-1])[::-1] for each in (upset <= MILD, ~warned))
    began = warned & (until_upset <= np.minimum(until_calm, _MAX_BACKDATING))
    upset = np.where(began, np.minimum(upset, MILD), upset)

    unsure = np.isnan(away[row.DROP]) | logged(log, timeline.time, Condition.UNKNOWN)
    in_upset = logged(log, timeline.time, Condition.UPSET)
    upset[logged(log, timeline.time, Condition.NORMAL, Condition.STOP) & ~in_upset] = EXCELLENT
    for stretch in (each for each in log if each.condition is Condition.UPSET):
        minutes = _minutes_of(stretch, timeline.time)
        if not (upset[minutes] <= MILD).any():
            upset[minutes][warned[minutes] | (away[row.BLAST, minutes] < rule.CUT)] = MILD
    # A log's stretch is often longer than its upset, so its quiet minutes prove nothing.
    unsure |= in_upset & (upset > MILD)

    off_blast = screened.off_blast[0]
    grades = rule.combined(upset, off_blast, _steady_grades(away, normal))
    return np.where(unsure, UNKNOWN, np.where(off_blast & (upset > MILD), OFF_BLAST, grades))


def _minutes_of(stretch: Stretch, time: Times) -> slice:
    return slice(*np.searchsorted(time, [stretch.start, stretch.end + MINUTE]).tolist())


def _without_drift(away: Floats) -> Floats:
    """Departures from the median of the days before and after, as far as a normal may drift."""
    running = pd.DataFrame(np.where(away[row.DROP] > -0.3, away, np.nan)[:, ::_STEADY_EVERY].T)
    around = running.rolling(_SURROUNDING // _STEADY_EVERY, center=True, min_periods=1).median()
    level = np.nan_to_num(around.to_numpy().T).repeat(_STEADY_EVERY, axis=1)[:, : away.shape[1]]
    return np.asarray(away - level.clip(-2 * DRIFT[:, None], 2 * DRIFT[:, None]))


def _steady_grades(away: Floats, normal: Normal) -> Ints:
    every = np.lib.stride_tricks.sliding_window_view(away, WINDOW, axis=1).swapaxes(0, 1)
    some = every[::_STEADY_EVERY]
    grades = [
        rule.steady_grades(
            rule.unsteadiness(trends(block_levels(some[first : first + 1000])), normal)
        )
        for first in range(0, len(some), 1000)
    ]
    each_minute = np.concatenate(grades).repeat(_STEADY_EVERY)[: len(every)]
    return np.concatenate([np.full(WINDOW - 1, POOR), each_minute])
