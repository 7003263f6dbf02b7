"""What is stored of a converter's camera: its blows, whether one's frames stopped, its clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Times
from tuyere_models.core.times import LATEST, SECOND
from tuyere_models.data.events import BLOW, Event, Recent
from tuyere_models.data.pace import LOOKED_AT, longest_silence
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks.slag_endpoint.blows import PICTURE
from tuyere_models.tasks.slag_endpoint.camera_clock import MAX_LAG, CameraClock
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint
from tuyere_models.tasks.slag_endpoint.track import Track

MAX_BLOWS = 200
MIN_FRAME_SILENCE = 45 * SECOND  # longer than a source's takeover, and the wait for its next frame
# In a blow's stored body: when its camera source first saw, after the last frame, that none is on.
IDLE = "idle"


@dataclass(frozen=True)
class Blow:
    name: str
    track: Track
    followed: int | None = None  # the time of the camera's first frame that is not this blow's

    @classmethod
    def of(cls, event: Event, next_began: int | None = None) -> Self:
        later = filter(None, (event.body.get(IDLE), next_began))
        return cls(event.key, Track.of_body(event.body), min(later, default=None))

    @property
    def times(self) -> Times:
        return self.track.readings[:, TIME].astype(np.int64)

    def as_of(self, at: int) -> Self:
        followed = self.followed if self.followed and self.followed <= at else None
        return type(self)(self.name, self.track.as_of(at), followed)


class Wait(NamedTuple):
    """The wait for the next frame of a blow that goes on."""

    since: int
    allowed: int
    entries: Sequence[Entry]  # of the last few frames
    ended: int | None  # when a frame came again

    def is_too_long(self, now: int) -> bool:
        return (self.ended or now) - self.since > self.allowed


class CameraState(NamedTuple):
    """What a camera's newest frames have shown of it."""

    sender: str
    ahead: int  # by how much its clock is; 0 if too little to matter
    seen: int  # when its newest frame arrived
    waits: Sequence[int]  # between its last few posts


def camera_state(stored: UnitHistory) -> CameraState | None:
    shown = stored.events.log(stored.name, PICTURE).newest() if stored.unit.has_frames else None
    if not shown or "sender" not in shown.body:
        return None
    clock = CameraClock.of_body(shown.body["clock"])
    ahead = -clock.offset if abs(clock.offset) > MAX_LAG else 0
    return CameraState(shown.body["sender"], ahead, clock.arrival, clock.waits)


def blows_between(stored: UnitHistory, start: int, end: int, earlier: int = 0) -> list[Blow]:
    """The first MAX_BLOWS that had a frame in that time, after up to `earlier` from before it."""
    events = stored.events_between(BLOW, start - 1, start - 1, earlier) if earlier else []
    events += stored.events.log(stored.name, BLOW).since(start, MAX_BLOWS)
    blows, following = [], None
    for event in reversed(events):
        blows.append(blow := Blow.of(event, following))
        following = blow.track.first
    return [blow for blow in reversed(blows) if blow.track.first <= end]


def newest_blow(stored: UnitHistory, at: int = LATEST) -> Blow | None:
    """As it stood at that time. A blow that went on is stored under a later one."""
    later = stored.events.log(stored.name, BLOW).since(at + 1, 1) if at < LATEST else []
    if later and (blow := Blow.of(later[0])).track.first <= at:
        return blow.as_of(at)
    ended = stored.events.recent(stored.name, Recent(BLOW, 0, 1), at)
    return Blow.of(ended[-1]).as_of(at) if ended else None


def wait_after(stored: UnitHistory, blow: Blow, least: int = MIN_FRAME_SILENCE) -> Wait | None:
    """None unless its last frame showed a flame whose end point the live model had yet to call."""
    if blow.track.called is not None:
        return None
    times, slot = blow.times[-LOOKED_AT:], Slot(stored.name, SlagEndpoint.name)
    answered = stored.ledger.outlines(slot, times.item(0), times.item(-1))
    entries = [entry for entry in answered if entry.subject == blow.name]
    if not entries or entries[-1].at != blow.track.last or not _awaits_call(entries):
        return None
    # A blow's first frame shows no interval, and frames may be posted less often than taken.
    posts = np.cumsum([0, *(camera.waits if (camera := camera_state(stored)) else ())])
    allowed = max(longest_silence(times, least), longest_silence(posts, least))
    return Wait(_heard(entries), allowed, entries, blow.followed)


def interruption(stored: UnitHistory, blow: Blow, now: int) -> Wait | None:
    """The wait after the blow's last frame, if it has been too long."""
    wait = wait_after(stored, blow)
    return wait if wait and wait.is_too_long(now) else None


def _awaits_call(entries: Sequence[Entry]) -> bool:
    if (reason := entries[-1].answer["reason"]) and reason["code"] == "dark":
        return False
    # A plain classifier has no such stage, and never calls.
    results = (entry.answer["result"] for entry in entries)
    return all("endpoint" in result["probabilities"] for result in results if result)


def _heard(entries: Sequence[Entry]) -> int:
    """The last frame's arrival if frames come at their pace, whatever their clock or link."""
    before, last = entries[max(len(entries) - 2, 0)], entries[-1]
    is_live = 2 * (last.recorded - before.recorded) > last.at - before.at
    return last.recorded if is_live else last.at
