"""The alarms of a hearth that is going cold or hot. Only the plant's own targets count."""

from collections.abc import Mapping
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

_HOURS = 4  # ahead: a change of coal takes about that long to show
# The chances from which each is raised, and under which it is cleared. A hot hearth only costs
# fuel, and many plants run hot for days, so that alarm waits until it is clear.
_COLD, _HOT = (0.4, 0.2), (0.7, 0.4)

HOT_HEARTH = Rule(
    "hot_hearth",
    "low",
    Message("See what is already on its way, and consider less fuel."),
    20 * SECOND,
    yields_to=(*COLD_HEARTH.yields_to, COLD_HEARTH.name),
)


def _cold_hearth(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    """Either measurement raises it: by its level now, or by its chance."""
    if result["chill"]:
        return Sign(True, CHILLED)
    if not (chances := _chances(result, "p_low")):
        return NEITHER
    if result["state"] == "cold":
        return Sign(True, sentences(Message("The hearth is cold."), _how_cold(result, unit)))
    chance, name = max(chances)
    said = sentences(Message("The hearth may be going cold."), _expected(result, unit, name))
    return _sign(chance, _COLD, said)


def _hot_hearth(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    """By the measurements' mean chance."""
    if not (chances := _chances(result, "p_high")):
        return NEITHER
    said = sentences(Message("The hearth is going hot."), _expected(result, unit, max(chances)[1]))
    return _sign(fmean(chance for chance, _ in chances), _HOT, said)


def _chances(result: Mapping[str, Any], field: str) -> list[tuple[float, str]]:
    """Each with its measurement."""
    signals = result["signals"].items()
    return [(c[field][_HOURS - 1], name) for name, c in signals if c["band"]["source"] == "plant"]


def _sign(chance: float, limits: tuple[float, float], message: Message) -> Sign:
    raised_from, cleared_under = limits
    if chance >= raised_from:
        return Sign(True, message)
    return NORMAL if chance < cleared_under else NEITHER


def _expected(result: Mapping[str, Any], unit: Unit, name: str) -> Message:
    course = result["signals"][name]
    return Message(
        "{} is expected at {} in {}, and its target is {} to {}.",
        Name(name),
        f"{course['value'][_HOURS - 1]:.{DECIMALS[name] - 1}f} {unit.signal(name).unit}",
        duration(_HOURS * HOUR),
        *(f"{course['band'][edge]:g}" for edge in ("low", "high")),
    )


def _how_cold(result: Mapping[str, Any], unit: Unit) -> Message:
    """By the level now, if the forecast is back on target and would read as a denial."""
    course = result["signals"][name := result["judged_by"]]
    low, high = course["band"]["low"], course["band"]["high"]
    if course["value"][_HOURS - 1] < low:
        return _expected(result, unit, name)
    now = f"{course['now']:.{DECIMALS[name] - 2}f} {unit.signal(name).unit}"
    band = f"{low:g}", f"{high:g}"
    return Message("{} is at {}, and its target is {} to {}.", Name(name), now, *band)


def _has_targets(unit: Unit) -> bool:
    return any(band for _, band in BlastFurnace.of(unit).targets)


ALARMS = (
    TaskAlarm(COLD_HEARTH, _cold_hearth, _has_targets, takes_over=True),
    TaskAlarm(HOT_HEARTH, _hot_hearth, _has_targets),
)
