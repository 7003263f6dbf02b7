"""What a task's trainer is given, and what it hands to the pipeline."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from tuyere_models.core.arrays import Floats
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import time_of
from tuyere_models.files.source import Reading
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome, Question
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.records import Records, Selection, read_records

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Job:
    """The data and the options of one training."""

    records: Records
    method: str = "auto"
    seed: int = 0
    progress: Progress = quietly
    event_log: Path | None = None  # the plant's record of its upsets
    using: Sequence[Path] = ()  # bundles of other tasks to build on
    refit: bool = False  # whether the bundle's model is to learn from the test rows too

    def with_progress(self, stage: str, items: Collection[_Item]) -> Iterator[_Item]:
        for done, item in enumerate(items, 1):
            yield item
            self.progress(stage, done, len(items))


@dataclass(frozen=True)
class Candidate:
    """A model that was tried."""

    name: str
    error: float  # on the validation rows
    chosen: bool = False


@dataclass(frozen=True)
class Table:
    """A table that a task adds to the report."""

    title: str
    text: str  # a paragraph above the rows
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()  # the first cell of each is its name; the others are figures


@dataclass(frozen=True)
class Fitted:
    """A trained model, with all that its bundle and its report need."""

    method: str
    step: int | None
    inputs: dict[str, Floats]  # each input signal's values in the training rows
    settings: BaseModel
    models: Mapping[str, Exportable]  # by the name of each one's graph
    splits: dict[str, tuple[str, str]]
    candidates: list[Candidate]
    scores: list[Score]
    naive: str  # what the naive answer is, in words
    # Test questions in raw form, with the answers of the model as it was fitted.
    checks: Sequence[tuple[Question, Outcome]]
    figures: list[tuple[str, Any]]  # a caption and a Matplotlib figure
    notes: list[str]
    lost_to_naive: bool = False  # on the test rows, by the task's main measure
    rests_on_simulator: bool = False  # whether it knows more from that than from the records
    tables: Sequence[Table] = ()
    # Which rows were tested, for the report.
    tested: str = "These are the last 15 % of the history. Nothing was fitted or chosen on them."
    # Fits the same design again on all rows, and gives new settings, models, inputs and checks.
    # It chooses nothing anew. None if `splits` already says that the model learned from all.
    refit: Callable[[], "Fitted"] | None = None

    @cached_property
    def graphs(self) -> dict[str, bytes]:
        """The models, exported to ONNX."""
        return {name: model.to_onnx() for name, model in self.models.items()}

    def refitted(self) -> "Fitted":
        """The model after its refit, with the scores of the one before."""
        if self.refit is None:
            return self
        return replace(self.refit(), splits=with_refit(self.splits), refit=None)


def with_refit(splits: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    times = sorted((time for span in splits.values() for time in span), key=time_of)
    return splits | {"refit": (times[0], times[-1])}


@dataclass(frozen=True)
class Trainer:
    """How a task is trained, and which options of `tuyere train` it takes."""

    methods: tuple[str, ...]  # besides auto
    fit: Callable[[Job], Fitted]
    read: Callable[[Sequence[Path], str, Unit, Selection, Reading], Records] = read_records
    reads_event_log: bool = False
    builds_on: tuple[str, ...] = ()  # the tasks whose bundles it can be given


def listed(errors: Mapping[str, float], chosen: str) -> list[Candidate]:
    """The report's list, from each candidate's name and mean error."""
    return [Candidate(name, error, name == chosen) for name, error in errors.items()]


def served_method(methods: Collection[str], naive: str) -> str:
    """The manifest's name for a model that is made of these methods."""
    return "blend" if len(methods) > 1 else next(iter(methods), naive)


def trainer_of(task: str) -> Trainer:
    """Imports that task's package only, since the libraries of each take seconds to load."""
    trainer: Trainer = import_module(f"tuyere_training.tasks.{task.replace('-', '_')}.fit").TRAINER
    return trainer
