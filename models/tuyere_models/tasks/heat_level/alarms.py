"""The alarms of a hearth that is going cold or hot. Only the plant's own targets count."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tuyere_models.core.messages import Message, Name, four_digits, sentences
from tuyere_models.core.times import HOUR, SECOND, duration
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.alarm_rules import NEITHER, NORMAL, Rule, Sign, TaskAlarm
from tuyere_models.tasks.heat_level.advice import CHILLED
from tuyere_models.tasks.silicon.alarms import COLD_HEARTH

_HOURS = 4  # ahead: about as long as a change of coal takes to show
_RAISED_FROM, _CLEARED_UNDER = 0.5, 0.3  # chances

HOT_HEARTH = Rule(
    "hot_hearth",
    "low",
    Message("See what is already on its way, and consider less fuel."),
    20 * SECOND,
    yields_to=("off_blast", COLD_HEARTH.name),
)


def _leaving(side: str, result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    """`side` is the edge of the band: `low` or `high`."""
    if result["chill"] and side == "low":
        return Sign(True, CHILLED)
    stated = {n: c for n, c in result["signals"].items() if c["band"]["source"] == "plant"}
    if not stated:
        return NEITHER
    chances = {name: course[f"p_{side}"][_HOURS - 1] for name, course in stated.items()}
    name = max(chances, key=chances.__getitem__)
    if chances[name] < _RAISED_FROM:
        return NORMAL if chances[name] < _CLEARED_UNDER else NEITHER
    course, measure = stated[name], unit.signal(name).unit
    expected = Message(
        "{} is expected at {} in {}, and its target is {} to {}.",
        Name(name),
        f"{four_digits(course['value'][_HOURS - 1])} {measure}",
        duration(_HOURS * HOUR),
        *(f"{course['band'][edge]:g}" for edge in ("low", "high")),
    )
    going = (
        Message("The hearth is going cold.")
        if side == "low"
        else Message("The hearth is going hot.")
    )
    return Sign(True, sentences(going, expected))


def _has_targets(unit: Unit) -> bool:
    return any(band for _, band in BlastFurnace.of(unit).targets)


ALARMS = (
    TaskAlarm(COLD_HEARTH, partial(_leaving, "low"), _has_targets, takes_over=True),
    TaskAlarm(HOT_HEARTH, partial(_leaving, "high"), _has_targets),
)
