"""Choosing, fitting and scoring the forecast."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, MINUTE, duration
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.scoring.measures import mean_error
from tuyere_models.tasks.forecast.profiles import Profiles
from tuyere_models.tasks.forecast.requirements import recorded_steps
from tuyere_models.tasks.forecast.task import MEDIANS, TREES, ContextForecast, ContextSettings
from tuyere_models.tasks.forecast.window import SIGNALS
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import BEFORE_TEST, TRAINING, Split, interval, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer, listed, served_method
from tuyere_training.tasks.forecast.blend import PERSISTENCE, choose_blend, forecasts
from tuyere_training.tasks.forecast.candidates import (
    expected_moves,
    fit_candidates,
    learned_effect,
)
from tuyere_training.tasks.forecast.rows import READ_MATRICES, Rows, Timeline, choose_window
from tuyere_training.tasks.forecast.scoring import Tested

METHODS = ("tcn-ca", "tcn", "tcn-no-matrix", "lstm", "elm", TREES, "ridge", MEDIANS, PERSISTENCE)
MIN_CHANGES = 15  # of the matrix, in the training rows
MIN_STEPS = 400  # for any method that corrects the medians
MIN_TO_CHOOSE = 14 * DAY  # in a shorter history, which candidate wins is mostly luck
MAX_TRAINING_ROWS, MAX_SCORED_ROWS, CHECKS = 16_000, 2000, 40
MIN_MISSES, MIN_OWN_MISSES = 5, 100  # for any interval, and for one from a single signal's misses
# Shares of the history. Each stretch between two is forecast by models of all that came before it.
_FOLDS = (0.4, 0.55, TRAINING, BEFORE_TEST)
# A minute's forecast is 3,600 numbers, which is too much to keep for every minute.
MIN_LEDGER_STEP = 15 * MINUTE
# How far beyond the training rows a matrix may go: twice their largest change, and these degrees.
_DEPARTURE_MARGIN, _ANGLE_MARGIN = 2.0, 7.0


class _Trial(NamedTuple):
    """Forecasts of rows that the models were not fitted on, of shape (rows, knots, signals)."""

    rows: Rows
    expected: dict[str, Floats]  # by candidate
    effect: Floats  # of the changes of matrix, with hindsight
    known_effect: Floats  # of those that were known at the time

    def moves(self, weights: dict[str, Floats]) -> Floats:
        """As `Forecast.moves`."""
        moves: Floats = (sum(weights.values()) > 0) * self.known_effect
        return sum((own * self.expected[name] for name, own in weights.items()), moves)

    def misses(self, weights: dict[str, Floats]) -> Floats:
        """In units of the error that was expected."""
        moves, rows = self.moves(weights), self.rows
        return (rows.moves - moves) / rows.window.spread(rows.kept, moves)


def fit(job: Job) -> Fitted:
    records = job.records
    step, ends = recorded_steps(map(records.signals.series, SIGNALS))
    chute = BlastFurnace.of(records.unit).chute
    split, profiles = Split(len(ends)), Profiles(records.events, chute)
    window, notes = choose_window(records, step, ends)
    timeline = Timeline(window, records.signals, profiles, ends)
    # Only a change of matrix that falls in a step of the rows can be learned from.
    changes = profiles.changes()
    changes = changes[np.isin(-(-changes // step) * step, ends)]
    learnable = changes[changes <= ends[split.training][-1]]
    names = _candidate_names(job.method, step, len(ends), len(learnable), notes)
    sizes = (profiles.departures(learnable)[:, -1] ** 2).sum(axis=0) / max(len(learnable), 1)
    sizes = np.sqrt(sizes)
    # This scales a usual change to a length of about 1, without inflating a rarely changed zone.
    profile_scale = 1 / (sizes + sizes.mean()) if sizes.any() else sizes

    def some(part: slice, count: int) -> Times:
        return ends[part][spread_out(len(ends[part]), count)]

    def tried(models: dict[str, Exportable], names: Sequence[str], at: Times) -> _Trial:
        rows = timeline.rows(at).until(int(at[-1]))
        expected = {name: expected_moves(models, name, rows) for name in names}
        effect = learned_effect(models, rows, profile_scale)
        known = learned_effect(models, replace(rows, hindsight=False), profile_scale)
        return _Trial(rows, expected, effect, known)

    rows = timeline.rows(some(slice(None), MAX_TRAINING_ROWS), np.random.default_rng(job.seed))
    trials = []
    for number, (start, stop) in enumerate(pairwise(int(s * len(ends)) for s in _FOLDS), 1):
        stage = f"Trying ({number} of {len(_FOLDS) - 1})"
        if not np.isnan((earlier := rows.until(int(ends[start - 1]))).moves).all():
            models = fit_candidates(job, stage, names, earlier, profile_scale)
            trials.append(tried(models, names, some(slice(start, stop), MAX_SCORED_ROWS)))
    if sum(np.count_nonzero(~np.isnan(each.rows.moves[:, -1])) for each in trials) < MIN_MISSES:
        raise InputError("too few validation rows are followed by four hours without a stop or gap")
    truth = np.concatenate([each.rows.moves for each in trials])
    expected = {name: np.concatenate([each.expected[name] for each in trials]) for name in names}
    effect = np.concatenate([each.effect for each in trials])
    if names and (len(names) > 1 or len(ends) * step >= MIN_TO_CHOOSE):
        weights = choose_blend(expected, truth, effect)
    else:
        weights = {name: np.ones(truth.shape[1:]) for name in names}
    reader = next((name for name in names if weights and name in READ_MATRICES), None)
    kept = [name for name in names if name in weights or name == reader]

    def fitted_until(end: int, stage: str, trials: list[_Trial]) -> tuple[ContextForecast, Any]:
        """The chosen design, and the fields of `Fitted` that come with it."""
        own = rows.until(end)
        models = fit_candidates(job, stage, kept, own, profile_scale)
        seen = profiles.departures(changes[changes <= end]) * profile_scale
        angles = Profiles([each for each in records.events if each.time <= end], chute).angles or {
            0
        }
        settings = ContextSettings(
            weights={name: each.tolist() for name, each in weights.items()},
            matrix_member=reader,
            profile_scale=profile_scale.tolist(),
            largest_departure=_DEPARTURE_MARGIN * np.linalg.norm(seen, axis=-1).max(initial=0),
            angle_range=(min(angles) - _ANGLE_MARGIN, max(angles) + _ANGLE_MARGIN),
            interval=_intervals(np.concatenate([each.misses(weights) for each in trials])).tolist(),
            **dict(window),
        )
        task = ContextForecast(settings.model_dump(), models)
        checked = some(split.test, CHECKS)
        return task, {
            "inputs": {each.signal: own.kept.last[:, n] for n, each in enumerate(window.inputs)},
            "settings": settings,
            "models": models,
            "checks": records.checks(checked, task.needs, [*timeline.answers(task, checked)]),
        }

    task, parts = fitted_until(int(ends[split.before_test][-1]), "Fitting", trials)
    tested = Tested(task, timeline, some(split.test, MAX_SCORED_ROWS))
    method = served_method(kept, PERSISTENCE) if job.method == "auto" else [PERSISTENCE, *names][-1]
    tries = forecasts(expected, effect)
    tries |= {"blend": np.concatenate([each.moves(weights) for each in trials])} if names else {}
    chosen = "blend" if len(kept) > 1 else served_method(kept, PERSISTENCE)
    errors = {
        n: mean_error(each, truth)
        for n, each in tries.items()
        if n in (chosen, PERSISTENCE, *names)
    }
    scores = tested.scores()
    if persisting := task.settings.persisting:
        notes.append(f"At 4 h persistence is served for {', '.join(persisting)}.")

    def refit() -> Fitted:
        last = tried(parts["models"], kept, tested.at)
        return replace(fitted, **fitted_until(int(ends[-1]), "Refitting", [*trials, last])[1])

    fitted = Fitted(
        method=method,
        step=max(step, MIN_LEDGER_STEP),
        splits=split.spans(ends),
        candidates=listed(errors, chosen),
        scores=scores,
        lost_to_naive=scores[0].model < 0,
        naive="the signal's last value",
        figures=tested.figures(),
        tables=[tested.beside_medians(rows.until(int(ends[split.before_test][-1])))],
        notes=notes,
        tested=f"{Fitted.tested} The blend and the interval come from the {len(trials)} stretches "
        "before them, each forecast by models of all earlier rows.",
        refit=refit,
        **parts,
    )
    return fitted


def _candidate_names(
    method: str, step: int, steps: int, changes: int, notes: list[str]
) -> list[str]:
    """The medians come first, and the others correct them."""
    if method in (PERSISTENCE, MEDIANS):
        return [MEDIANS] * (method == MEDIANS)
    needed = MIN_STEPS * step
    if method == "auto" and changes < MIN_CHANGES:
        needed = max(needed, MIN_TO_CHOOSE)
    if steps * step < needed:
        short = f"the records cover {duration(steps * step)}, and {duration(needed)} are needed"
        if method != "auto":
            raise InputError(f"{short} for {method}; --method medians does with three days")
        notes.append(f"Only the medians are fitted: {short} to improve on them.")
        return [MEDIANS]
    names = ["tcn-ca", TREES, "ridge"] if method == "auto" else [method]
    if changes < MIN_CHANGES and names[0] in READ_MATRICES:
        names[0] = "tcn-no-matrix"
        notes.append(
            f"The matrix changes {changes} times in the training rows, and {MIN_CHANGES} "
            "are needed to learn from. The model does without matrices, and refuses a what-if."
        )
    return [MEDIANS, *names]


def _intervals(misses: Floats) -> Floats:
    """Shape (low and high, knots, signals). A signal with few rows uses all signals' errors."""
    bounds = np.zeros((2, *misses.shape[1:]))
    for knot, signal in np.ndindex(*misses.shape[1:]):
        own = misses[:, knot, signal]
        enough = (~np.isnan(own)).sum() >= MIN_OWN_MISSES
        bounds[:, knot, signal] = interval(own if enough else misses[:, knot].ravel())
    return bounds


TRAINER = Trainer(METHODS, fit)
