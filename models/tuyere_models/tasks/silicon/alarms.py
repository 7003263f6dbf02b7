"""The alarm of a cold hearth: silicon is more likely than not to fall under the plant's band."""

from collections.abc import Mapping
from typing import Any

from tuyere_models.core.messages import Message
from tuyere_models.core.times import SECOND
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.alarm_rules import NEITHER, NORMAL, Rule, Sign, TaskAlarm
from tuyere_models.tasks.silicon.chances import chance_below

_RAISED_FROM, _CLEARED_UNDER = 0.5, 0.25  # chances

COLD_HEARTH = Rule(
    "cold_hearth",
    "medium",
    Message("Check the iron's temperature, the tuyeres and the descent, and consider more fuel."),
    20 * SECOND,
    yields_to=("upset", "off_blast"),
)


def _cold_hearth(result: Mapping[str, Any], at: int, unit: Unit) -> Sign:
    band, step = BlastFurnace.of(unit).targets.si, result["steps"][0]
    assert band
    if (chance := chance_below(band[0], step)) < _RAISED_FROM:
        return NORMAL if chance < _CLEARED_UNDER else NEITHER
    said = Message(
        "The hearth may be cooling: Si is expected at {} % in the next period, and the target "
        "begins at {} %.",
        f"{step['value']:.3f}",
        f"{band[0]:g}",
    )
    return Sign(True, said)


ALARMS = (TaskAlarm(COLD_HEARTH, _cold_hearth, lambda u: bool(BlastFurnace.of(u).targets.si)),)
