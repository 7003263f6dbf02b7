"""Sorts a camera source's frames into blows, and drops those between blows.

Which blow is under way follows from the newest stored one, so it survives a restart.
"""

from collections.abc import Mapping
from datetime import datetime

import numpy as np

from tuyere.core.clock import Clock
from tuyere.inference.frames import Frames
from tuyere.ingest.sources import Source
from tuyere.ingest.sources.camera import CameraSource, NextShot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, SECOND, duration
from tuyere_models.data.events import BLOW
from tuyere_models.data.history import Series
from tuyere_models.plant.quality import is_good
from tuyere_models.tasks.slag_endpoint.new_blow import MIN_PAUSE
from tuyere_models.tasks.slag_endpoint.shots import Shot, glow
from tuyere_models.tasks.slag_endpoint.track import MAX_PAUSE, SLOT, Track

_TAG_STANDS = 2 * HOUR  # it may report only on change, so this outlasts a blow
_SECOND_LOOK = 3 * SECOND  # at a first flame, so that a flash begins no blow
_INTO_SLOT = SECOND  # so that no slot is missed by a hair


class Cameras:
    """The collector's receiver of shots."""

    item_type = Shot

    def __init__(
        self,
        sources: Mapping[str, Source],
        stored: Mapping[str, UnitHistory],
        frames: Frames,
        clock: Clock,
    ) -> None:
        self._of_unit: dict[str, _Camera] = {}
        for name, source in sources.items():
            if isinstance(source, CameraSource):
                if source.unit in self._of_unit:
                    raise InputError(
                        f"the plant file's [sources.{name}]: {source.unit} has a camera already"
                    )
                self._of_unit[source.unit] = _Camera(source, stored[source.unit], frames, clock)

    def take(self, unit: str, who: str, shot: Shot) -> NextShot:
        return self._of_unit[unit].take(shot, who)


class _Camera:
    def __init__(
        self, source: CameraSource, stored: UnitHistory, frames: Frames, clock: Clock
    ) -> None:
        self._source, self._stored, self._frames, self._clock = source, stored, frames, clock
        # Those of a pause, which are stored only if the blow goes on after it.
        self._held: list[Shot] = []
        self._first_flame: Shot | None = None

    def take(self, shot: Shot, who: str) -> NextShot:
        wait = SLOT - self._clock(self._stored.name) % SLOT + _INTO_SLOT
        tag, warnings = self._tag(shot.time), []
        if self._source.blow_tag and not tag:
            warnings.append(
                f"the tag {self._source.blow_tag} is bad, or has had no value for "
                f"{duration(_TAG_STANDS)}, so blows begin and end by the flame"
            )
        is_blowing = bool(tag.value[-1]) if tag else self._is_flame(shot.reading)
        first, self._first_flame = self._first_flame, None
        name, kept = "", list[Shot]()
        if under_way := self._under_way(shot, tag):
            name, track = under_way
            self._held = [each for each in self._held if each.time > track.last]
            # The first dark frame is stored, so that the answer and the next worker know of it.
            if is_blowing or (not tag and self._is_flame(track.readings[-1])):
                kept = [*self._held, shot]
            else:
                self._held.append(shot)
        elif is_blowing and tag:
            name, kept = self._name(shot), [shot]
        elif is_blowing and first and 0 < shot.time - first.time <= 2 * SLOT:
            name, kept = self._name(first), [first, shot]
        elif is_blowing:
            self._first_flame, wait = shot, _SECOND_LOOK
        for each in kept:
            self._frames.add(self._stored.name, name, each, who)
        if not kept:
            self._frames.note_idle(self._stored.name, shot.time)
        return NextShot(wait / SECOND, warnings)

    def _name(self, first: Shot) -> str:
        began = datetime.fromtimestamp(first.time / SECOND, self._stored.unit.zone)
        return f"{began:%Y%m%d-%H%M%S}"

    def _under_way(self, shot: Shot, tag: Series | None) -> tuple[str, Track] | None:
        """The newest blow, unless it has ended by this frame."""
        newest = self._stored.events.log(self._stored.name, BLOW).newest()
        if not newest or not (track := Track.of_body(newest.body)).takes(shot.time):
            return None
        pause, since = self._source.ending_pause(by_tag=bool(tag)), shot.time - track.last
        if tag:
            has_ended = _longest_off(tag, track.last, shot.time) >= pause
        else:
            was_dark = not self._is_flame(track.readings[-1])
            has_ended = (was_dark and since >= pause) or self._is_new_flame(track, shot)
        return None if has_ended else (newest.key, track)

    def _is_flame(self, reading: Floats) -> bool:
        """The live model knows this camera's roll-outs, in which a ladle may glow."""
        task = self._frames.live_task(self._stored.name)
        return glow(reading) >= self._source.flame_level and not (task and task.is_dark(reading))

    def _is_new_flame(self, track: Track, shot: Shot) -> bool:
        """Whether the flame has come back at an earlier stage."""
        task = self._frames.live_task(self._stored.name)
        if not task or shot.time - track.last < MIN_PAUSE:
            return False
        readings = np.vstack([track.readings, shot.reading])
        return task.new_blow_start(readings, track.called) == shot.time

    def _tag(self, at: int) -> Series | None:
        """1 while it is on, and 0 while it is off. None unless it can be believed now."""
        if not (name := self._source.blow_tag):
            return None
        stored = self._stored
        found = stored.samples.read(stored.name, [name], at - MAX_PAUSE, at, [name]).get(name)
        if not found or at - found.time[-1] > _TAG_STANDS:
            return None
        if not (usable := is_good(found.quality, stored.unit.quality) & ~np.isnan(found.value))[-1]:
            return None
        is_on = found.value[usable] > self._source.blow_above
        return Series(found.time[usable], is_on.astype(np.float64))


def _longest_off(tag: Series, start: int, end: int) -> int:
    lengths = np.diff(tag.time.clip(min=start), append=end) * (1 - tag.value)
    return int(np.bincount(tag.value.cumsum().astype(int), lengths).max())
