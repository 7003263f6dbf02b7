"""Choosing, fitting and scoring the silicon model."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.scoring.chance import Gain
from tuyere_models.scoring.measures import mean_error
from tuyere_models.tasks.silicon.task import HIT, Silicon
from tuyere_models.tasks.silicon.window import SiliconWindow
from tuyere_training.learners.blending import blend_name, blend_weights, blended
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import CHECKS, Candidate, Fitted, Job, Trainer
from tuyere_training.pipeline.plots import prediction_figures
from tuyere_training.tasks.silicon import scoring
from tuyere_training.tasks.silicon.candidates import (
    BOOSTED,
    ENSEMBLE,
    PERSISTENCE,
    PUBLISHED,
    RIDGE,
    Blend,
    Penalty,
    fit_member,
    ridge,
)
from tuyere_training.tasks.silicon.folds import Folds
from tuyere_training.tasks.silicon.rows import cast_periods, choose_window

METHODS = (PUBLISHED, ENSEMBLE, RIDGE, BOOSTED, PERSISTENCE)
PAPER_INPUTS = ("si", "s", "coal_rate", "blast_volume")
# Levels help on some furnaces and mislead on others, so each penalty is also tried without them.
PENALTIES = [
    Penalty(si, others, levels)
    for si in (6.0, 30.0)
    for others in (3.0, 20.0, 100.0, 1000.0)
    for levels in (others, 1e9)
]
NETWORKS = 10  # as many as the paper has folds
TRIAL_NETWORKS = 4  # enough to judge the ensemble by
_NAMES = {
    PERSISTENCE: "Persistence (naive)",
    PUBLISHED: "One NARX, as published",
    ENSEMBLE: "NARX ensemble",
    RIDGE: "Ridge",
    BOOSTED: "XGBoost",
}


@dataclass(frozen=True)
class Choice:
    weights: dict[str, float]  # by method
    penalty: Penalty
    blends: list[Blend]  # the chosen one, as it was fitted for each fold
    candidates: list[Candidate]
    beats_persistence: bool


def fit(job: Job) -> Fitted:
    records = job.records
    ends = cast_periods(records)
    split = Split(len(ends))
    every = np.union1d(ends, ends - records.unit.cast_period)
    window, notes = choose_window(records, every[every < ends[split.training][-1]])
    folds = _folds(job, job.method, window, every, ends)
    choice = _choose(job, job.method, folds)
    candidates = choice.candidates
    if job.method == "auto" and not choice.beats_persistence:
        notes.insert(0, "No model beat persistence in cross-validation, so it is served.")
        folds = _folds(job, PERSISTENCE, window, every, ends)
        choice = _choose(job, PERSISTENCE, folds)
        candidates = [Candidate(c.name, c.error, c is candidates[0]) for c in candidates]
    elif job.method != PERSISTENCE and not choice.beats_persistence:
        notes.insert(0, "This model did not beat persistence in cross-validation.")

    settings, blend = folds.calibrated(choice.blends), _final(job, folds, choice)
    task = Silicon(settings.model_dump(), blend.models)
    at = every[(every >= ends[split.test][0]) & (every < ends[-1])]
    outcomes = task.answer_each(records.history, at)
    tested = scoring.predictions(records, at, outcomes)
    trained = folds.rows.periods.last
    usual = float(trained[:, 0].mean())
    return Fitted(
        method="blend" if len(choice.weights) > 1 else next(iter(choice.weights)),
        step=window.period,
        inputs={gate.signal: trained[:, n] for n, gate in enumerate(settings.gates)},
        settings=settings,
        graphs={name: each.to_onnx() for name, each in blend.models.items()},
        splits=split.spans(ends),
        candidates=candidates,
        scores=[score for each in tested for score in scoring.scores(each, usual)],
        naive="the mean of the newest period that has an assay, and its direction is back "
        "towards the mean",
        checks=[
            (records.question(int(at[row]), task.needs), outcomes[row])
            for row in spread_out(len(at), CHECKS)
        ],
        figures=[figure for each in tested for figure in prediction_figures(each, HIT)],
        notes=notes,
        lost_to_naive=tested[0].gain.mean < -scoring.ROUNDING,
        tables=scoring.tables(tested, outcomes, usual),
    )


def _folds(job: Job, method: str, window: SiliconWindow, at: Times, ends: Times) -> Folds:
    if read := {PERSISTENCE: ("si",), PUBLISHED: PAPER_INPUTS}.get(method):
        window = window.model_copy(update={"gates": [g for g in window.gates if g.signal in read]})
    return Folds.of(job.records.history, window, at, ends, method == PUBLISHED)


def _choose(job: Job, method: str, folds: Folds) -> Choice:
    examples, judged = [folds.examples(until) for until in folds.bounds[:-1]], folds.judged()
    tables = [folds.predictor.table(fold.periods) for fold in judged]
    truth = np.vstack([fold.change for fold in judged])

    def predictions(blends: list[Blend]) -> Floats:
        return np.vstack([blend(table) for blend, table in zip(blends, tables, strict=True)])

    def ridge_error(penalty: Penalty) -> float:
        return mean_error(predictions([Blend(ridge(each, penalty)) for each in examples]), truth)

    penalty = (
        PENALTIES[0] if method in (PERSISTENCE, PUBLISHED) else min(PENALTIES, key=ridge_error)
    )
    tried = [ENSEMBLE, RIDGE, BOOSTED] if method == "auto" else [method]
    members: dict[str, list[Blend]] = {}
    for done, name in enumerate([PERSISTENCE, *tried]):
        members[name] = [fit_member(name, e, penalty, TRIAL_NETWORKS, job.seed) for e in examples]
        job.progress("Cross-validating", done, len(tried))
    predicted = {name: predictions(each) for name, each in members.items()}
    weights = blend_weights({name: predicted[name] for name in tried}, truth)
    candidates = [
        Candidate(_NAMES[name], mean_error(each, truth), list(weights) == [name])
        for name, each in predicted.items()
    ]
    mixed = blended(predicted, weights)
    if len(weights) > 1:
        named = blend_name({_NAMES[name]: weight for name, weight in weights.items()})
        candidates.append(Candidate(named, mean_error(mixed, truth), True))
    blends = [
        _whole(folds, {name: each[n] for name, each in members.items()}, weights, penalty, until)
        for n, until in enumerate(folds.bounds[:-1])
    ]
    # A model that has stopped working shows in the last fold, however well it did before.
    last = slice(-len(judged[-1].at), None)
    lately = Gain.of(mixed[last], predicted[PERSISTENCE][last], truth[last])
    wins = mean_error(mixed, truth) < candidates[0].error and lately.mean > -lately.margin
    return Choice(weights, penalty, blends, candidates, wins)


def _final(job: Job, folds: Folds, choice: Choice) -> Blend:
    examples, members = folds.examples(folds.bounds[-1]), {}
    for done, name in enumerate(choice.weights, 1):
        members[name] = fit_member(name, examples, choice.penalty, NETWORKS, job.seed)
        job.progress("Fitting", done, len(choice.weights))
    return _whole(folds, members, choice.weights, choice.penalty, folds.bounds[-1])


def _whole(
    folds: Folds, members: dict[str, Blend], weights: dict[str, float], penalty: Penalty, until: int
) -> Blend:
    blend = Blend.of(members, weights)
    as_it_is = PERSISTENCE in weights or PUBLISHED in weights
    return blend if as_it_is else folds.with_late(blend, until, penalty)


TRAINER = Trainer(METHODS, fit)
