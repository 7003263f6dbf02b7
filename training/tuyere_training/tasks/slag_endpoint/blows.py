"""The training blows, as the service would have tracked them."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import MINUTE
from tuyere_models.data.events import Event
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.evidence import MAX_STEP, STAGES
from tuyere_models.tasks.slag_endpoint.track import MAX_KEPT, SLOT, Track, one_per_slot
from tuyere_training.tasks.slag_endpoint.flame_folders import natural_key

MIN_BLOWS = 3  # one to learn from, one to choose the spread on, and one to test
MAX_CLASSES = 20
# Timing is learned from a blow that is at least this long, if frames cover this share of it.
_MIN_DURATION, _MIN_SEEN = 10 * MINUTE, 0.6


@dataclass(frozen=True)
class Blow:
    name: str
    readings: Floats  # (frames, COLUMNS), in time order, with frozen frames marked
    labels: Ints  # each frame's place in the classes


@dataclass(frozen=True)
class Blows:
    each: list[Blow]  # in time order
    classes: list[str]
    staged: bool  # the classes are stages, of which the last is the end point
    timed: bool  # and the blows are whole, with their frames' times
    notes: list[str]


def collect_blows(events: list[Event]) -> Blows:
    frames = {key: list(each) for key, each in groupby(events, lambda event: event.key)}
    if len(frames) < MIN_BLOWS:
        raise InputError(
            f"training holds out whole blows, so it needs {MIN_BLOWS} or more as "
            f"BLOW/STAGE/FRAME.jpg; the folders hold {len(frames)}"
        )
    names = {event.body["stage"] for event in events}
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"training needs 2 to {MAX_CLASSES} stages or classes as BLOW/STAGE/FRAME.jpg; the "
            f"folders have {len(names)}, such as {quoted(min(names))}"
        )
    staged = names <= set(STAGES) and STAGES[-1] in names
    whole = {key: each for key, each in frames.items() if _is_whole(each)}
    timed = staged and len(whole) >= max(MIN_BLOWS, len(frames) / 2)
    classes = sorted(names, key=natural_key)
    notes = []
    if not staged:
        notes.append(
            f"The classes are {', '.join(classes)}, and not the stages {', '.join(STAGES)}. So "
            "this is a plain classifier: it calls no end point."
        )
    elif not timed:
        notes.append(
            "Most blows are not recorded from early to endpoint, with their frames' times in the "
            "names. So each frame is judged alone, minutes_left is null, and the call's timing is "
            "not measured."
        )
    elif partial := [key for key in frames if key not in whole]:
        notes.append(
            f"{len(partial)} blows are left out, as they lack times, their start, their end or "
            f"much between: {', '.join(partial[:10])}."
        )
    if staged:
        classes = [stage for stage in STAGES if stage in names]
    used = whole if timed else frames
    each = [_tracked(key, own, classes, timed) for key, own in used.items()]
    return Blows(each, classes, staged, timed, notes)


def _is_whole(frames: list[Event]) -> bool:
    """If a blow lacks its start, its length is only that of the recording."""
    steps = np.diff([frame.time for frame in frames])
    return bool(
        frames[0].body["dated"]
        and (frames[0].body["stage"], frames[-1].body["stage"]) == (STAGES[0], STAGES[-1])
        and _MIN_DURATION <= steps.sum() < MAX_KEPT * SLOT
        and steps[steps <= MAX_STEP].sum() >= _MIN_SEEN * steps.sum()
    )


def _tracked(name: str, frames: list[Event], classes: list[str], timed: bool) -> Blow:
    readings = np.array([frame.body["reading"] for frame in frames])
    labels = np.array([classes.index(frame.body["stage"]) for frame in frames])
    readings[:, TIME] = [frame.time for frame in frames]
    if not timed:  # every frame counts, however close or far apart they were taken
        readings[:, TIME] = frames[0].time + SLOT * np.arange(len(frames))
    kept = one_per_slot(readings)
    track, marked = Track(), []
    for reading in readings[kept]:
        track, reading = track.add(reading)
        marked.append(reading)
    return Blow(name, np.array(marked), labels[kept])
