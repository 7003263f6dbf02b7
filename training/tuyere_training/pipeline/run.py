"""The one way from records to a bundle: fit, evaluate, report, export, and check the export."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from threadpoolctl import threadpool_limits

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import (
    Cases,
    Description,
    InputSignal,
    Provenance,
    TrainedOn,
    pack,
    recorded,
    unpack,
)
from tuyere_models.runtime.model import Model
from tuyere_models.tasks import TASKS
from tuyere_models.tasks.loading import load_model, same_answer
from tuyere_training.pipeline.cases import recorded_cases
from tuyere_training.pipeline.fitted import Fitted, Job, trainer_of
from tuyere_training.pipeline.held_out import held_out
from tuyere_training.pipeline.on_demand import OnDemand
from tuyere_training.pipeline.report import render_report

_LIBRARIES = (
    "tuyere",
    "numpy",
    "scipy",
    "onnx",
    "onnxruntime",
    "torch",
    "xgboost",
    "xgboost-cpu",
    "stable-baselines3",
)


class ExportError(Exception):
    """The exported model answers differently from the one that was trained."""


@dataclass(frozen=True)
class Trained:
    bundle: bytes
    report: str
    model: Model
    fitted: Fitted


def check_task(task: str, unit: Unit) -> str:
    if task not in TASKS:
        raise InputError(f"there is no task {quoted(task)}; choose from {', '.join(TASKS)}")
    if unit.kind != TASKS[task].kind:
        raise InputError(f"{task} is for a unit of kind {TASKS[task].kind}, not {unit.kind}")
    return task


def check_request(
    task: str, method: str, unit: Unit, event_log: Path | None, using: Sequence[Path] = ()
) -> None:
    """Refuses a wrong task, method or option, before any file is read."""
    check_task(task, unit)
    if method not in (methods := ("auto", *trainer_of(task).methods)):
        raise InputError(f"{task} has no method {quoted(method)}; choose from {', '.join(methods)}")
    if event_log and not trainer_of(task).reads_event_log:
        raise InputError(f"{task} has no use for --events")
    if using and not trainer_of(task).builds_on:
        raise InputError(f"{task} has no use for --using")


def train(task: str, job: Job) -> Trained:
    records = job.records
    check_request(task, job.method, records.unit, job.event_log, job.using)
    # On matrices this small more threads gain nothing, and on a busy machine they lose minutes.
    with threadpool_limits(1, "blas"):
        fitted = scored = trainer_of(task).fit(job)
        if job.refit:
            job.progress("Fitting again, on all rows", 0, 1)
            fitted, scored = scored.refitted(), replace(scored, refit=None)
            gc.collect()  # the refit holds the training rows, in a cycle
    description = Description(
        task=task,
        recipe=TASKS[task].recipe,
        method=fitted.method,
        trained_on=_trained_on(job, fitted),
        step=fitted.step,
        inputs=[
            InputSignal.of(name, values, records.unit) for name, values in fitted.inputs.items()
        ],
        settings=fitted.settings.model_dump(mode="json"),
        scores=fitted.scores,
        lost_to_naive=fitted.lost_to_naive,
        provenance=Provenance(
            unit=records.unit_name,
            fingerprint=records.fingerprint(),
            splits=fitted.splits,
            seed=job.seed,
            libraries=_library_versions(),
        ),
    )
    checks = fitted.checks
    answered = [n for n, (_, outcome) in enumerate(checks) if not isinstance(outcome, Withheld)]
    if not answered:
        reason = checks[-1][1]
        assert isinstance(reason, Withheld)
        raise InputError(f"every test answer was withheld, the last because {reason.message}")
    cases = recorded_cases(description, fitted.graphs, OnDemand(lambda n: checks[n][0], answered))
    report = render_report(description, fitted, records.summary)
    kept = Cases(vocabulary=2, unit=records.unit, cases=cases)
    bundle = pack(description, fitted.graphs, kept, report, held_out(description, scored, job))
    return Trained(bundle, report, _checked(bundle, fitted, job), fitted)


def _trained_on(job: Job, fitted: Fitted) -> TrainedOn:
    if job.records.simulated:
        return "simulated"
    return "plant_and_simulated" if fitted.rests_on_simulator else "plant"


def _checked(bundle: bytes, fitted: Fitted, job: Job) -> Model:
    """Loads the bundle as the service does, and checks that it answers as the trained model did."""
    try:
        model = load_model(unpack(bundle))
    except InputError as error:
        raise ExportError(str(error)) from None
    for question, expected in job.with_progress("Checking the export", fitted.checks):
        served = model.answer(question)
        if not same_answer(recorded(expected), recorded(served)):
            raise ExportError(
                f"at {iso(question.at)} the export gives {served}, and the trained model {expected}"
            )
    return model


def _library_versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
