"""Each unit's alarms: the built-in ones as the plant file changes them, and its limits."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from tuyere.alarms.answers import TASK_SILENT
from tuyere.alarms.camera_lost import CAMERA_LOST
from tuyere.alarms.data_lost import DATA_LOST
from tuyere.alarms.limits import LIMIT_INSTRUCTION, Limit
from tuyere.alarms.source_down import SOURCE_DOWN
from tuyere.core.plant_tables import checked
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import DAY
from tuyere_models.plant.file import Plant
from tuyere_models.plant.sections import Duration, Section, suggestion
from tuyere_models.plant.unit import Name, Unit, as_list, keyword
from tuyere_models.runtime.alarm_rules import Priority, Rule, TaskAlarm
from tuyere_models.tasks import TASKS, alarms_of, tasks_of

BUILT_IN = {
    rule.name: rule
    for rule in (
        *(each.rule for task in TASKS for each in alarms_of(task)),
        CAMERA_LOST,
        DATA_LOST,
        SOURCE_DOWN,
        TASK_SILENT,
    )
}
# The default deadband is the smaller of these shares.
_OF_LIMIT, _OF_TYPICAL_RANGE = 0.01, 0.02

_Listed = Annotated[tuple[str, ...], BeforeValidator(as_list)]
_Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Span = Annotated[Duration, Field(le=DAY)]


class AlarmTable(Section):
    """The keys that any `[alarms.NAME]` may have."""

    unit: Annotated[_Listed, Field(min_length=1)] | None = None
    enabled: Annotated[bool, Field(strict=True)] = True
    priority: Annotated[Priority | None, BeforeValidator(keyword)] = None
    delay: _Span | None = Field(None, alias="for")
    clear_after: _Span | None = None
    channels: _Listed | None = None
    instruction: _Text | None = None

    def applied(self, rule: Rule) -> Rule:
        names = "priority", "delay", "clear_after", "channels", "instruction"
        stated: dict[str, Any] = {name: getattr(self, name) for name in names}
        return replace(rule, **{name: each for name, each in stated.items() if each is not None})


class ChangeTable(AlarmTable):
    built_in: Annotated[str | None, BeforeValidator(keyword)] = None  # by default, NAME
    instructions: dict[Name, _Text] = Field(default={})

    def applied(self, rule: Rule) -> Rule:
        # Where users say what to do, ours might contradict them.
        ours = {} if self.instruction else rule.instructions
        return replace(super().applied(rule), instructions={**ours, **self.instructions})


class LimitTable(AlarmTable):
    signal: Name
    above: _Number | None = None
    below: _Number | None = None
    deadband: Annotated[_Number, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("a limit needs `above` or `below`")
        if self.above is not None and self.below is not None:
            if self.above <= self.below:
                raise ValueError("`above` must be more than `below`, or it would always stand")
            if 2 * (self.deadband or 0) >= self.above - self.below:
                raise ValueError("deadband: it leaves no value at which the alarm would clear")
        return self


@dataclass(frozen=True)
class UnitRules:
    built_in: Mapping[str, Rule] = field(default_factory=dict)  # those that are switched on
    of_tasks: Mapping[str, list[TaskAlarm]] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()

    def judged_by(self, task: str, tasks: Iterable[str]) -> list[TaskAlarm]:
        """A task's alarms, less those that another of the `tasks` that have a model takes over."""
        others = (each for other in tasks if other != task for each in self.of_tasks[other])
        taken = {each.rule.name for each in others if each.takes_over}
        return [each for each in self.of_tasks[task] if each.rule.name not in taken]

    def in_use(self, steps: Mapping[str, int | None]) -> list[Rule]:
        """`steps` has the tasks that have a model."""
        names = [each.rule.name for task in steps for each in self.judged_by(task, steps)]
        names += [DATA_LOST.name, SOURCE_DOWN.name] + [TASK_SILENT.name] * any(steps.values())
        names += [CAMERA_LOST.name] * bool(steps)
        own = [self.built_in[name] for name in names if name in self.built_in]
        return own + [limit.rule for limit in self.limits]


