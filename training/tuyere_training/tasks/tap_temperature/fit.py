"""Choosing, fitting and scoring the tap-temperature model."""

from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.scoring.measures import mean_error
from tuyere_models.scoring.predictions import columns
from tuyere_models.tasks.tap_temperature.probe import HIT
from tuyere_models.tasks.tap_temperature.task import MIN_SKILL, WideTapTemperature
from tuyere_training.learners.blending import blend_name
from tuyere_training.pipeline.evaluation import CHECKS, first_unless_beaten, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Table, Trainer, listed, served_method
from tuyere_training.pipeline.report import prediction_figures
from tuyere_training.pipeline.simple_methods import beside_simple, simple_predictions
from tuyere_training.tasks.tap_temperature import scoring
from tuyere_training.tasks.tap_temperature.candidates import TITLES
from tuyere_training.tasks.tap_temperature.heats import read_heats
from tuyere_training.tasks.tap_temperature.model import (
    Model,
    fit_model,
    model_settings,
    refitted,
    skills,
)
from tuyere_training.tasks.tap_temperature.naive import Naive
from tuyere_training.tasks.tap_temperature.screening import Design, screen

METHODS = (*TITLES, "mean")
BLENDED = ("bp", "xgboost", "linear", "knn", "tree")
_ROUNDING = 0.01  # of an answer, °C


def fit(job: Job) -> Fitted:
    heats = read_heats(job.records)
    split, naive, notes = heats.split, Naive(heats), list(heats.notes)
    errors = {f"Naive: {name}": naive.error(name, split.validation) for name in naive.answers}
    model: Model | None = None
    screened: list[Table] = []
    if job.method != "mean":
        if not heats.names:
            lacking = "the heats have no input to learn from, so only `--method mean` can serve."
            raise InputError(" ".join([lacking, *notes]))
        designs, screened = screen(heats, job)
        methods = BLENDED if job.method == "auto" else (job.method,)
        model, tried = _best_model([fit_model(heats, each, methods, job) for each in designs])
        errors |= tried
        if not naive.is_beaten_by(model.held_out.corrected):
            model = None if job.method == "auto" else model
            served = "" if model else ", so that is served"
            notes.insert(0, f"The model lost to the naive mean on held-out heats{served}.")

    models = model.models if model else {}
    chosen = _title(model) if model else f"Naive: {naive.best(split.validation)}"
    earned = skills(model, naive) if model else []
    settings = model_settings(model, *earned) if model else naive.settings()
    if settings.informed.skill < MIN_SKILL:
        notes.append(f"Skill is below {MIN_SKILL}: each answer says that it replaces no probe.")
    task = WideTapTemperature(settings.model_dump(), models)
    rows = range(len(heats.time))[split.test]
    asked = job.with_progress("Answering the test heats", rows)
    outcomes = [task.answer(heats.question(row, task.needs)) for row in asked]
    said = columns(None if isinstance(each, Withheld) else each for each in outcomes)
    tested = naive.beside(split.test, *said)
    tables = [scoring.gains(tested, _variants(model, job) if model else {})]
    if heats.names:
        known = heats.values[split.before_test], heats.temperature[split.before_test]
        simple = simple_predictions(*known, heats.values[split.test])
        tables.append(beside_simple([tested], [simple], 2))
    if ArcFurnace.of(job.records.unit).energy:
        shown, table = scoring.energy(model, ArcFurnace.of(job.records.unit))
        notes.append(shown)
        tables += table
    if model:
        tables += [scoring.rules(model, tested), scoring.claims(model, tested, job.seed)]
    inputs = dict(zip(heats.names, heats.values[split.before_test].T, strict=True))
    checked = spread_out(len(rows), CHECKS)
    questions = [heats.question(rows[n], task.needs) for n in checked]

    def refit() -> Fitted:
        whole = refitted(model, job) if model else None
        settings = model_settings(whole, *earned) if whole else naive.settings(refit=True)
        models = whole.models if whole else {}
        task = WideTapTemperature(settings.model_dump(), models)
        return replace(
            fitted,
            inputs=dict(zip(heats.names, heats.values.T, strict=True)) if whole else {},
            settings=settings,
            models=models,
            checks=[(question, task.answer(question)) for question in questions],
        )

    fitted = Fitted(
        method=served_method(settings.members, "mean"),
        step=None,
        inputs=inputs if model else {},
        settings=settings,
        models=models,
        splits=split.spans(heats.time),
        candidates=listed(errors, chosen),
        scores=scoring.scores(tested, outcomes),
        naive=naive.best(split.test),
        checks=[(question, outcomes[n]) for question, n in zip(questions, checked, strict=True)],
        figures=prediction_figures(tested, HIT),
        notes=notes,
        # The naive answer itself may be served, though the other one did better on the test heats.
        lost_to_naive=bool(model) and tested.gain.mean < -_ROUNDING,
        tables=tables + screened,
        refit=refit,
    )
    return fitted


def _best_model(models: list[Model]) -> tuple[Model, dict[str, float]]:
    """The first model unless another is clearly better, and every candidate's validation error."""
    rows = models[0].heats.split.validation
    truth = models[0].heats.temperature[rows]
    misses = {n: each.held_out.corrected[rows] - truth for n, each in enumerate(models)}
    model = models[first_unless_beaten(misses)]
    others = [each for each in models if each is not model]
    predicted = {
        **{TITLES[n]: each.corrected for n, each in model.each.items() if [n] != [*model.weights]},
        _title(model): model.held_out.corrected,
        "That without the drift correction": model.held_out.alone,
        **{f"That with {each.design}": each.held_out.corrected for each in others},
    }
    return model, {name: mean_error(each[rows], truth) for name, each in predicted.items()}


def _title(model: Model) -> str:
    return f"{blend_name(model.weights, TITLES)}, with {model.design}"


def _variants(model: Model, job: Job) -> dict[str, Floats]:
    """Predictions of the test heats with less information, by what they lack."""
    heats = model.heats
    variants = {"Without finished heats, and so without drift correction": model.tested()[0]}
    if ArcFurnace.of(heats.records.unit).energy:
        variants["Without the rule that more energy never gives a colder heat"] = model.tested()[1]
    late = np.isin(heats.names, ArcFurnace.of(heats.records.unit).at_tapping)
    if late.any():
        weights = np.where(late, 0, model.design.weights)
        predicted = np.full(len(heats.time), np.nan)[heats.split.test]  # with no input left, naive
        if weights.any():
            design = Design(weights, model.design.outliers)
            predicted = fit_model(heats, design, list(model.weights), job).tested()[1]
        names = ", ".join(np.array(heats.names)[late])
        variants[f"Fitted without what is known only at tapping: {names}"] = predicted
    return variants


TRAINER = Trainer(METHODS, fit)
