"""The alarms of a hearth that is going cold or hot. Only the plant's own targets count."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from tuyere_models.core.messages import Message, Name, sentences
from tuyere_models.core.times import HOUR, SECOND, duration
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.alarm_rules import NEITHER, NORMAL, Rule, Sign, TaskAlarm
from tuyere_models.tasks.heat_level.advice import CHILLED
from tuyere_models.tasks.heat_level.course import DECIMALS
from tuyere_models.tasks.silicon.alarms import COLD_HEARTH

_HOURS = (2, 3, 4)  # ahead: a change of coal takes about that long to show
# The chances from which each is raised, and under which it is cleared. A hot hearth only costs
# fuel, and many plants run hot for days, so that alarm waits until it is clear.
_COLD, _HOT = (0.5, 0.2), (0.7, 0.4)

HOT_HEARTH = Rule(
    "hot_hearth",
    "low",
    Message("See what is already on its way, and consider less fuel."),
    20 * SECOND,
    yields_to=(*COLD_HEARTH.yields_to, COLD_HEARTH.name),
)


def _cold_hearth(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    """Either measurement raises it, at any of the hours."""
    if result["chill"]:
        return Sign(True, CHILLED)
    if not (chances := _chances(result, "p_low", _HOURS)):
        return NEITHER
    chance, name, hours = max(chances)
    said = Message("The hearth is going cold."), _expected(result, unit, name, hours)
    return _sign(chance, _COLD, sentences(*said))


def _hot_hearth(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    """By the measurements' mean chance, at the last of the hours."""
    if not (chances := _chances(result, "p_high", _HOURS[-1:])):
        return NEITHER
    _, name, hours = max(chances)
    said = Message("The hearth is going hot."), _expected(result, unit, name, hours)
    return _sign(fmean(chance for chance, _, _ in chances), _HOT, sentences(*said))


def _chances(
    result: Mapping[str, Any], field: str, hours: Sequence[int]
) -> list[tuple[float, str, int]]:
    """Each with its measurement, and its hours ahead."""
    stated = {n: c for n, c in result["signals"].items() if c["band"]["source"] == "plant"}
    return [(course[field][h - 1], name, h) for name, course in stated.items() for h in hours]


def _sign(chance: float, limits: tuple[float, float], message: Message) -> Sign:
    raised_from, cleared_under = limits
    if chance >= raised_from:
        return Sign(True, message)
    return NORMAL if chance < cleared_under else NEITHER


def _expected(result: Mapping[str, Any], unit: Unit, name: str, hours: int) -> Message:
    course = result["signals"][name]
    return Message(
        "{} is expected at {} in {}, and its target is {} to {}.",
        Name(name),
        f"{course['value'][hours - 1]:.{DECIMALS[name] - 1}f} {unit.signal(name).unit}",
        duration(hours * HOUR),
        *(f"{course['band'][edge]:g}" for edge in ("low", "high")),
    )


def _has_targets(unit: Unit) -> bool:
    return any(band for _, band in BlastFurnace.of(unit).targets)


ALARMS = (
    TaskAlarm(COLD_HEARTH, _cold_hearth, _has_targets, takes_over=True),
    TaskAlarm(HOT_HEARTH, _hot_hearth, _has_targets),
)
