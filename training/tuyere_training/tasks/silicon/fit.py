"""Choosing, fitting and scoring the silicon model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tuyere_models.arrays import Floats, Mask, Times
from tuyere_models.bundle import Score
from tuyere_models.errors import InputError
from tuyere_models.task import Outcome, Withheld
from tuyere_models.tasks.silicon import (
    AHEAD,
    DELAYS,
    Silicon,
    SiliconSettings,
    SiliconWindow,
    graph_inputs,
)
from tuyere_models.windows import step_means
from tuyere_training.evaluation import Predictions, Split, interval, mean_error, spread_out
from tuyere_training.fitted import Candidate, Fitted, Job
from tuyere_training.plots import prediction_figures
from tuyere_training.records import Records
from tuyere_training.shallow import Network, averaged, side_by_side
from tuyere_training.tasks.silicon.narx import fit_as_published, fit_steadied
from tuyere_training.tasks.silicon.rows import Rows, cast_periods, choose_window, rows_at, truths

PAPER_INPUTS = ("si", "s", "coal_rate", "blast_volume")
HIT = 0.1  # % Si
FOLDS = 10  # the paper's cross-validation; here each fold stops one member of the average
DECAYS = (10, 30, 100)
TRIAL_MEMBERS = 4  # enough to compare designs
PHASES = 4  # a question may come at any time, so members learn from periods that start at any
LATE_SHARE = 0.3  # of an averaged network's training rows, whose newest assays are hidden
LEAST_VALIDATION_ROWS = 10
CHECKS = 200


@dataclass(frozen=True)
class Design:
    name: str
    window: SiliconWindow
    method: str
    decay: float = 0.0


def fit(job: Job) -> Fitted:
    records = job.records
    ends = cast_periods(records)
    split = Split(len(ends))
    every = np.union1d(ends, ends - records.unit.cast_period)
    last_trained, last_validated = ends[split.training][-1], ends[split.validation][-1]
    window, notes = choose_window(records, every[every < last_trained])
    designs = _designs(window, job.method)

    # All designs are judged on the same rows: those that the widest window answers.
    between = every[(every >= last_trained) & (every < last_validated)]
    widest = max((design.window for design in designs), key=lambda each: len(each.gates))
    judged = rows_at(records.history, widest, between, last_validated).at
    if len(judged) < LEAST_VALIDATION_ROWS:
        reasons = widest.objections(
            records.history, between, widest.means(records.history, between)
        )
        why = f": {reasons[max(reasons)].message}" if reasons else ""
        raise InputError(f"too few validation rows can be answered{why}")
    trials = []
    for design in designs:
        network = _fitted(job, design, every, last_trained, TRIAL_MEMBERS)
        rows = rows_at(records.history, design.window, judged, last_validated)
        error = mean_error(network(graph_inputs(rows.means).table), rows.truth)
        trials.append((error, design, network, rows))
    # Persistence comes first, so it is served unless another design is better.
    eligible = trials if job.method == "auto" else trials[-1:]
    error, design, network, rows = min(eligible, key=lambda trial: trial[0])
    if design is designs[0] and job.method == "auto":
        notes.insert(0, "No network beat persistence on the validation rows, so it is served.")
    elif error > trials[0][0]:
        notes.insert(0, "This network lost to persistence on the validation rows.")

    settings = SiliconSettings(
        interval=_intervals(design.window, network, rows), **dict(design.window)
    )
    if design.method == "narx" and design.decay:
        network = _fitted(job, design, every, last_validated, FOLDS)
    task = Silicon(settings.model_dump(), {"silicon": network})
    at = every[(every >= ends[split.test][0]) & (every < ends[-1])]
    outcomes = task.answer_each(records.history, at)
    tested = [_predictions(records, at, outcomes, ahead) for ahead in range(AHEAD)]
    trained = rows_at(records.history, design.window, every, last_validated).means[..., -DELAYS:]
    usual = float(np.nanmean(trained[:, 0]))
    return Fitted(
        method=design.method,
        step=window.period,
        inputs={gate.signal: trained[:, n] for n, gate in enumerate(design.window.gates)},
        settings=settings,
        graphs={"silicon": network.to_onnx()},
        splits=split.spans(ends),
        candidates=[Candidate(each.name, error, each is design) for error, each, _, _ in trials],
        scores=[score for each in tested for score in (*each.scores(HIT), _direction(each, usual))],
        naive="the mean of the newest period that has an assay",
        checks=[
            (records.question(int(at[row]), task.needs), outcomes[row])
            for row in spread_out(len(at), CHECKS)
        ],
        figures=[figure for each in tested for figure in prediction_figures(each, HIT)],
        notes=notes,
    )


def _designs(window: SiliconWindow, method: str) -> list[Design]:
    def of(names: Callable[[str], bool]) -> SiliconWindow:
        return window.model_copy(update={"gates": [g for g in window.gates if names(g.signal)]})

    paper = of(lambda name: name in PAPER_INPUTS)
    designs = [Design("Persistence (naive)", of(lambda name: name == "si"), "persistence")]
    if method == "narx":
        designs.append(Design("One NARX, as published", paper, "narx"))
    if method == "auto":
        windows = {"the paper's inputs": paper} | (
            {} if paper == window else {"every signal": window}
        )
        designs += [
            Design(f"Averaged NARX, {inputs}, decay {decay:g}", each, "narx", decay)
            for inputs, each in windows.items()
            for decay in DECAYS
        ]
    return designs


def _fitted(job: Job, design: Design, every: Times, until: int, members: int) -> Network:
    window, history = design.window, job.records.history
    persistence = np.tile(np.eye(len(window.gates) * DELAYS + 2)[:, [DELAYS - 1]], AHEAD)
    if design.method == "persistence":
        return Network.linear(persistence)
    random = np.random.default_rng(job.seed)
    if not design.decay:
        rows = rows_at(history, window, every, until)
        delays = graph_inputs(rows.means).table[:, :-2]
        held_out = np.arange(len(rows.at)) >= 0.85 * len(rows.at)
        published = partial(fit_as_published, random=random)
        return _both_steps(published, delays, rows.truth, held_out).with_idle_inputs(2)
    shifts = window.period * np.arange(PHASES) // PHASES
    phases = [rows_at(history, window, every + shift, until) for shift in shifts]
    steadied, networks = partial(fit_steadied, decay=design.decay, random=random), []
    for member in range(members):
        rows = phases[member % PHASES]
        count = len(rows.at)
        late = random.integers(1, window.gates[0].fill + 1, count)
        means = rows.with_late_assays(window, late * (random.random(count) < LATE_SHARE))
        held_out = np.arange(count) * FOLDS // count == member * FOLDS // members
        # Members learn the change, so that decay draws them towards persistence.
        x = graph_inputs(means).table
        networks.append(_both_steps(steadied, x, rows.truth - x @ persistence, held_out))
        job.progress(design.name, member + 1, members)
    return replace(averaged(networks), direct=persistence)


def _both_steps(
    fit_one: Callable[[Floats, Floats, Mask], Network], x: Floats, truth: Floats, held_out: Mask
) -> Network:
    known = ~np.isnan(truth.T)
    steps = zip(truth.T, known, strict=True)
    return side_by_side([fit_one(x[rows], y[rows], held_out[rows]) for y, rows in steps])


def _intervals(
    window: SiliconWindow, network: Network, rows: Rows
) -> list[list[tuple[float, float]]]:
    """From the validation rows, asked again with the newest assay 0, 1, 2… periods old."""
    bounds = []
    for age in range(window.gates[0].fill + 1):
        late = np.full(len(rows.at), age)
        means = rows.with_late_assays(window, late)
        misses = rows.truth - network(graph_inputs(means).table)
        bounds.append([interval(each) for each in misses.T])
    # An older assay never earns a narrower interval.
    below, above = np.moveaxis(np.array(bounds), -1, 0)
    widening = np.stack([np.minimum.accumulate(below), np.maximum.accumulate(above)], axis=-1)
    return [[(low, high) for low, high in steps] for steps in widening.tolist()]


def _predictions(records: Records, at: Times, outcomes: list[Outcome], ahead: int) -> Predictions:
    period, si = records.unit.cast_period, records.history["si"]
    truth = truths(records.history, at, period)[:, ahead]
    # The period that holds the newest known assay, however long ago that was.
    good = si.time[~np.isnan(si.value)]
    newest = good[np.searchsorted(good, at - si.delay, side="right") - 1]
    back = (at - newest) // period * period
    naive = step_means(si, at, period, 1)[:, 0]
    for row in np.flatnonzero(back):
        naive[row] = step_means(si, at[[row]], period, back[row] // period + 1)[0, 0]
    value, low, high = (
        np.array([np.nan if isinstance(o, Withheld) else o["steps"][ahead][key] for o in outcomes])
        for key in ("value", "low", "high")
    )
    rows = ~np.isnan(truth)
    columns = (truth, naive, value, low, high)
    target = ("Si, next period", "Si, second period")[ahead]
    return Predictions(target, "% Si", at[rows] + (ahead + 1) * period, *(c[rows] for c in columns))


def _direction(rows: Predictions, usual: float) -> Score:
    """Persistence names no direction, so the naive one is back towards the usual value."""
    moved = np.abs(rows.truth - rows.naive) > 1e-9
    towards_mean = np.sign(usual - rows.naive)
    said = np.stack([np.sign(np.round(rows.scored - rows.naive, 4)), towards_mean])
    model, naive = 100 * (said == np.sign(rows.truth - rows.naive))[:, moved].mean(axis=1)
    measure = "Direction right, % of moves"
    return Score(target=rows.target, measure=measure, rows=moved.sum(), model=model, naive=naive)
