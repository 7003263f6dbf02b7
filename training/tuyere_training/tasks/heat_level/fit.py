"""Fitting and scoring the heat-level model."""

from dataclasses import replace
from functools import partial

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import History
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.task import Outcome
from tuyere_models.scoring.measures import mean_skill
from tuyere_models.tasks.heat_level.advice import unstated
from tuyere_models.tasks.heat_level.balance import COAL
from tuyere_models.tasks.heat_level.course import DECIMALS, HeatModel, gains_of
from tuyere_models.tasks.heat_level.drift import PAST, SHOWN
from tuyere_models.tasks.heat_level.scorer import HITS
from tuyere_models.tasks.heat_level.task import MAX_DELAY, STEP, HeatLevel, HeatLevelSettings
from tuyere_training.pipeline.casts import BAND
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.report import prediction_figures
from tuyere_training.tasks.heat_level import scoring
from tuyere_training.tasks.heat_level.blend import fit_blends
from tuyere_training.tasks.heat_level.likelihood import Block, fit_drift
from tuyere_training.tasks.heat_level.signals import choose_window, measured

# With the second, the records never move a gain.
METHODS = ADJUSTED, BALANCE = "adjusted", "balance"
_SPAN = PAST * HOUR
_MAX_BLOCKS, _MAX_ROWS, _MAX_TEST_ROWS, _CHECKS = 120, 2500, 1500, 40
_FINE_ROWS = 10 * MINUTE


def fit(job: Job) -> Fitted:
    records = job.records
    readings, ends = measured(records)
    split, period = Split(len(ends)), records.unit.cast_period
    settings, inputs = _fit_until(job, readings, ends[split.before_test])
    readings = {name: readings[name] for name in settings.measurements}
    at = ends[split.test] - period
    at = at[spread_out(len(at), _MAX_TEST_ROWS)] if len(at) > _MAX_TEST_ROWS else at
    job.progress("Scoring", 0, 1)
    task = HeatLevel(settings.model_dump(), {})
    outcomes = _answers(task, records, at)
    tested = scoring.predictions(readings, period, at, outcomes)
    checked, unit = spread_out(len(at), _CHECKS), BlastFurnace.of(records.unit)

    def refit() -> Fitted:
        whole, every = _fit_until(job, readings, ends)
        task = HeatLevel(whole.model_dump(), {})
        checks = records.checks(at[checked], task.needs, _answers(task, records, at[checked]))
        return replace(fitted, inputs=every, settings=whole, checks=checks)

    fitted = Fitted(
        method=BALANCE if job.method == BALANCE else ADJUSTED,
        step=STEP,
        inputs=inputs,
        settings=settings,
        models={},
        splits=split.spans(ends),
        candidates=[],
        scores=[score for name, rows in tested for score in rows.scores(HITS[name])],
        naive="the mean of the newest period that has a reading",
        checks=records.checks(at[checked], task.needs, [outcomes[row] for row in checked]),
        figures=[f for n, rows in tested[1::2] for f in prediction_figures(rows, HITS[n])],
        notes=_notes(settings, unit),
        lost_to_naive=mean_skill(rows.skill for _, rows in tested) < 0,
        tables=[scoring.gains_table(settings.gains(unit), settings.factors)],
        refit=refit,
    )
    return fitted


def _answers(task: HeatLevel, records: Records, at: Times) -> list[Outcome]:
    return records.signals.each(
        partial(task.answer_each, unit=records.unit), at, task.needs.history
    )


def _fit_until(
    job: Job, readings: History, ends: Times
) -> tuple[HeatLevelSettings, dict[str, Floats]]:
    """The model of the periods with those ends, and each of its signals' values in them."""
    records, unit = job.records, BlastFurnace.of(job.records.unit)
    job.progress("Fitting", 0, 2)
    window, inputs = choose_window(records, readings, ends)
    gains = gains_of(window, unit, {})

    def blocks(history: History, at: Times) -> list[Block]:
        return [Block.of(window, window.hours(history, time), gains) for time in at.tolist()]

    at = np.arange(ends[-1], ends[0], -_SPAN)[::-1]
    at = at[ends.searchsorted(at - _SPAN, "right") < ends.searchsorted(at, "right")][-_MAX_BLOCKS:]
    filled = [block for block in records.signals.each(blocks, at, _SPAN) if len(block.seen)]
    drift, factors = fit_drift(filled, gains, len(window.measurements), job.method != BALANCE)
    bands = {
        name: np.nanpercentile(inputs[name].value, BAND).round(DECIMALS[name] - 1).tolist()
        for name in window.measurements
    }
    model = HeatModel(**dict(window), drift=drift, factors=factors, bands=bands, blends={})
    job.progress("Fitting", 1, 2)
    at = ends[ends <= ends[-1] - SHOWN * HOUR]
    blends = fit_blends(records, model, readings, at[spread_out(len(at), _MAX_ROWS)])
    settings = dict(model) | {"blends": blends, "wait": _wait(records, int(ends[-1]))}
    return HeatLevelSettings(**settings), {name: each.value for name, each in inputs.items()}


def _wait(records: Records, end: int) -> int:
    """Advice cannot do without the newest of coarse rows, which is dated at the hour itself."""
    coal = records.signals.between(end - _SPAN, end, [COAL]).get(COAL)
    if coal and not coal.held and len(coal.time) > 1 and np.median(np.diff(coal.time)) > _FINE_ROWS:
        return 0
    return MAX_DELAY


def _notes(settings: HeatLevelSettings, unit: BlastFurnace) -> list[str]:
    notes: list[str] = []
    if refusal := unstated(unit, settings):
        notes.append(refusal.message)
    if COAL not in settings.usual:
        notes.append("The records have no coal_rate, so this model gives no advice.")
    if settings.early and settings.early.low_by:
        low_by = settings.early.low_by
        notes.append(f"The first iron temperature of a cast reads {low_by:.0f} K low, on average.")
    return notes


TRAINER = Trainer(METHODS, fit)
