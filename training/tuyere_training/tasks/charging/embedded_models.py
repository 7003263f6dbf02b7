"""The health classifier and the forecaster that a charging bundle is trained with and contains."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tuyere_models.core.errors import InputError
from tuyere_models.runtime.bundle import Bundle, unpack
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.tasks.loading import load_model
from tuyere_training.pipeline.fitted import Job, trainer_of
from tuyere_training.pipeline.records import Records

# The tasks, each with the method that is trained if no bundle of it is given. The forecast is only
# of an unchanged matrix, for which the medians do nearly as well as a network, in seconds.
EMBEDDED = {"health": "auto", "forecast": "medians"}


class StoredGraph(OnnxGraph):
    """A graph that is already exported, and goes into the new bundle as it is."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._content = content

    def to_onnx(self) -> bytes:
        return self._content


class EmbeddedModels:
    def __init__(self, job: Job) -> None:
        """Starts with the bundles of `--using`, which are checked before anything is trained."""
        self.settings: dict[str, dict[str, Any]] = {}  # by task
        self.models: dict[str, StoredGraph] = {}  # by TASK.GRAPH
        self.notes: list[str] = []
        for path in job.using:
            try:
                self._take(unpack(path.read_bytes()), job.records)
            except InputError as error:
                raise InputError(f"--using {path}: {error}") from None

    def train_missing(self, job: Job) -> None:
        for task, method in EMBEDDED.items():
            if task not in self.settings:
                fitted = trainer_of(task).fit(replace(job, method=method))
                fitted = fitted.refitted() if job.refit else fitted
                self._add(task, fitted.settings.model_dump(mode="json"), fitted.graphs)
                self.notes.append(f"It carries a {task} model of its own, {fitted.method}.")

    def _take(self, bundle: Bundle, records: Records) -> None:
        manifest, task = bundle.manifest, bundle.manifest.task
        if task not in EMBEDDED or task in self.settings:
            raise InputError("give one health bundle and one forecast bundle at most")
        if manifest.trained_on == "simulated" and not records.simulated:
            raise InputError("it was trained on simulated data, and these records are a plant's")
        if (other := manifest.provenance.unit) != records.unit_name:
            raise InputError(f"it was trained for the unit {other}, whose normal is its own")
        load_model(bundle).check_suits(records.unit)
        self._add(task, manifest.settings, bundle.graphs)
        self.notes.append(f"It carries {task} version {bundle.version}, {manifest.method}.")

    def _add(self, task: str, settings: dict[str, Any], graphs: Mapping[str, bytes]) -> None:
        self.settings[task] = settings
        self.models |= {f"{task}.{name}": StoredGraph(each) for name, each in graphs.items()}
