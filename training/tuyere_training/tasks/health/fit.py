"""Calibrating, labelling, tuning and scoring a furnace's health model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tuyere_models.arrays import Ints
from tuyere_models.errors import InputError, quoted
from tuyere_models.signals import GRADE
from tuyere_models.task import Graph
from tuyere_models.tasks.health.departures import WINDOW
from tuyere_models.tasks.health.features import CHANNELS, SUMMARIES
from tuyere_models.tasks.health.grades import GOOD, LABELS, OFF_BLAST, UNKNOWN
from tuyere_models.tasks.health.normal import SIGNALS, UPTAKE_SPREAD, Normal
from tuyere_models.tasks.health.task import RULE, Health, HealthSettings, grades_of
from tuyere_models.times import MINUTE
from tuyere_training.evaluation import Split, spread_out
from tuyere_training.fitted import Candidate, Fitted, Job
from tuyere_training.tasks.health.calibration import LEAST_HOURS, calibrate
from tuyere_training.tasks.health.event_log import Condition, Stretch, read_event_log
from tuyere_training.tasks.health.figures import grade_figures
from tuyere_training.tasks.health.labels import logged, plant_grades, rubric_grades
from tuyere_training.tasks.health.lessons import Lessons, furnace_lessons, lived
from tuyere_training.tasks.health.scoring import measures, scores
from tuyere_training.tasks.health.timeline import Timeline

NETWORKS = ("tcn",)
METHODS = (*NETWORKS, RULE)
# Simulated afresh for each training, so that tuning on a calm history forgets no upset.
REHEARSED_SEEDS = range(1000, 1012)
# The rubric knows little that the pretrained weights do not, so its labels get a light touch.
STEPS, RUBRIC_STEPS = 600, 150
MOST_VALIDATION_MINUTES = 10_000
MOST_TEST_MINUTES = 60_000  # the latest, and in a row, so that alarms can be counted
CHECKS = 200


@dataclass(frozen=True)
class Labelled:
    timeline: Timeline
    normal: Normal
    grades: Ints  # for each minute of the timeline
    by_plant: bool  # and not by the rubric
    notes: list[str]

    def lessons(self, until: int) -> Lessons:
        known = np.arange(len(self.grades)) <= until
        return Lessons.of(self.timeline, np.where(known, self.grades, UNKNOWN), self.normal)

    def graded(self, minutes: Ints, graphs: Sequence[Graph | None]) -> list[Ints]:
        """Those minutes' grades from each graph. None stands for the rule."""
        chunks = [
            [grades_of(windows.probabilities(graph)) for graph in graphs]
            for windows in self.timeline.windows(minutes, self.normal)
        ]
        return list(np.hstack(chunks))


@dataclass(frozen=True)
class Contender:
    name: str
    method: str
    graph: Graph | None = None
    export: Callable[[], dict[str, bytes]] = dict


def fit(job: Job) -> Fitted:
    records, timeline = job.records, Timeline.of(job.records.history)
    recorded = timeline.recorded
    if len(recorded) * timeline.period < 60 * LEAST_HOURS:
        hours = len(recorded) * timeline.period / 60
        raise InputError(f"health needs over {LEAST_HOURS} h of pressure_drop, and has {hours:.1f}")
    split = Split(len(recorded))
    history = _labelled(job, timeline, recorded[split.before_test][-1])
    chosen, candidates, notes = _choice(job, history, recorded, split)

    tested = _every_minute(recorded[split.test], timeline.period)[-MOST_TEST_MINUTES:]
    job.progress("Grading the test minutes", 0, 1)
    labels, (grades, ruled) = history.grades[tested], history.graded(tested, [chosen.graph, None])
    job.progress("Grading the test minutes", 1, 1)
    source = "the grade column" if history.by_plant else "the rubric"
    settings = HealthSettings.model_validate({"method": chosen.method, "normal": history.normal})
    task = Health(settings.model_dump(), {"health": chosen.graph} if chosen.graph else {})
    at = timeline.time[tested[spread_out(len(tested), CHECKS)]]
    return Fitted(
        method=chosen.method,
        step=MINUTE,
        inputs={
            name: timeline.means[row, : tested[0]]
            for row, name in enumerate(SIGNALS)
            if name in history.normal.levels and name != UPTAKE_SPREAD
        },
        settings=settings,
        graphs=chosen.export(),
        splits=split.spans(timeline.time[recorded]),
        candidates=candidates,
        scores=scores(f"Against {source}", labels, grades, ruled),
        naive="a plain rule on the same window, which withholds the same minutes",
        checks=[
            (records.question(when, task.needs), outcome)
            for when, outcome in zip(
                at.tolist(), task.answer_each(records.history, at), strict=True
            )
        ],
        figures=grade_figures(source, timeline.means[:, tested], labels, grades, ruled),
        notes=[*history.notes, *notes],
    )


def _every_minute(recorded: Ints, period: int) -> Ints:
    return np.unique(recorded[:, None] - np.arange(period))


