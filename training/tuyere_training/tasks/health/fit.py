"""Calibrating, labelling, tuning and scoring a furnace's health model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.blast import BLAST_SIGNALS
from tuyere_models.data.cuts import cuts_between
from tuyere_models.tasks.health.normal import SIGNALS, UPTAKE_SPREAD, Normal
from tuyere_models.tasks.health.precursors import INJECTANTS, injectants
from tuyere_models.tasks.health.requirements import MIN_HOURS
from tuyere_models.tasks.health.risk import Risk
from tuyere_models.tasks.health.task import Health, HealthSettings
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import CHECKS, Split, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer
from tuyere_training.tasks.health.alarm_report import AlarmReport
from tuyere_training.tasks.health.candidates import METHODS, choose, fitted_again
from tuyere_training.tasks.health.coarse.fit import fit_if_coarse
from tuyere_training.tasks.health.graded import Graded
from tuyere_training.tasks.health.labels import labelled
from tuyere_training.tasks.health.risk import (
    grades_alarm_too_often,
    learn_risk,
    without_unrecorded,
)
from tuyere_training.tasks.health.scoring import grade_figures, scores
from tuyere_training.tasks.health.timeline import Timeline

MAX_TEST_MINUTES = 60_000  # the latest, and consecutive, so that alarms can be counted
MAX_RISK_MINUTES = 365 * DAY // MINUTE  # before the test minutes, from which the risk is learned
_EVERY = 3  # minutes between those that are looked at, since a precursor counts for longer


def fit(job: Job) -> Fitted:
    if coarse := fit_if_coarse(job):
        return coarse
    records, timeline = job.records, Timeline.of(job.records.signals)
    recorded = timeline.recorded
    if len(recorded) * timeline.period < 60 * MIN_HOURS:
        hours = len(recorded) * timeline.period / 60
        raise InputError(f"health needs over {MIN_HOURS} h of pressure_drop, and has {hours:.1f}")
    split = Split(len(recorded))
    history = labelled(job, timeline, recorded[split.before_test][-1])
    # A refit's labels are made now: they take much memory, and training has not yet taken its own.
    whole_history = labelled(job, timeline, len(timeline.time)) if job.refit else None
    chosen = choose(job, history, recorded, split)

    # The minutes between two samples are tested too.
    tested = np.unique(recorded[split.test, None] - np.arange(timeline.period))[-MAX_TEST_MINUTES:]
    latest = recorded[max(split.test.start - MAX_RISK_MINUTES // timeline.period, 0) :]
    surveyed = latest[:: max(_EVERY // timeline.period, 1)]
    injected = records.signals.step_means(injectants, timeline.time, MINUTE)
    graded = partial(Graded.of, timeline, injected, normal=history.normal, graph=chosen.model)
    test = graded(tested, progress=partial(job.progress, "Grading the test minutes"))
    whole = graded(surveyed, progress=partial(job.progress, "Looking for precursors of cuts"))
    earlier = whole.where(surveyed <= recorded[split.before_test][-1])

    # Without a flow meter no cut can be found, which is not the same as having none.
    is_metered = "blast_volume" in history.normal.levels
    blast = partial(records.signals.between, only=BLAST_SIGNALS)
    cuts = cuts_between(blast, *whole.time[[0, -1]].tolist()) if is_metered else []
    # A plant's own grades say what an upset is, whether or not a cut follows.
    confirms = bool(is_metered and chosen.model and not history.by_plant)
    confirms = confirms and grades_alarm_too_often(earlier, cuts)

    def learned(minutes: Graded, end: int) -> Risk:
        risk = learn_risk(minutes, cuts if is_metered else None, confirms)
        return without_unrecorded(risk, injected[:, :end])

    risk = learned(earlier, tested[0])
    at = timeline.time[tested[spread_out(len(tested), CHECKS)]]

    def bundled(normal: Normal, model: Exportable | None, risk: Risk, end: int) -> dict[str, Any]:
        """The fields of a `Fitted` that its refit changes."""
        given = {"method": chosen.method, "normal": normal, "risk": risk}
        settings, models = HealthSettings.model_validate(given), {"health": model} if model else {}
        task = Health(settings.model_dump(), models)
        outcomes = records.signals.each(task.answer_each, at, task.needs.history)
        inputs = {
            name: means[:end]
            for name, means in zip(SIGNALS, timeline.means, strict=True)
            if name in normal.levels and name != UPTAKE_SPREAD
        }
        for name, means in zip(INJECTANTS, injected[:, :end], strict=True):
            inputs |= {} if np.isnan(means).all() else {name: means}
        checks = records.checks(at, task.needs, outcomes)
        return {"settings": settings, "models": models, "inputs": inputs, "checks": checks}

    def refit() -> Fitted:
        end = len(timeline.time)
        known = whole_history or labelled(job, timeline, end)
        # The minutes are not graded again: a precursor's size hardly depends on the normal.
        again = learned(whole, end)
        model = fitted_again(job, chosen, known)
        return replace(fitted, **bundled(known.normal, model, again, end))

    labels, grades = history.grades[tested], test.served(risk)
    source = "the grade column" if history.by_plant else "the rubric"
    scored = scores(f"Against {source}", labels, grades, test.ruled)
    alarms = AlarmReport(risk, cuts, earlier, test, is_metered)
    fitted = Fitted(
        method=chosen.method,
        step=MINUTE,
        splits=split.spans(timeline.time[recorded]),
        candidates=chosen.candidates,
        scores=[*scored, *alarms.scores()],
        # The rubric is the rule with hindsight, so only a plant's own grades can judge the two.
        lost_to_naive=history.by_plant and scored[0].model < (scored[0].naive or 0),
        naive="a plain rule on the same window; each row is a minute that has a pressure drop",
        figures=[
            *grade_figures(source, timeline.means[:, tested], labels, grades, test.ruled),
            *alarms.figures(),
        ],
        tables=alarms.tables(),
        notes=[*history.notes, *chosen.notes, *alarms.notes()],
        refit=refit,
        **bundled(history.normal, chosen.model, risk, tested[0]),
    )
    return fitted


TRAINER = Trainer(METHODS, fit, reads_event_log=True)
