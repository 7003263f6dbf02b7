"""Whether a unit's data is still arriving, judged by the pace at which it has been."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tuyere.storage.ledger import Ledger
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Times
from tuyere_models.core.times import DAY, HOUR, LATEST, MINUTE
from tuyere_models.data.events import BLOW, Recent
from tuyere_models.data.heats import HEAT
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import TASKS, tasks_of

_MIN_SILENCE = 5 * MINUTE
_MISSED = 3  # usual intervals that make a silence
_LOOKED_AT = 12  # the newest times, which show the pace
_RETIRED = 2 * DAY  # a tag this far behind the others no longer sets the unit's pace


def longest_silence(times: Times | Sequence[int]) -> int:
    """The wait for the next of these ascending times that is not yet a gap."""
    usual = np.median(np.diff(times)) if len(times) > 1 else 0
    return max(_MIN_SILENCE, int(_MISSED * usual))


def is_regular(unit: Unit, signal: str) -> bool:
    """Whether its silence is news. An assay, a set point and a batch come when they come."""
    own, entry = unit.signal(signal), unit.signals.get(signal)
    return not (own.sampled or own.on_change or (entry and entry.stages == "batches"))


def latest_times(past: UnitHistory) -> dict[str, Sequence[int]]:
    """Of each tag that has been heard from, enough to show its pace."""
    return dict(past.samples.last_times(past.name, past.unit.tags, _LOOKED_AT))


class _Pulse(NamedTuple):
    newest: int
    allowed: int

    @classmethod
    def of(cls, times: Sequence[int]) -> "_Pulse":
        return cls(times[-1], longest_silence(times))

    def is_overdue(self, now: int) -> bool:
        return now - self.newest > self.allowed


@dataclass(frozen=True)
class Freshness:
    newest: int | None
    stale: bool
    silent: list[str]  # the signals that have stopped while the others go on


def freshness(past: UnitHistory, ledger: Ledger, now: int) -> Freshness:
    """The quickest source speaks for the unit, so that a new assay cannot hide a lost link."""
    unit = past.unit
    tags = {tag: _Pulse.of(times) for tag, times in latest_times(past).items()}
    regular = {
        name: own
        for name, signal in unit.named_signals.items()
        if is_regular(unit, name) and (own := [tags[tag] for tag in signal.tags if tag in tags])
    }
    pulses = [pulse for own in regular.values() for pulse in own]
    for kind in (HEAT, BLOW):
        if events := past.events.recent(past.name, Recent(kind, 0, _LOOKED_AT), LATEST):
            pulses.append(_Pulse.of([event.time for event in events]))
    if not pulses:  # a control system may ask about its heats, and post none
        tasks = (task for task in tasks_of(unit.kind) if TASKS[task].supersedes_within)
        asked = filter(None, (ledger.newest(Slot(past.name, task)) for task in tasks))
        pulses = [_Pulse(min(at, now), _MISSED * HOUR) for at in asked]
    if not (pulses := pulses or list(tags.values())):
        return Freshness(None, True, [])
    newest = max(pulse.newest for pulse in pulses)
    leading = min(
        (pulse for pulse in pulses if newest - pulse.newest < _RETIRED),
        key=lambda pulse: (pulse.allowed, -pulse.newest),
    )
    stale = leading.is_overdue(now)
    silent = [name for name, own in regular.items() if all(p.is_overdue(now) for p in own)]
    return Freshness(leading.newest, stale, [] if stale else silent)
