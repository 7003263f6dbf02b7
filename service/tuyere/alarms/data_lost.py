"""The alarm that a unit's data has stopped. It is one alarm, however many signals are lost."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tuyere.alarms.states import Finding
from tuyere_models.core.arrays import Times
from tuyere_models.core.messages import Message
from tuyere_models.core.times import LATEST, SECOND
from tuyere_models.data.history import History
from tuyere_models.data.pace import MIN_SILENCE, longest_silence
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime import requirements
from tuyere_models.runtime.alarm_rules import NORMAL, Rule, Sign

DATA_LOST = Rule(
    "data_lost",
    "medium",
    Message(
        "Check the data link and its source. Until it is back, Tuyere cannot warn of anything."
    ),
    MIN_SILENCE,
)


def regular_signals(unit: Unit) -> list[str]:
    return [name for name in unit.named_signals if unit.is_regular(name)]


def good_times(history: History, unit: Unit) -> list[Times]:
    """Of each regular signal. A link that sends only zeros or bad values is down too."""
    return [requirements.good_times(history, n) for n in regular_signals(unit) if n in history]


def allowed_silence(feeds: Iterable[Times | Sequence[int]], rule: Rule) -> int:
    """By the most frequent of the feeds, and no less than the rule's delay."""
    least = max(rule.delay, SECOND)
    return min((longest_silence(each, least) for each in feeds if len(each) > 1), default=least)


def of_silences(times: Times, allowed: int, now: int) -> Iterator[Finding]:
    """From the ascending times at which data came. Each longer silence raises the alarm."""
    yield is_back(times.item(0))
    for row in np.flatnonzero(np.diff(times, append=now) > allowed).tolist():
        yield lost_at(times.item(row), allowed)
        if row + 1 < len(times):
            yield is_back(times.item(row + 1))


def lost_at(heard: int, allowed: int) -> Finding:
    said = Message("Good data has stopped coming.")  # it is read for hours, so it states no age
    # Many plants record nothing during a stop.
    return Finding(DATA_LOST.name, Sign(True, said, in_stop=True), heard, heard + allowed, LATEST)


def is_back(at: int) -> Finding:
    return Finding(DATA_LOST.name, NORMAL, at, at, LATEST)
