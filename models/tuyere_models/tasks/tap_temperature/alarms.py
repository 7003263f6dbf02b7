"""The alarm that a heat will be too hot, which no change of energy can put right."""

from collections.abc import Mapping
from typing import Any

from tuyere_models.core.messages import Message
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.alarm_rules import NORMAL, Rule, Sign, TaskAlarm

HOT_HEAT = Rule(
    "hot_heat",
    "low",
    Message("Keep the power off, and take another probe. Let the bath cool before tapping."),
    is_event=True,
)


def _hot_heat(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    said = [each["message"] for each in result["warnings"] if each["code"] == "too_hot"]
    return Sign(True, said[0]) if said else NORMAL


ALARMS = (TaskAlarm(HOT_HEAT, _hot_heat, lambda unit: bool(ArcFurnace.of(unit).energy)),)
