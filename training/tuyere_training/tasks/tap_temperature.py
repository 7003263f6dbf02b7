"""Choosing, fitting and scoring the tap-temperature model: XGBoost, or the naive mean."""

from dataclasses import replace
from typing import Any

import numpy as np
import xgboost

from tuyere_models.arrays import Floats
from tuyere_models.errors import InputError
from tuyere_models.events import Event
from tuyere_models.heats import HEAT, TAP_TEMPERATURE, heat_values
from tuyere_models.task import Outcome, Question, Withheld
from tuyere_models.tasks.tap_temperature import (
    RECENT_HEATS,
    HeatInput,
    TapSettings,
    TapTemperature,
    graph_inputs,
    naive_temperature,
    tap_temperatures,
)
from tuyere_training.boosting import booster_graph, booster_onnx
from tuyere_training.evaluation import Predictions, Split, interval, mean_error, spread_out
from tuyere_training.fitted import Candidate, Fitted, Job
from tuyere_training.plots import prediction_figures
from tuyere_training.records import SIMULATED, Records

LEAST_HEATS = 100
MOST_INPUTS = 300
HIT = 10.0  # °C
DEPTHS = (3, 5)  # Hu et al., 2025, chose 5
MOST_TREES = 1500
RATE = 0.04
# The squared error near the truth and the absolute one beyond a probe's scatter, in °C.
HUBER_SLOPE = 5.0
FOLDS = 3
CHECKS = 200


def fit(job: Job) -> Fitted:
    records = job.records
    heats = [event for event in records.events if event.kind == HEAT]
    temperatures = tap_temperatures(heats, records.unit)
    measured = np.flatnonzero(~np.isnan(temperatures))
    if len(measured) < LEAST_HEATS:
        raise InputError(
            f"{len(measured)} heats have a possible tap_temperature, and training needs "
            f"{LEAST_HEATS}. If its column has another name or unit, give it an entry in the plant "
            "file"
        )
    time, y = np.array([heats[n].time for n in measured]), temperatures[measured]
    split = Split(len(y))
    names, x, notes = _inputs(records, [heats[n] for n in measured], split)
    # A heat does not know the temperature of another with the same time.
    before = np.searchsorted([heat.time for heat in heats], time)

    def naive(mean: float, follows_recent: bool, rows: slice) -> Floats:
        return np.array(
            [naive_temperature(temperatures[:n], mean, follows_recent) for n in before[rows]]
        )

    mean, truth = float(y[split.training].mean()), y[split.validation]
    fixed, recent = (naive(mean, follows, split.validation) for follows in (False, True))
    follows_recent = mean_error(recent, truth) < mean_error(fixed, truth)
    candidates = [
        Candidate("Training mean (naive)", mean_error(fixed, truth)),
        Candidate(f"Mean of the last {RECENT_HEATS} heats (naive)", mean_error(recent, truth)),
    ]
    chosen = int(follows_recent)
    misses = truth - (recent if follows_recent else fixed)
    settings = TapSettings(
        inputs=[], mean=mean, follows_recent=follows_recent, interval=interval(misses)
    )
    boosters: dict[str, xgboost.Booster] = {}
    if job.method != "mean":
        if not names:
            raise InputError("the heats have no numeric input that varies")
        trials = [_trial(job, x, y - mean, split, depth) for depth in DEPTHS]
        candidates += [
            Candidate(f"XGBoost, depth {depth}, {trees} trees", error)
            for depth, (error, trees) in zip(DEPTHS, trials, strict=True)
        ]
        best = min(range(len(trials)), key=lambda n: trials[n][0])
        wins = trials[best][0] < candidates[chosen].error
        if wins or job.method == "xgboost":
            chosen = 2 + best
            boosters, bounds = _boosted(job, x, y - mean, split, DEPTHS[best], trials[best][1])
            inputs = _weighed(names, x[split.before_test], boosters["temperature"])
            settings = settings.model_copy(update={"inputs": inputs, "interval": bounds})
        if not wins:
            served = "" if boosters else ", so that is served"
            notes.insert(0, f"XGBoost lost to the naive mean on the validation heats{served}.")
    candidates[chosen] = replace(candidates[chosen], chosen=True)

    task = TapTemperature(
        settings.model_dump(), {n: booster_graph(each) for n, each in boosters.items()}
    )
    questions = [
        Question(
            records.unit,
            heats[n].time,
            events=heats[max(last - RECENT_HEATS, 0) : last] if task.needs.events else (),
            given={
                tag: cell
                for tag, cell in heats[n].body.items()
                if tag not in records.unit.signal(TAP_TEMPERATURE).tags
            },
        )
        for n, last in zip(measured[split.test], before[split.test], strict=True)
    ]
    outcomes: list[Outcome] = []
    for question in questions:
        outcomes.append(task.answer(question))
        job.progress("Answering the test heats", len(outcomes), len(questions))
    value, low, high = (
        np.array([np.nan if isinstance(each, Withheld) else each[key] for each in outcomes])
        for key in ("value", "low", "high")
    )
    # The harder of the two to beat on these very rows, so that the model is never flattered.
    rivals = {
        "the mean of the training heats": naive(mean, False, split.test),
        f"the mean of the last {RECENT_HEATS} heats": naive(mean, True, split.test),
    }
    rival = min(rivals, key=lambda name: mean_error(rivals[name], y[split.test]))
    tested = Predictions(
        "Tap temperature", "°C", time[split.test], y[split.test], rivals[rival], value, low, high
    )
    return Fitted(
        method="xgboost" if boosters else "mean",
        step=None,
        inputs=dict(zip(names, x[split.before_test].T, strict=True)) if boosters else {},
        settings=settings,
        graphs={name: booster_onnx(each) for name, each in boosters.items()},
        splits=split.spans(time),
        candidates=candidates,
        scores=tested.scores(HIT),
        naive=rival,
        checks=[(questions[n], outcomes[n]) for n in spread_out(len(questions), CHECKS)],
        figures=prediction_figures(tested, HIT),
        notes=notes,
    )


