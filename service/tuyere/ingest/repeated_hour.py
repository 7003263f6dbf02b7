"""Which of the two passes a post belongs to, on the night when the clocks go back."""

import numpy as np

from tuyere.ingest.posts import Post, ReadRecord, is_stored, moved, names_of, times_of
from tuyere_models.core.times import CLOCK_TOLERANCE
from tuyere_models.files.batches import Batch
from tuyere_models.files.timing.local_times import ClockChange


def placed(post: Post, hour: ClockChange, error: int, read: ReadRecord) -> Batch:
    """The post's rows of that hour are in the first pass. Moves them if they are of the second.

    The sender's clock is `error` ahead.
    """
    batch, times = post.batch, times_of(post.batch)
    is_open = (times >= hour.start) & (times < hour.end)
    if not is_open.any():
        return batch
    own = moved(batch, times, np.full(len(times), -error), is_open)
    dated = hour._replace(start=hour.start - error)
    if not _is_second_pass(Post(own, post.arrival), dated, read):
        return batch
    return moved(batch, times, is_open * hour.length, np.ones(len(times), bool), hour.start)


def _is_second_pass(post: Post, hour: ClockChange, read: ReadRecord) -> bool:
    """Arrival alone would misplace a backlog, so what the same tags have stored counts too."""
    times, length = times_of(post.batch), hour.length
    first, last = times.item(0), times.item(-1)
    age = post.arrival - (last + length)  # if it is of the second pass
    if age < -CLOCK_TOLERANCE:
        return False
    stored = times_of(read(names_of(post.batch), hour.start - length, hour.end + length - 1))
    first_end, second_end = (
        int(own.max(initial=0)) for own in (stored[stored < hour.end], stored[stored >= hour.end])
    )
    repeats_first, repeats_second = (
        bool(is_stored(post.batch, times, np.full(len(times), by), read).all())
        for by in (0, length)
    )
    is_live = age <= CLOCK_TOLERANCE
    continues_first = first - CLOCK_TOLERANCE <= first_end < last
    continues_second = first - CLOCK_TOLERANCE <= second_end - length < last
    if repeats_second or (continues_second and (is_live or not continues_first)):
        return True
    if continues_first:
        return False
    if is_live or repeats_first:
        return is_live
    return first_end >= last if first_end else age < length // 2
