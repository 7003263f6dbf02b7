"""What a task that advises has to say about its advice, so that decisions can be kept on it.

Advice is to change one setting of a unit. The task's result has an `id`, the times `issued` and
`expires`, an `action` (`hold` or `adjust`), the `present` setting, and the advised setting.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from tuyere.storage.database import Transaction
from tuyere.storage.event_log import EventLog
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import HOUR, time_of
from tuyere_models.core.withheld import Withheld

# Kinds of event: advice that was shown, a decision on it, advice that is void, a finished effect.
RECOMMENDATION, DECISION, VOID, OUTCOME = "recommendation", "decision", "void", "outcome"
_MAX_DELAY = 4 * HOUR  # a chosen setting may be applied this long after the advice expired

Advice: TypeAlias = dict[str, Any]
Setting: TypeAlias = Any  # as JSON


class Change(NamedTuple):
    time: int
    setting: Setting


@dataclass
class AdviceRules(ABC):
    """For one unit."""

    slot: Slot
    stored: UnitHistory

    setting: ClassVar[str]  # its name, which is also its field in advice and in a decision
    applied: ClassVar[str]  # the word for putting it into force, and the log's field for that
    disturbed: ClassVar[Collection[str]]  # codes of withheld answers that end standing advice
    expected: ClassVar[str]  # the field of `summary` that holds the expected gain
    spans: ClassVar[Mapping[str, int]]  # the hours over which effects are measured, by name
    figures: ClassVar[Sequence[str]]  # the fields of `effect` that are pooled, the main one first

    def kind(self, name: str) -> str:
        """The kind under which such events are stored. It keeps two tasks' advice apart."""
        return f"{self.slot.task} {name}"

    def log(self, name: str, transaction: Transaction | None = None) -> EventLog:
        return self.stored.events.log(self.slot.unit, self.kind(name), transaction)

    @abstractmethod
    def summary(self, result: dict[str, Any]) -> Advice:
        """The part of a result that is kept with each decision."""

    @abstractmethod
    def changes(self, start: int, end: int) -> list[Change]:
        """The changes of the setting in that span, oldest first."""

    @abstractmethod
    def is_same(self, one: Setting, other: Setting) -> bool: ...

    @abstractmethod
    def checked(self, setting: Setting) -> Setting:
        """The setting as it is stored. Raises InputError if the unit does not allow it."""

    @abstractmethod
    def objection(self, advice: Advice, at: int) -> Withheld | None:
        """Why the advice does not stand at that time, for a cause that its model cannot see."""

    @abstractmethod
    def voiding(self, reason: Withheld, at: int, expires: int) -> Withheld | None:
        """If an answer withheld for that reason makes standing advice void: what to say of it."""

    @abstractmethod
    def effect(self, start: int, hours: int) -> dict[str, Any]:
        """What the unit did in those hours. A figure that is not known is None."""

    def first_change(self, advice: Advice) -> Change | None:
        """The first change after the advice was issued, if one came soon enough to belong to it."""
        changes = self.changes(time_of(advice["issued"]), time_of(advice["expires"]) + _MAX_DELAY)
        return next((c for c in changes if not self.is_same(c.setting, advice["present"])), None)
