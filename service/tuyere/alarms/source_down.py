"""The alarm that a source is down, where `data_lost` does not tell of it."""

from typing import NamedTuple

from tuyere.alarms.camera_lost import CAMERA_LOST
from tuyere.alarms.data_lost import DATA_LOST
from tuyere.alarms.states import Finding
from tuyere_models.core.messages import Message
from tuyere_models.core.times import LATEST, MINUTE
from tuyere_models.runtime.alarm_rules import NEITHER, NORMAL, Rule, Sign

SOURCE_DOWN = Rule(
    "source_down",
    "medium",
    Message("Check the source and its link. Until it is back, what it brings is not watched."),
    5 * MINUTE,
    yields_to=(DATA_LOST.name, CAMERA_LOST.name),
)
_LAST_DATA = MINUTE  # what comes later than this after a source's failure is another sender's


class Outage(NamedTuple):
    source: str
    since: int


def of_outage(outage: Outage | None, heard: int | None, overdue: int, now: int) -> Finding:
    """It waits for `data_lost`, which comes at `overdue`, unless other data goes on coming."""
    sign = NEITHER if outage else NORMAL
    if outage and (heard is None or now >= overdue or heard > outage.since + _LAST_DATA):
        sign = Sign(True, Message("The source {} is not working.", outage.source))
    return Finding(SOURCE_DOWN.name, sign, now, now, LATEST)
