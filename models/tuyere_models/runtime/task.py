"""The base class of the tasks, and the questions that a task answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from numpy.typing import NDArray

from tuyere_models.core.arrays import Times
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.history import History, read_history
from tuyere_models.data.samples import Samples, between, thinned
from tuyere_models.plant.unit import Unit

# An ONNX graph when serving; when training, the fitted model that it was exported from.
Graph: TypeAlias = Callable[..., NDArray[Any]]
Result = TypeVar("Result")
At = TypeVar("At", int, Times)
SUMMARY = "summary"  # the kind of event in which a question holds the summary of a Recall


@dataclass(frozen=True)
class Needs:
    """The samples and events that a model must be given with a question."""

    history: int = 0  # how far back samples are read
    events: Sequence[Recent] = ()
    # If given, every sample is read only this far back. Older ones may be `thinned`.
    detailed: int | None = None

    def enough(self, samples: Samples, at: int) -> Samples:
        """The samples without those that make no difference to an answer at that time."""
        return samples if self.detailed is None else thinned(samples, at - self.detailed)


class Recall(NamedTuple):
    """An older stretch of samples, of which a task needs only its own `summary`."""

    start: int
    end: int
    events: Sequence[Event]  # that the summary is made with


@dataclass(frozen=True)
class _Asked(Generic[At]):
    unit: Unit
    at: At
    samples: Samples = field(default_factory=dict)
    events: Sequence[Event] = ()  # none later than `at`; each kind's oldest first
    _done: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work(self, *arguments)`, which is kept so that the scorer need not repeat the task's."""
        if (key := (work, *arguments)) not in self._done:
            self._done[key] = work(self, *arguments)
        result: Result = self._done[key]
        return result

    def history(self, signals: frozenset[str] | None = None) -> History:
        """As `read_history`. It is shared, and must not be changed."""
        return self.once(_history, signals)


def _history(asked: _Asked[Any], signals: frozenset[str] | None) -> History:
    return read_history(asked.samples, asked.unit, signals) if asked.samples else {}


@dataclass(frozen=True)
class Question(_Asked[int]):
    given: Mapping[str, Any] = field(default_factory=dict)  # what was sent in the request


@dataclass(frozen=True)
class Questions(_Asked[Times]):
    """Questions at many ascending times, with the samples and events that all of them need.

    A tag of the task's `signals` has a sample in every question's window, or in none.
    """

    def each(self, needs: Needs) -> Iterator[Question]:
        """Each by itself, with just what a request at its time would be given."""
        for at in self.at.tolist():
            samples = between(self.samples, at - needs.history, at, self.unit.held_tags)
            yield Question(self.unit, at, needs.enough(samples, at), self.events_at(needs, at))

    def events_at(self, needs: Needs, at: int) -> list[Event]:
        """Those that a request at that time would be given."""
        events = [event for each in needs.events for event in each.among(self.events, at)]
        return events + [e for e in self.events if e.kind == SUMMARY and e.time <= at]


Outcome: TypeAlias = dict[str, Any] | Withheld


class Task(ABC):
    """A trained model of one task. It keeps no state, so threads and units may share it."""

    name: ClassVar[str]
    kind: ClassVar[str]  # of the units that it serves
    # The version of the calculation from raw samples to the `unguarded` answer. A released one
    # never changes: a new calculation is a new class in the same module, with the next number.
    recipe: ClassVar[int]
    position: ClassVar[int] = 100  # lists of tasks are sorted by this

    # False if the manifest's inputs are calculated from a request, and are not the unit's signals.
    reads_signals: ClassVar[bool] = True
    # True if it reads only a window, answers in about a millisecond, and has graphs that treat each
    # row separately. Requests that arrive together are then answered as one batch.
    is_quick: ClassVar[bool] = False
    # For a task that is asked again and again about one subject, such as a heat: a new answer
    # takes the place of an earlier one whose time is at most this far from its own.
    supersedes_within: ClassVar[int] = 0

    needs: Needs
    signals: frozenset[str] | None = None  # those that it and its scorer read, if not all
    _guarded = True  # if False, `answer` leaves out its guards; or else override `unguarded`

    @abstractmethod
    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None: ...

    @abstractmethod
    def answer(self, question: Question) -> Outcome:
        """What is served: the model's answer, within the task's guards."""

    def unguarded(self, question: Question) -> Outcome:
        """The recipe's own answer. A bundle records it, and must give it again to be loaded.

        It leaves out the guards, so that they can be improved for bundles that are already stored.
        """
        plain = copy(self)
        plain._guarded = False
        return plain.answer(question)

    def answer_all(self, questions: Sequence[Question]) -> list[Outcome]:
        """Answers a batch of one unit's questions. A task may override it with a faster way."""
        return [self.answer(question) for question in questions]

    def answer_times(self, questions: Questions) -> list[Outcome] | None:
        """For replay: just what `answer` gives at each of the times, but faster.

        None if the task has no faster way, so that it is asked one question at a time.
        """
        return None

    def recalls(self, unit: Unit, events: Sequence[Event], at: int) -> list[Recall]:
        """For a model that goes on learning: what a question with those events should also hold."""
        return []

    def summary(self, question: Question) -> dict[str, Any]:
        """Of one of its `recalls`, as JSON. The question is as of the stretch's end."""
        raise NotImplementedError

    def can_stitch(self, unit: Unit) -> bool:
        """Whether windows may be `stitched`: it holds no value, and reads no event and no date."""
        return False

    def inputs(self, question: Question) -> dict[str, float]:
        """The values of the inputs that the task calculates itself, for watching their drift."""
        return {}

    def inputs_at_times(self, questions: Questions) -> list[dict[str, float]]:
        """The `inputs` at each time. A task that has both those and `answer_times` overrides it."""
        return [{}] * len(questions.at)

    def objection(self, unit: Unit) -> str | None:
        """Why this model cannot serve the unit, apart from signals that it lacks."""
        return None
