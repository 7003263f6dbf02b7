"""What an alarm is raised and cleared by. A task lists its own as `ALARMS`, in `alarms.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from tuyere_models.plant.unit import Unit

Priority: TypeAlias = Literal["low", "medium", "high", "critical"]


class Sign(NamedTuple):
    """What one answer or sample says of an alarm."""

    holds: bool | None  # None within the deadband, which neither raises nor clears
    message: str = ""
    conditions: Sequence[str] = ()  # each may have an instruction of its own
    in_stop: bool = False  # a stop explains it, and one alarm is enough to tell of a stop


NORMAL, NEITHER = Sign(False), Sign(None)


@dataclass(frozen=True)
class Rule:
    name: str
    priority: Priority
    instruction: str  # what to do
    delay: int = 0  # how long its sign must hold
    clear_after: int = 0  # how long its sign must be normal
    instructions: Mapping[str, str] = field(default_factory=dict)  # by condition
    yields_to: Sequence[str] = ()  # it is not raised while one of these alarms stands
    channels: Sequence[str] | None = None  # None for all
    is_event: bool = False  # it clears by itself when its sign is no longer given


class TaskAlarm(NamedTuple):
    rule: Rule
    judge: Callable[[Mapping[str, Any], int, Unit], Sign]  # a result, its time and its unit
    applies: Callable[[Unit], bool] = lambda unit: True
    takes_over: bool = False  # while its task has a model, no other task judges this rule
