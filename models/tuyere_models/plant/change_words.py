"""The difference between two matrices, as operators say it."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.messages import Joined, Message, Name
from tuyere_models.plant.chute import Chute


def in_words(before: Floats, after: Floats, chute: Chute) -> list[Message]:
    """A sentence for each dump's angles and for its rings, where they differ in the two tables.

    It suits a step that is advised as well as one that was made.
    """
    own_order = (table[..., chute.wall_first] for table in (before, after))
    dumps = zip(map(Name, chute.dumps), *own_order, strict=True)
    return [sentence for dump in dumps for sentence in _of_dump(*dump)]


def _of_dump(name: Name, before: Floats, after: Floats) -> Iterator[Message]:
    (old_angles, old_rings), (angles, rings) = before, after
    moves = np.where((old_rings > 0) & (rings > 0), angles - old_angles, 0).round(6)
    if tilts := [_tilt(move, moves == move) for move in dict.fromkeys(moves[moves != 0].tolist())]:
        yield Message("Angles of {}: {}.", name, Joined("{}; {}", *tilts))
    counts = []
    for n in np.flatnonzero(rings != old_rings).tolist():
        said = Message(
            "{} instead of {} at position {}", f"{rings[n]:g}", f"{old_rings[n]:g}", n + 1
        )
        counts.append(said if old_rings[n] else Message("{} ({}°)", said, f"{angles[n]:g}"))
    if counts:
        yield Message("Rings of {}: {}.", name, Joined("{}; {}", *counts))


def _tilt(move: float, moved: Mask) -> Message:
    way = Message("towards the wall") if move > 0 else Message("towards the centre")
    return Message(
        "{}° {} at {}", f"{abs(move):g}", way, positions((moved.nonzero()[0] + 1).tolist())
    )


def positions(numbers: list[int]) -> Message:
    """Ascending numbers, with each run as its first and last."""
    if len(numbers) == 1:
        return Message("position {}", numbers[0])
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda e: e[1] - e[0]))
    listed = (f"{run[0]}–{run[-1]}" if len(run) > 1 else run[0] for run in runs)
    return Message("positions {}", Joined("{}, {}", *listed))
