"""Corrects the times of frames when the camera's clock jumps (*steps*).

A frame's stamp is used whenever it is plausible. No frame comes from the future, so a step forwards
shows at once. An old frame may just be late, so a step back shows only after several of them. So
does a clock that is slow from the start of a blow: its frames are all equally late.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import CLOCK_TOLERANCE, MINUTE, SECOND, iso
from tuyere_models.data.pace import LOOKED_AT, MIN_SILENCE
from tuyere_models.tasks.slag_endpoint.colour import FROZEN, TIME
from tuyere_models.tasks.slag_endpoint.evidence import MAX_STEP
from tuyere_models.tasks.slag_endpoint.track import MAX_PAUSE, SLOT, Track

_MAX_JITTER = 20 * SECOND  # in the time that a live frame takes to arrive
MAX_LAG = 30 * SECOND  # frames that are steadily later than this have a slow clock
# Old frames, each in its own slot, that prove a step back. It takes more if they fill a gap.
_MIN_LATE, _MIN_FITTING_LATE = 3, 6


class Frame(NamedTuple):
    blow: str
    stamp: int  # by the camera's clock
    arrival: int  # by the service's
    checksum: int
    sender: str


@dataclass(frozen=True)
class LateFrames:
    """Frames in a row that are older than they should be: late ones, or those after a step back."""

    blow: str
    track: Track
    arrival: int  # of the first
    shift: int  # what to add to their times if it was a step
    is_own: bool  # whether they have the number of the blow that was being followed
    crowded: bool  # whether no blow of that number had room for any

    @property
    def lag(self) -> int:
        """How late the first was."""
        return self.arrival - self.track.first

    def show_clock_step(self, now: int, after_live_frames: bool) -> bool:
        """Late frames come in a burst. After a step, frames come at the pace of their stamps.

        A recording may be posted faster than it was taken. Then it is a step if the blow already
        has other frames for those times, so that these cannot be late ones.
        """
        span, count = self.track.last - self.track.first, len(self.track.readings)
        fitting = self.is_own and not self.crowded
        if count < (_MIN_FITTING_LATE if fitting else _MIN_LATE) or span < 1.5 * SLOT:
            return False
        if self.track.last + self.shift > now + CLOCK_TOLERANCE:
            return False
        keep_time = abs(now - self.arrival - span) <= span / 4
        return keep_time or (self.is_own and self.crowded and not after_live_frames)


@dataclass(frozen=True)
class CameraClock:
    # Of the newest frame:
    blow: str
    last: int  # its true time
    arrival: int
    checksum: int = 0
    offset: int = 0  # what was added to its stamp
    is_live: bool = False  # whether it came as long after the one before as it was taken

    former_offset: int = 0  # before this blow's last step: for late frames, and a step back again
    strays: LateFrames | None = None

    # A sender may gather its frames. Those that arrive together count as one post.
    posted: int = 0  # when the newest post began
    waits: Sequence[int] = ()  # between the last few posts of unbroken frames, in any blow

    @classmethod
    def first(cls, frame: Frame) -> Self:
        """A clock that is ahead from the start is set up wrongly, as with a wrong time zone."""
        _refuse_if_ahead(frame.stamp, frame)
        return cls("", frame.stamp - 1, 0)

    @classmethod
    def of_body(cls, body: Mapping[str, Any]) -> Self:
        strays = body["strays"]
        strays = strays and LateFrames(**strays | {"track": Track.of_body(strays["track"])})
        return cls(**{**body, "strays": strays})

    def body(self) -> dict[str, Any]:
        strays = self.strays and vars(self.strays) | {"track": self.strays.track.body()}
        return vars(self) | {"strays": strays}

    def is_following(self, frame: Frame) -> bool:
        return frame.blow == self.blow and frame.arrival - self.arrival <= MAX_PAUSE

    def is_misplaced(self, time: int) -> bool:
        """Whether the frame just seen is old, yet no blow lacks it: the clock may have stepped."""
        return bool(self.strays and self.strays.is_own and self.strays.crowded and time < self.last)

    def time_of(self, frame: Frame) -> int:
        """When the frame was taken, as far as is known before the frames after it."""
        due, own = self._due(frame), frame.stamp + self.offset
        if own == self.last:
            stopped = frame.checksum != self.checksum and frame.arrival - self.arrival >= SLOT / 2
            return self._next(frame) if stopped and self.is_following(frame) else own
        if 0 < own - self.last <= MAX_STEP and not self._is_ahead(own, frame):
            return max(frame.arrival, self.last + 1) if self._is_catching_up(own, frame) else own
        offsets = (self.offset, self.former_offset) if self.is_following(frame) else (self.offset,)
        shifted = [t for each in offsets if abs((t := frame.stamp + each) - due) <= MAX_PAUSE]
        possible = [t for t in (*shifted, frame.stamp) if not self._is_ahead(t, frame)]
        time = min(possible, key=lambda t: abs(t - due), default=self._next(frame))
        _refuse_if_ahead(time, frame)
        return time

    def after(self, frame: Frame, reading: Floats, blow: Track) -> Self:
        """`reading` has the frame's `time_of`, and `blow` is the one that is stored for then."""
        time = int(reading[TIME])
        clock = self.at_newest(frame, time) if time > self.last else self
        return replace(clock, strays=self._late_frames_after(frame, reading, blow))

    def at_newest(self, frame: Frame, time: int) -> Self:
        offset, step = time - frame.stamp, time - self.last
        former = self.former_offset if offset == self.offset else self.offset
        wait = frame.arrival - self.posted
        is_new_post = wait >= SLOT / 2
        goes_on = frame.blow == self.blow and step <= MAX_STEP and wait <= MIN_SILENCE
        return type(self)(
            frame.blow,
            time,
            frame.arrival,
            frame.checksum,
            offset,
            is_live=abs(frame.arrival - self.arrival - step) <= step / 2,
            former_offset=former if frame.blow == self.blow else 0,
            posted=frame.arrival if is_new_post else self.posted,
            waits=[*self.waits, wait][-LOOKED_AT:] if is_new_post and goes_on else self.waits,
        )

    def _late_frames_after(self, frame: Frame, reading: Floats, blow: Track) -> LateFrames | None:
        time, run = int(reading[TIME]), self.strays
        if time == self.last or (run and run.track.holds(reading)):
            return run
        if blow.holds(reading) or blow.add(reading)[1][FROZEN]:
            return None
        crowded = not (blow.without(run.track) if run else blow).has_room(time)
        # Whether no frame of this blow has come on time. A queue drains in the rest between blows.
        is_rested = not self.is_following(frame) and frame.arrival - self.arrival > MINUTE
        began_late = bool(run and not run.is_own and run.track.last == self.last < time)
        if run and run.blow == frame.blow and 0 <= time - run.track.last <= CLOCK_TOLERANCE:
            is_behind = time < self.last or run.track.last == self.last
            is_steady = run.is_own or abs(frame.arrival - time - run.lag) <= SLOT / 2
            if is_behind and is_steady and len(run.track.readings) < _MIN_FITTING_LATE:
                longer, _ = run.track.add(reading)
                return replace(run, track=longer, crowded=run.crowded and crowded)
        # A link that has fallen behind goes on from the frame at which it was.
        fell_back = time - self.last > MAX_STEP and self._expected(frame) - time > MINUTE
        track, lag = Track().add(reading)[0], frame.arrival - time
        if time > self.last and (is_rested or began_late) and lag > MAX_LAG:
            return LateFrames(frame.blow, track, frame.arrival, lag, is_own=False, crowded=False)
        if time > self.last and not fell_back:
            return None
        shift = self._next(frame) - time
        is_own, crowded = self.is_following(frame), crowded and time < self.last
        return LateFrames(frame.blow, track, frame.arrival, shift, is_own, crowded)

    def _expected(self, frame: Frame) -> int:
        """The frame's time, if it took as long to arrive as the newest did."""
        return self.last + frame.arrival - self.arrival

    def _due(self, frame: Frame) -> int:
        return self._expected(frame) if self.is_following(frame) else frame.arrival

    def _next(self, frame: Frame) -> int:
        """The time to give a frame whose stamp cannot be used."""
        return max(self._due(frame), (self.last // SLOT + 1) * SLOT)

    def _is_catching_up(self, time: int, frame: Frame) -> bool:
        """Whether the offset would carry frames into the future: it was the link that lagged."""
        was_on_time = self.last <= self.arrival + _MAX_JITTER
        return self.offset > 0 and was_on_time and time > frame.arrival + SLOT

    def _is_ahead(self, time: int, frame: Frame) -> bool:
        jumped = time - self._expected(frame) > (_MAX_JITTER if self.is_live else MAX_STEP)
        return time - frame.arrival > (_MAX_JITTER if jumped else CLOCK_TOLERANCE)


def _refuse_if_ahead(time: int, frame: Frame) -> None:
    if time > frame.arrival + CLOCK_TOLERANCE:
        raise InputError(
            f"at: {iso(frame.stamp)} is more than five minutes ahead of the clock", "at"
        )
