"""Scores Si and iron temperature, four and eight hours ahead, against their readings' mean."""

from collections.abc import Iterator
from functools import cache

from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import HOUR, MINUTE, duration
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.scoring.claims import Claim, Target
from tuyere_models.scoring.entry import Entry
from tuyere_models.scoring.scorer import Scorer
from tuyere_models.tasks.heat_level.balance import IRON, SI
from tuyere_models.tasks.silicon.task import HIT

SCORED_HOURS = (4, 8)
HITS = {SI: HIT, IRON: 10.0}


@cache
def _target(signal: str, hours: int) -> Target:
    name = Message("{} at {}", Name(signal), duration(hours * HOUR))
    return Target(name, signal, HITS[signal])


class HeatLevelScorer(Scorer):
    naive = Message("the mean of the newest period that had a reading")

    def claims(self, entry: Entry, naive: None) -> Iterator[Claim]:
        """The naive answer is in the result, as each signal's `last`."""
        result = entry.answer["result"]
        span = result["span_minutes"] * MINUTE
        for signal, course in result["signals"].items():
            for hours in SCORED_HOURS:
                value, low, high = (float(course[part][hours - 1]) for part in PARTS)
                due, last = entry.at + hours * HOUR, course["last"]
                claim = Claim(_target(signal, hours), entry.at, due, value, low, high, last)
                claim.span, claim.level = span, course["band"]["low"]
                claim.chance_below = float(course["p_low"][hours - 1])
                yield claim
