"""Choosing, fitting and scoring the forecast."""

from functools import partial

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.scoring.measures import mean_error
from tuyere_models.tasks.forecast.profiles import Profiles
from tuyere_models.tasks.forecast.requirements import recorded_steps
from tuyere_models.tasks.forecast.task import (
    TREES,
    Forecast,
    ForecastSettings,
    candidate_moves,
    spread,
)
from tuyere_models.tasks.forecast.window import SIGNALS
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import Split, interval, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer, listed, served_method
from tuyere_training.tasks.forecast.blend import choose_blend
from tuyere_training.tasks.forecast.candidates import READ_MATRICES, fit_candidates, learned_effect
from tuyere_training.tasks.forecast.rows import Rows, Timeline, choose_window
from tuyere_training.tasks.forecast.scoring import Tested

METHODS = ("tcn-ca", "tcn", "tcn-no-matrix", "lstm", "elm", "trees", "ridge", "persistence")
MIN_CHANGES = 15  # of the matrix, in the training rows
MAX_TRAINING_ROWS, MAX_SCORED_ROWS, CHECKS = 16_000, 2000, 40
MIN_VALIDATION_ROWS = 24
# A minute's forecast is 3,600 numbers, which is too much to keep for every minute.
MIN_LEDGER_STEP = 15 * MINUTE
# How far beyond the training rows a matrix may go: twice their largest change, and these degrees.
_DEPARTURE_MARGIN, _ANGLE_MARGIN = 2.0, 7.0


def fit(job: Job) -> Fitted:
    records = job.records
    step, ends = recorded_steps(map(records.signals.series, SIGNALS))
    split, profiles = Split(len(ends)), Profiles(records.events)
    window, notes = choose_window(records, step, ends)
    timeline = Timeline(window, records.signals, profiles, ends)
    # Only a change of matrix that falls in a step of the training rows can be learned from.
    changes = profiles.changes()
    changes = changes[np.isin(-(-changes // step) * step, ends[split.training])]
    names = _candidate_names(job.method, len(changes), notes)
    sizes = np.sqrt((profiles.departures(changes)[:, -1] ** 2).sum(axis=0) / max(len(changes), 1))
    # This scales a usual change to a length of about 1, without inflating a rarely changed zone.
    profile_scale = 1 / (sizes + sizes.mean()) if sizes.any() else sizes
    seen = np.linalg.norm(profiles.departures(changes) * profile_scale, axis=-1)
    before_test = int(ends[split.before_test][-1])
    angles = Profiles([each for each in records.events if each.time <= before_test]).angles
    min_angle, max_angle = min(angles, default=0), max(angles, default=0)

    def some(part: slice, count: int) -> Times:
        return ends[part][spread_out(len(ends[part]), count)]

    def fitted_on(part: slice, stage: str, names: list[str]) -> tuple[dict[str, Exportable], Rows]:
        random = np.random.default_rng(job.seed)
        rows = timeline.rows(some(part, MAX_TRAINING_ROWS), int(ends[part][-1]), random)
        return fit_candidates(job, stage, names, window, rows, profile_scale), rows

    validation = timeline.rows(some(split.validation, MAX_SCORED_ROWS), before_test)
    too_few = (~np.isnan(validation.moves[:, -1])).sum(axis=0) < MIN_VALIDATION_ROWS
    if too_few.all():
        raise InputError("too few validation rows are followed by four hours without a stop or gap")
    models = fitted_on(split.training, "Trying", names)[0]

    def expected_by(name: str, rows: Ints) -> Floats:
        return candidate_moves(window, models, name, validation.inputs(rows))

    expected = {name: validation.each(partial(expected_by, name)) for name in names}
    effect = learned_effect(models, validation, profile_scale)
    if job.method == "auto":
        weights, dead_band = choose_blend(expected, validation.moves, effect)
    else:
        weights = {name: np.ones(validation.moves.shape[1:]) for name in names}
        dead_band = np.zeros(validation.moves.shape[1:])
    reader = next((name for name in names if weights and name in READ_MATRICES), None)
    settings = ForecastSettings(
        weights={name: each.tolist() for name, each in weights.items()},
        dead_band=dead_band.tolist(),
        matrix_member=reader,
        profile_scale=profile_scale.tolist(),
        largest_departure=_DEPARTURE_MARGIN * seen.max(initial=0),
        angle_range=(min_angle - _ANGLE_MARGIN, max_angle + _ANGLE_MARGIN),
        interval=np.zeros((2, *validation.moves.shape[1:])).tolist(),
        **dict(window),
    )

    # The interval must also cover changes of matrix that are not yet known at the time of asking.
    tried = Forecast(settings.model_dump(), models)
    blended = validation.each(
        lambda rows: tried.moves(validation.inputs(rows), profiles.departures(validation.at[rows]))
    )
    bounds = _intervals((validation.moves - blended) / spread(window, validation.kept))
    settings = settings.model_copy(update={"interval": tuple(bounds.tolist())})
    kept = [name for name in names if name in weights or name == reader]
    models, rows = fitted_on(split.before_test, "Fitting", kept)

    task = Forecast(settings.model_dump(), models)
    tested = Tested(task, timeline, some(split.test, MAX_SCORED_ROWS))
    checked = tested.at[spread_out(len(tested.at), CHECKS)]
    outcomes = records.signals.each(tested.answers, checked, task.needs.history)
    method = served_method(kept, "persistence")
    tries = {"persistence": 0 * effect} | {name: each + effect for name, each in expected.items()}
    tries |= {"blend": blended} if method == "blend" else {}
    errors = {name: mean_error(each, validation.moves) for name, each in tries.items()}
    scores = tested.scores()
    if settings.persisting:
        notes.append(f"At 4 h persistence is served for {', '.join(settings.persisting)}.")
    return Fitted(
        method=method,
        step=max(step, MIN_LEDGER_STEP),
        inputs={each.signal: rows.kept.last[:, n] for n, each in enumerate(window.inputs)},
        settings=settings,
        models=models,
        splits=split.spans(ends),
        candidates=listed(errors, method),
        scores=scores,
        lost_to_naive=scores[0].model < 0,
        naive="the signal's last value",
        checks=records.checks(checked, task.needs, outcomes),
        figures=tested.figures(),
        notes=notes,
    )


def _candidate_names(method: str, changes: int, notes: list[str]) -> list[str]:
    names = ["tcn-ca", TREES, "ridge"] if method == "auto" else [method] * (method != "persistence")
    if changes < MIN_CHANGES and names and names[0] in READ_MATRICES:
        names[0] = "tcn-no-matrix"
        notes.append(
            f"The matrix changes {changes} times in the training rows, and {MIN_CHANGES} "
            "are needed to learn from. The model does without matrices, and refuses a what-if."
        )
    return names


def _intervals(misses: Floats) -> Floats:
    """Shape (low and high, knots, signals). A signal with few rows uses all signals' errors."""
    bounds = np.zeros((2, *misses.shape[1:]))
    for knot, signal in np.ndindex(*misses.shape[1:]):
        own = misses[:, knot, signal]
        enough = (~np.isnan(own)).sum() >= MIN_VALIDATION_ROWS
        bounds[:, knot, signal] = interval(own if enough else misses[:, knot].ravel())
    return bounds


TRAINER = Trainer(METHODS, fit)