def _labelled(job: Job, timeline: Timeline, until: int) -> Labelled:
    """The normal comes from the minutes up to `until`, and from no later one."""
    known = np.arange(len(timeline.time)) <= until
    column = job.records.history.get(GRADE)
    log = read_event_log(job.event_log, job.records.unit) if job.event_log else []
    if column and not np.isnan(column.value).all():
        grades = plant_grades(column, timeline.time)
        # Fair and poor hours would pull the levels off, so they count only where good ones are few.
        good = known & (grades >= GOOD)
        calm = good if good.sum() >= 6 * 60 * LEAST_HOURS else known & (grades > OFF_BLAST)
        normal, notes = calibrate(timeline.means, calm, timeline.period, drifts=False)
        by = ", which the simulator's rule wrote" if job.records.simulated else ""
        unused = " The event log is not used beside it." if job.event_log else ""
        source = f"The labels are the grade column{by}.{unused} {_census(grades)}"
        return Labelled(timeline, normal, grades, True, [source, *notes])

    time = timeline.time[timeline.recorded]
    within = [each for each in log if logged([each], time, each.condition).any()]
    calm = known & ~logged(
        within, timeline.time, Condition.UPSET, Condition.STOP, Condition.UNKNOWN
    )
    normal, _ = calibrate(timeline.means, calm, timeline.period, drifts=True)
    # The upsets that a first normal brings to light are kept out of the second.
    calm &= rubric_grades(timeline, normal, within) > OFF_BLAST
    normal, notes = calibrate(timeline.means, calm, timeline.period, drifts=True)
    grades = rubric_grades(timeline, normal, within)
    source = (
        "There is no grade column, so the labels are Tuyere's rubric: the rule's limits, applied "
        "with hindsight. The scores show agreement with it, which favours the rule, and not "
        f"whether the grades are right. {_census(grades)}"
    )
    said = [source, *(_log_notes(log, within) if job.event_log else ()), *notes]
    return Labelled(timeline, normal, grades, False, said)


def _census(grades: Ints) -> str:
    counts = np.bincount(grades, minlength=len(LABELS) + 1)
    return f"Minutes by grade: {'; '.join(f'{n}: {counts[n]:,}' for n in LABELS)}."


def _log_notes(log: Sequence[Stretch], within: Sequence[Stretch]) -> Iterable[str]:
    yield f"{len(within)} of the event log's {len(log)} rows lie in the records, and refine them."
    if unknown := sorted({each.words for each in within if each.condition is Condition.UNKNOWN}):
        words = ", ".join(map(quoted, unknown[:5]))
        yield f"These conditions are not known, so their minutes have no label: {words}."


def _choice(
    job: Job, history: Labelled, recorded: Ints, split: Split
) -> tuple[Contender, list[Candidate], list[str]]:
    contenders = [Contender("The rule (naive)", RULE)]
    if job.method != RULE:
        contenders += _networks(job, history.lessons(recorded[split.training][-1]))
    minutes = recorded[split.validation]
    minutes = minutes[spread_out(len(minutes), MOST_VALIDATION_MINUTES)]
    judged = [
        measures(history.grades[minutes], grades)
        for grades in history.graded(minutes, [each.graph for each in contenders])
    ]
    # Accuracy alone would overlook the rare grades, and macro F1 alone hangs on a few minutes.
    errors = [
        1 - (each["Accuracy"][0] + each["Macro F1"][0]) / 2 if "Accuracy" in each else 1.0
        for each in judged
    ]
    best, notes = len(contenders) - 1, []
    if history.by_plant and "Accuracy" in judged[0]:
        eligible = range(job.method not in ("auto", RULE), len(contenders))
        best = min(eligible, key=errors.__getitem__)
        if job.method == "auto" and best == 0:
            notes.append("No network beat the rule on the validation minutes, so it is served.")
        elif errors[best] > errors[0]:
            notes.append("This network lost to the rule on the validation minutes.")
    elif best:
        notes.append("Only a plant's own grades can choose between the rule and a network.")
    if best:
        notes.append("The network starts from weights that were trained on simulated furnaces.")
    candidates = [
        Candidate(each.name, error, each is contenders[best])
        for each, error in zip(contenders, errors, strict=True)
    ]
    return contenders[best], candidates, notes


def _networks(job: Job, own: Lessons) -> list[Contender]:
    # Imported here, so that the other tasks and the rule do not wait for torch.
    from tuyere_training.tasks.health.learning import tune
    from tuyere_training.tasks.health.networks import Fitting, pretrained
    from tuyere_training.torch_export import as_graph, exported

    method, drifts = "tcn" if job.method == "auto" else job.method, bool(own.drifts[0])
    start = pretrained(method)
    fittings = {"as pretrained": Fitting(start)}
    if own.grades.any():
        furnaces = []
        for seed in REHEARSED_SEEDS:
            furnaces.append(furnace_lessons(seed, lived(seed, 2, 4), drifts))
            job.progress("Simulating upsets to rehearse", len(furnaces), len(REHEARSED_SEEDS))
        steps, progress = RUBRIC_STEPS if drifts else STEPS, partial(job.progress, "Tuning")
        fittings["tuned"] = tune(start, own, Lessons.joined(furnaces), steps, job.seed, progress)

    def export(fitting: Fitting) -> dict[str, bytes]:
        shapes = {"minutes": (CHANNELS, WINDOW), "summary": (SUMMARIES,)}
        return {"health": exported(fitting, shapes)}

    return [
        Contender(f"{method.upper()}, {name}", method, as_graph(each), partial(export, each))
        for name, each in fittings.items()
    ]