def _inputs(
    records: Records, heats: list[Event], split: Split
) -> tuple[list[str], Floats, list[str]]:
    """The inputs that vary in training, their values of shape (heats, inputs), and notes."""
    unit, rows = records.unit, [heat.body for heat in heats]
    if unit.inputs is None:
        columns = {name for row in rows for name, cell in row.items() if not isinstance(cell, str)}
        claimed = {tag for entry in unit.signals.values() for tag in entry.tag}
        names = sorted({*unit.signals, *(columns - claimed)} - {TAP_TEMPERATURE, SIMULATED})
    else:
        names = sorted(set(unit.inputs))
    if len(names) > MOST_INPUTS:
        raise InputError(f"there are {len(names)} inputs: list at most {MOST_INPUTS} as `inputs`")
    x = heat_values(rows, names, unit)[0]
    absent = [name for name, column in zip(names, x.T, strict=True) if np.isnan(column).all()]
    if absent and unit.inputs:
        raise InputError(f"no heat has a good value for the unit's inputs {', '.join(absent)}")
    varies = [len(np.unique(column[~np.isnan(column)])) > 1 for column in x[split.training].T]
    idle = [name for name, kept in zip(names, varies, strict=True) if not kept]
    notes = [f"Not used, as constant or absent in training: {', '.join(idle)}."] if idle else []
    if unit.inputs is None:
        notes.append(
            "The plant file lists no `inputs`, so every numeric column is one. A column that is "
            "known only after tapping would flatter these scores."
        )
    return [name for name in names if name not in idle], x[:, np.array(varies, bool)], notes


def _with_gaps(x: Floats, random: np.random.Generator) -> Floats:
    """A copy that lacks inputs: mostly one or two, sometimes nearly all."""
    share = np.maximum(random.random((len(x), 1)) ** 3, 1 / max(x.shape[1], 2))
    return np.where(random.random(x.shape) < share, np.nan, x)


