"""What a task that advises has to say about its advice, so that decisions can be kept on it.

Advice is to change one setting of a unit. It has an `id`, the times `issued` and `expires`, an
`action` (`hold` or `adjust`), the `present` setting, and the advised setting. It is the task's
result; or, where a forecast stands without it, the result's `advice`, with `no_advice` as a reason.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from tuyere.inference.entries import Envelope
from tuyere.inference.registry import Registry
from tuyere.storage.database import Transaction
from tuyere.storage.event_log import EventLog
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import HOUR, time_of
from tuyere_models.core.withheld import Withheld

# Kinds of event: advice that was shown, a decision on it, advice that is void, a finished effect.
RECOMMENDATION, DECISION, VOID, OUTCOME = "recommendation", "decision", "void", "outcome"

Advice: TypeAlias = dict[str, Any]
Setting: TypeAlias = Any  # as JSON


class Change(NamedTuple):
    time: int
    setting: Setting


def advice_in(envelope: Envelope) -> Advice | Withheld:
    """An answer's advice, or why it has none."""
    result = envelope["result"]
    if reason := result.get("no_advice") if result else envelope["reason"]:
        return Withheld(**reason)
    advice: Advice = result.get("advice", result)
    return advice


def without_advice(envelope: Envelope, reason: Withheld) -> Envelope:
    result, said = envelope["result"], dict(vars(reason))
    if "advice" in result:
        return envelope | {"result": result | {"advice": None, "no_advice": said}}
    return envelope | {"status": "withheld", "reason": said, "result": None}


@dataclass
class AdviceRules(ABC):
    """For one unit."""

    slot: Slot
    stored: UnitHistory
    registry: Registry

    task: ClassVar[str]
    setting: ClassVar[str]  # its name, which is also its field in advice and in a decision
    applied: ClassVar[str]  # the word for putting it into force, and the log's field for that
    disturbed: ClassVar[Collection[str]]  # codes of withheld answers that end standing advice
    expected: ClassVar[str]  # the field of `summary` that is pooled beside the effects
    spans: ClassVar[Mapping[str, int]]  # the hours over which effects are measured, by name
    figures: ClassVar[Sequence[str]]  # the fields of `effect` that are pooled, the main one first
    max_delay: ClassVar[int] = 4 * HOUR  # a chosen setting may be applied so long after `expires`
    # If so, advice that was not followed has its effect pooled although later changes fall in it.
    changes_often: ClassVar[bool] = False

    @classmethod
    def kind(cls, name: str) -> str:
        """The kind under which such events are stored. It keeps two tasks' advice apart."""
        return f"{cls.task} {name}"

    def log(self, name: str, transaction: Transaction | None = None) -> EventLog:
        return self.stored.events.log(self.slot.unit, self.kind(name), transaction)

    @abstractmethod
    def summary(self, result: dict[str, Any]) -> Advice:
        """The part of the advice that is kept with each decision."""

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

    def withdraws(self, newest: Advice, advice: Advice) -> bool:
        """Whether the advice that stands now speaks against one that was shown in its time."""
        return False

    def first_change(self, advice: Advice) -> Change | None:
        """The first change after the advice was issued, if one came soon enough to belong to it."""
        end = time_of(advice["expires"]) + self.max_delay
        changes = self.changes(time_of(advice["issued"]), end)
        return next((c for c in changes if not self.is_same(c.setting, advice["present"])), None)
