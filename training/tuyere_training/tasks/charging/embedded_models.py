"""The health classifier and the forecaster that a charging bundle is trained with, and carries."""

from dataclasses import dataclass, replace
from typing import Any

from tuyere_models.core.errors import InputError
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.loading import load_model
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.forecast import fit as forecast_fit
from tuyere_training.tasks.health import fit as health_fit

# Each with the method that is used where no bundle is given.
_TRAINERS = {"health": (health_fit.fit, "auto"), "forecast": (forecast_fit.fit, "tcn-ca")}


@dataclass(frozen=True)
class Carried:
    settings: dict[str, dict[str, Any]]  # by task
    graphs: dict[str, bytes]  # as TASK.GRAPH
    notes: list[str]


def given_models(job: Job) -> Carried:
    """Those of `--using`, which are checked before anything is trained."""
    found = Carried({}, {}, [])
    for path in job.using:
        try:
            bundle = unpack(path.read_bytes())
            task = bundle.manifest.task
            if task not in _TRAINERS or task in found.settings:
                raise InputError("give one health bundle and one forecast bundle at most")
            if bundle.manifest.trained_on == "simulated" and not job.records.simulated:
                raise InputError(
                    "it was trained on simulated data, and these records are a plant's"
                )
            if (other := bundle.manifest.provenance.unit) != job.records.unit_name:
                raise InputError(f"it was trained for the unit {other}, whose normal is its own")
            load_model(bundle).check_suits(job.records.unit)
        except InputError as error:
            raise InputError(f"--using {path}: {error}") from None
        found.settings[task] = bundle.manifest.settings
        found.graphs.update({f"{task}.{name}": each for name, each in bundle.graphs.items()})
        found.notes.append(f"It carries {task} version {bundle.version}, {bundle.manifest.method}.")
    return found


def completed(given: Carried, job: Job) -> Carried:
    """With the missing ones trained on the job's own records."""
    settings, graphs, notes = dict(given.settings), dict(given.graphs), list(given.notes)
    for task, (fit, method) in _TRAINERS.items():
        if task not in settings:
            fitted = fit(replace(job, method=method))
            settings[task] = fitted.settings.model_dump(mode="json")
            graphs |= {f"{task}.{name}": each for name, each in fitted.graphs.items()}
            notes.append(f"It carries a {task} model of its own, {fitted.method}.")
    return Carried(settings, graphs, notes)
