"""What every task is asked, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

from numpy.typing import NDArray

from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.samples import Samples
from tuyere_models.plant.unit import Unit

# An ONNX graph when serving; when training, the fitted model that it was exported from.
Graph: TypeAlias = Callable[..., NDArray[Any]]


@dataclass(frozen=True)
class Needs:
    """What a model must be given from the unit's past."""

    history: int = 0  # how far back samples are read
    events: Sequence[Recent] = ()


@dataclass(frozen=True)
class Question:
    unit: Unit
    at: int
    samples: Samples = field(default_factory=dict)
    events: Sequence[Event] = ()  # none later than `at`; each kind's oldest first
    given: Mapping[str, Any] = field(default_factory=dict)  # what the request itself brought


Outcome: TypeAlias = dict[str, Any] | Withheld


class Task(ABC):
    """A trained model of one task. It keeps no state, so threads and units may share it."""

    name: ClassVar[str]
    kind: ClassVar[str]
    # Numbers the way from raw samples to the `unguarded` answer. Once released it never changes:
    # another way is another class, with the next number, listed beside this one.
    recipe: ClassVar[int]

    # False where the manifest's inputs are worked out from a request, and are no unit's signals.
    reads_signals: ClassVar[bool] = True
    # True where it reads only a window, answers in about a millisecond, and has graphs that answer
    # each row by itself. Requests that come together are then answered together.
    is_quick: ClassVar[bool] = False

    needs: Needs

    @abstractmethod
    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None: ...

    @abstractmethod
    def answer(self, question: Question) -> Outcome:
        """What is served: the model's answer, within the task's guards."""

    def unguarded(self, question: Question) -> Outcome:
        """The recipe's own answer. A bundle records it, and must give it again to be loaded.

        Guards are no part of it, so they can change, and hold for bundles that are already stored.
        """
        return self.answer(question)

    def answer_all(self, questions: Sequence[Question]) -> list[Outcome]:
        """Of one unit. A task may work out several in little more time than one."""
        return [self.answer(question) for question in questions]

    def inputs(self, question: Question) -> dict[str, float]:
        """Those of the manifest's inputs that the task works out itself, for watching drift."""
        return {}

    def objection(self, unit: Unit) -> str | None:
        """Why this model cannot serve the unit, apart from signals that it lacks."""
        return None