def _grow(
    job: Job, x: Floats, y: Floats, depth: int, trees: int, **stopping: Any
) -> xgboost.Booster:
    """Trees that have also seen each heat with gaps, and so have learned what to do without."""
    gapped = _with_gaps(x, np.random.default_rng(job.seed))
    weight = np.repeat([1.0, 0.3], len(x))
    rows = xgboost.DMatrix(graph_inputs(np.vstack([x, gapped])), np.tile(y, 2), weight=weight)
    loss = {"objective": "reg:pseudohubererror", "huber_slope": HUBER_SLOPE, "max_delta_step": 30}
    return xgboost.train(_growth(job, depth, 3) | loss, rows, trees, verbose_eval=False, **stopping)


def _growth(job: Job, depth: int, least_leaf: int) -> dict[str, Any]:
    return {
        "max_depth": depth,
        "min_child_weight": least_leaf,
        "eta": RATE,
        "subsample": 0.7,
        "colsample_bytree": 0.8,
        "base_score": 0.0,
        "eval_metric": "mae",
        "seed": job.seed,
        "nthread": 1,  # so that a seed gives one model on any machine
    }


def _trial(job: Job, x: Floats, y: Floats, split: Split, depth: int) -> tuple[float, int]:
    """The least validation error at this depth, and the number of trees that gave it."""
    judged = [(xgboost.DMatrix(graph_inputs(x[split.validation]), y[split.validation]), "later")]
    stopping = {"evals": judged, "early_stopping_rounds": 100}
    booster = _grow(job, x[split.training], y[split.training], depth, MOST_TREES, **stopping)
    job.progress("Choosing the depth", DEPTHS.index(depth) + 1, len(DEPTHS))
    return float(booster.best_score), booster.best_iteration + 1


def _boosted(
    job: Job, x: Floats, y: Floats, split: Split, depth: int, trees: int
) -> tuple[dict[str, xgboost.Booster], tuple[float, float]]:
    """The model, a second one for the log of its error, and the interval in units of that error."""
    random = np.random.default_rng(job.seed + 1)
    known_x, known_y = x[split.training], y[split.training]
    asked, misses = [], []
    for fold, rows in enumerate(np.array_split(np.arange(len(known_y)), FOLDS), 1):
        others = _grow(job, np.delete(known_x, rows, 0), np.delete(known_y, rows), depth, trees)
        for each in (known_x[rows], _with_gaps(known_x[rows], random)):
            asked.append(graph_inputs(each))
            misses.append(known_y[rows] - others.inplace_predict(asked[-1]))
        job.progress("Learning the errors", fold, FOLDS)
    sizes = np.log(np.abs(np.concatenate(misses)) + HUBER_SLOPE / 2)
    errors = xgboost.DMatrix(np.vstack(asked), sizes - sizes.mean())
    scatter = xgboost.train(_growth(job, 3, 30), errors, 150)

    later = graph_inputs(x[split.validation])
    missed = y[split.validation] - _grow(job, known_x, known_y, depth, trees).inplace_predict(later)
    bounds = interval(missed / np.exp(scatter.inplace_predict(later)))
    final = _grow(job, x[split.before_test], y[split.before_test], depth, trees)
    return {"temperature": final, "scatter": scatter}, bounds


def _weighed(names: list[str], x: Floats, booster: xgboost.Booster) -> list[HeatInput]:
    gains = booster.get_score(importance_type="total_gain")
    weights = np.array([gains.get(f"f{n}", 0.0) for n in range(len(names))], float) + 1e-9
    shares = (weights / weights.sum()).tolist()
    return [
        HeatInput(
            name=name, familiar=_familiar(column), usual=float(np.nanmedian(column)), weight=share
        )
        for name, column, share in zip(names, x.T, shares, strict=True)
    ]


def _familiar(column: Floats) -> tuple[float, float]:
    """The training range and as much again on each side, but no amount below zero."""
    least, most = float(np.nanmin(column)), float(np.nanmax(column))
    return max(2 * least - most, 0.0 if least >= 0 else -np.inf), 2 * most - least
