"""The health classifier and the forecaster that a charging bundle is trained with and contains."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tuyere_models.core.errors import InputError
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.tasks.loading import load_model
from tuyere_training.pipeline.fitted import Job, trainer_of

# The tasks, each with the method that is trained if no bundle of it is given.
METHODS = {"health": "auto", "forecast": "tcn-ca"}


class StoredGraph(OnnxGraph):
    """A graph that is already exported, and goes into the new bundle as it is."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._content = content

    def to_onnx(self) -> bytes:
        return self._content


@dataclass
class EmbeddedModels:
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by task
    models: dict[str, StoredGraph] = field(default_factory=dict)  # by TASK.GRAPH
    notes: list[str] = field(default_factory=list)

    def add(self, task: str, settings: dict[str, Any], graphs: Mapping[str, bytes]) -> None:
        self.settings[task] = settings
        self.models |= {f"{task}.{name}": StoredGraph(each) for name, each in graphs.items()}

    def train_missing(self, job: Job) -> None:
        for task, method in METHODS.items():
            if task not in self.settings:
                fitted = trainer_of(task).fit(replace(job, method=method))
                self.add(task, fitted.settings.model_dump(mode="json"), fitted.graphs)
                self.notes.append(f"It carries a {task} model of its own, {fitted.method}.")


def given_models(job: Job) -> EmbeddedModels:
    """The bundles of `--using`. They are checked before anything is trained."""
    found = EmbeddedModels()
    for path in job.using:
        try:
            bundle = unpack(path.read_bytes())
            task = bundle.manifest.task
            if task not in METHODS or task in found.settings:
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
        found.add(task, bundle.manifest.settings, bundle.graphs)
        found.notes.append(f"It carries {task} version {bundle.version}, {bundle.manifest.method}.")
    return found
