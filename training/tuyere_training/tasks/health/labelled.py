"""A history with its normal and its labels, and the notes that say where those came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Ints
from tuyere_models.core.errors import quoted
from tuyere_models.plant.signals import GRADE
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.health.grades import GOOD, LABELS, OFF_BLAST, UNKNOWN
from tuyere_models.tasks.health.normal import Normal
from tuyere_models.tasks.health.windows import grades_of
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.health.calibration import MIN_HOURS, calibrate
from tuyere_training.tasks.health.dataset import Dataset
from tuyere_training.tasks.health.event_log import Condition, Stretch, read_event_log
from tuyere_training.tasks.health.labels import logged, plant_grades, rubric_grades
from tuyere_training.tasks.health.timeline import Timeline


@dataclass(frozen=True)
class Labelled:
    timeline: Timeline
    normal: Normal
    grades: Ints  # for each minute of the timeline
    by_plant: bool  # whether the grades are the plant's own, and not the rubric's
    notes: list[str]

    def dataset(self, until: int) -> Dataset:
        """With the labels up to that minute only."""
        known = np.arange(len(self.grades)) <= until
        return Dataset.of(self.timeline, np.where(known, self.grades, UNKNOWN), self.normal)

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
    column = job.records.history.get(GRADE)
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
        return Labelled(timeline, normal, grades, True, [source, *notes])

    time = timeline.time[timeline.recorded]
    within = [each for each in log if logged([each], time, each.condition).any()]
    calm = known & ~logged(
        within, timeline.time, Condition.UPSET, Condition.STOP, Condition.UNKNOWN
    )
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
    return Labelled(timeline, normal, grades, False, said)


def _label_counts(grades: Ints) -> str:
    counts = np.bincount(grades, minlength=len(LABELS) + 1)
    return f"Labelled minutes: {'; '.join(f'{counts[n]:,} {LABELS[n]}' for n in LABELS)}."


def _log_notes(log: Sequence[Stretch], within: Sequence[Stretch]) -> Iterable[str]:
    yield f"{len(within)} of the event log's {len(log)} rows lie in the records, and refine them."
    if unknown := sorted({each.words for each in within if each.condition is Condition.UNKNOWN}):
        words = ", ".join(map(quoted, unknown[:5]))
        yield f"These conditions are not known, so their minutes have no label: {words}."