def rules_of(plant: Plant) -> dict[str, UnitRules]:
    """By unit. A wrong table is refused with its cause."""
    changes: dict[tuple[str, str], list[ChangeTable]] = {}
    limits: dict[str, list[Limit]] = {name: [] for name in plant.units}
    for name, given in plant.alarms.items():
        is_limit = not {"signal", "above", "below"}.isdisjoint(given)
        table = checked(f"alarms.{name}", given, LimitTable if is_limit else ChangeTable)
        try:
            _check_names("unit", table.unit, plant.units)
            _check_names("channels", table.channels, plant.channels)
            if isinstance(table, LimitTable):
                for unit, limit in _limits(name, table, plant):
                    limits[unit] += [limit] * table.enabled
            elif isinstance(table, ChangeTable):
                changed = _changed(name, table)
                for unit in table.unit or plant.units:
                    changes.setdefault((unit, changed), []).append(table)
        except ValueError as error:
            raise InputError(f"the plant file's [alarms.{name}]: {error}") from None
    return {
        name: _unit_rules(unit, {n: changes.get((name, n), []) for n in BUILT_IN}, limits[name])
        for name, unit in plant.units.items()
    }


def _unit_rules(
    unit: Unit, changes: Mapping[str, list[ChangeTable]], limits: list[Limit]
) -> UnitRules:
    built_in = {}
    for name, rule in BUILT_IN.items():
        enabled = True
        for table in sorted(changes[name], key=lambda each: each.unit is not None):
            rule = table.applied(rule)
            enabled = table.enabled if "enabled" in table.model_fields_set else enabled
        if enabled and (unit.has_frames or name != CAMERA_LOST.name):
            built_in[name] = rule
    of_tasks = {
        task: [
            each for each in alarms_of(task) if each.rule.name in built_in and each.applies(unit)
        ]
        for task in tasks_of(unit.kind)
    }
    return UnitRules(built_in, of_tasks, tuple(limits))


def _check_names(key: str, given: tuple[str, ...] | None, known: Mapping[str, object]) -> None:
    for name in given or ():
        if name not in known:
            hint = suggestion(name, known) or f"; it has {', '.join(known) or 'none'}"
            raise ValueError(f"{key}: the plant file has no {quoted(name)}{hint}")


def _changed(name: str, table: ChangeTable) -> str:
    """The built-in alarm that the table is about."""
    if (own := table.built_in or str(keyword(name))) not in BUILT_IN:
        raise ValueError(
            f"a limit needs a `signal`, and {quoted(own)} is none of the built-in alarms "
            f"{', '.join(BUILT_IN)}"
        )
    conditions = BUILT_IN[own].instructions
    for unknown in sorted(table.instructions.keys() - conditions.keys()):
        has = ", ".join(conditions) or "none"
        raise ValueError(f"instructions: {own} has no condition {quoted(unknown)}; it has {has}")
    return own


def _limits(name: str, table: LimitTable, plant: Plant) -> Iterator[tuple[str, Limit]]:
    if keyword(name) in BUILT_IN:
        raise ValueError("that is a built-in alarm's name: give the limit another")
    if table.unit is None and len(plant.units) > 1:
        raise ValueError("unit: a limit must name its unit")
    rule = table.applied(Rule(name, "medium", LIMIT_INSTRUCTION))
    above = math.inf if table.above is None else table.above
    below = -math.inf if table.below is None else table.below
    for own in dict.fromkeys(table.unit or plant.units):
        unit = plant.units[own]
        if not (signal := unit.named_signals.get(table.signal)):
            hint = suggestion(table.signal, unit.named_signals)
            hint = hint or f"; give it an entry in [units.{own}.signals]"
            raise ValueError(f"signal: {own} has no {quoted(table.signal)}{hint}")
        low, high = signal.possible
        for key, limit in (("above", table.above), ("below", table.below)):
            if limit is not None and not low <= limit <= high:
                possible = f"from {low:g} to {high:g} {signal.unit}".strip()
                raise ValueError(f"{key}: {signal.name} can only be {possible}")
        deadband = table.deadband
        if deadband is None:
            least, most = (
                unit.known[signal.name].typical if signal.name in unit.known else (low, high)
            )
            of_limit = _OF_LIMIT * min(abs(above), abs(below))
            deadband = min(of_limit, _OF_TYPICAL_RANGE * (most - least), (above - below) / 4)
        yield own, Limit(rule, unit, signal.name, above, below, deadband)
