"""Dates the posts of a sender whose clock is wrong. These rules do no I/O.

A post's *lead* is how far its newest new row is ahead of its arrival. A post whose lead does not
fit the clock's known error is *held*: what can be stored of it is stored, and the post is kept
with a way to take that back. If the lead proves steady, it becomes the error, and the held posts
are dated again by it. The error then stays as it is, so a row that is sent twice gets one time.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tuyere.ingest.posts import (
    Post,
    ReadRecord,
    is_stored,
    moved,
    names_of,
    readings_at,
    times_of,
)
from tuyere.ingest.repeated_hour import placed
from tuyere.storage.clocks import Held, Period, SenderClock
from tuyere.storage.record.entries import standing
from tuyere_models.core.arrays import Ints, Mask, Times
from tuyere_models.core.times import CLOCK_TOLERANCE, DAY, MINUTE, SECOND
from tuyere_models.data.samples import Samples, count
from tuyere_models.files.batches import Batch

STEADY_POSTS = 3
_SLACK = 2 * MINUTE  # by which the delay of a live post may vary
_MAX_HELD_POSTS, _MAX_HELD_VALUES = 50, 300_000
_REMEMBERED = 2 * DAY  # a held post, and an error that is over
_ERROR_REMEMBERED = 30 * DAY  # of a sender that has fallen silent
_LONE_STEPS = 3  # a row this many usual steps after the others does not continue them


@dataclass(frozen=True)
class Dated:
    clock: SenderClock  # after the post
    batch: Batch  # to store
    error: int = 0  # by which its newest row was moved back
    future: Sequence[int] = ()  # the given times of the rows that are not in `batch`
    is_held: bool = False
    mended: Batch | None = None  # to store first: the held posts, as they are now dated


def sender_of(clocks: Sequence[SenderClock], who: str, post: Post) -> SenderClock:
    """One key may carry several controllers' posts, so a sender is known by its tags as well."""
    names = names_of(post.batch)
    own = [each for each in clocks if each.who == who and _is_sender(each, names, post)]
    return max(own, key=lambda each: len(each.names & names), default=SenderClock(who))


def _is_sender(clock: SenderClock, names: frozenset[str], post: Post) -> bool:
    """Controllers may share tags, such as a watchdog. With many others, the lead must fit too."""
    shared = len(clock.names & names) / max(len(names), 1)
    if not 1 / 2 <= shared <= 3 / 4:
        return shared > 3 / 4
    known = clock.error or (clock.held[-1].lead if clock.held else 0)
    return abs(_newest(post) - post.arrival - known) <= max(_SLACK, abs(known) / 4)


def watched_until(clocks: Sequence[SenderClock]) -> int:
    """Until then, even a post that is not ahead may need these clocks."""
    ends = [each.seen + _ERROR_REMEMBERED for each in clocks if each.error]
    ends += [each.held[-1].arrival + _REMEMBERED for each in clocks if each.held]
    ends += [each.periods[-1].recorded + _REMEMBERED for each in clocks if each.periods]
    return max(ends, default=0)


def date_post(clock: SenderClock, post: Post, read: ReadRecord) -> Dated:
    held = tuple(each for each in clock.held if post.arrival - each.arrival < _REMEMBERED)
    names = clock.names | names_of(post.batch)
    clock = replace(clock, names=names, seen=post.arrival, held=held)
    if (change := post.batch.clock_change) and not change.is_skipped:
        post = post._replace(batch=placed(post, change, clock.error, read))
    elif change and clock.error < 0:
        return Dated(clock, post.batch)
    elif change and not clock.error and abs(_newest(post) - post.arrival) <= CLOCK_TOLERANCE:
        # The sender shows an hour that does not exist, so all its later times will be behind.
        behind = Period(change.start, -change.length, 0, post.arrival + 1)
        return Dated(replace(clock, periods=(*clock.periods, behind)), post.batch)
    rows = _Rows.of(post, _guessed(clock), read)
    if (newest := _reading(clock, rows)) is None:
        return rows.dated(clock)
    if not _is_doubtful(clock, newest - post.arrival):
        return _settled(replace(clock, last=newest), post, read)
    return _held(clock, rows, newest, read)


class _Rows(NamedTuple):
    """A post's rows under some periods. The arrays have shape (rows,)."""

    post: Post
    times: Times  # as given
    errors: Ints
    is_new: Mask

    @classmethod
    def of(cls, post: Post, periods: Sequence[Period], read: ReadRecord) -> "_Rows":
        times = times_of(post.batch)
        errors = np.zeros(len(times), np.int64)
        for period in periods:
            is_own = times >= period.since
            # A clock that was put back shows some times twice, and a window may hold both kinds.
            if (is_twice := is_own & (times <= period.previous_last)).any():
                lead = times - period.error - post.arrival
                is_now = (times == times[-1]) & (times != period.previous_last) & (lead >= -_SLACK)
                is_old = (is_stored(post.batch, times, -errors, read) & ~is_now) | (lead > _SLACK)
                is_own &= ~(is_twice & is_old)
            errors[is_own] = period.error
        return cls(post, times, errors, ~is_stored(post.batch, times, -errors, read))

    @property
    def leads(self) -> Ints:
        """What is left of each row's lead once it is dated."""
        return self.times - self.errors - self.post.arrival

    def dated(self, clock: SenderClock) -> Dated:
        keep = self.leads <= CLOCK_TOLERANCE
        batch = moved(self.post.batch, self.times, -self.errors, keep)
        error = self.errors[keep].item(-1) if keep.any() else 0
        return Dated(clock, batch, error, self.times[~keep].tolist())


def _newest(post: Post) -> int:
    return int(times_of(post.batch)[-1])


def _reading(clock: SenderClock, rows: _Rows) -> int | None:
    """The time that the sender's clock shows, as far as the post tells. None if it is a repeat."""
    times, leads, newest = rows.times, rows.leads, rows.times.item(-1)
    if not rows.is_new.any():
        # With steady values, the rows of a clock that was put right look like repeats.
        went_back = newest < clock.last and abs(newest - rows.post.arrival) <= _SLACK
        return newest if went_back and clock.error else None
    present = times[leads <= CLOCK_TOLERANCE]
    if len(present) < len(times) and (rows.is_new & (abs(leads) <= _SLACK)).any():
        step = np.median(np.diff(present)) if len(present) > 1 else 0
        if times[leads > CLOCK_TOLERANCE][0] - present[-1] > _LONE_STEPS * step:
            return int(present[-1])
    return int(times[rows.is_new][-1])


def _is_doubtful(clock: SenderClock, lead: int) -> bool:
    if clock.error:
        return abs(lead - clock.error) > _SLACK
    # A clock that is just at the tolerance is past it only in some of its posts.
    agrees = any(abs(lead - each.lead) <= _SLACK for each in clock.held[-1:])
    return lead > CLOCK_TOLERANCE or agrees


def _guessed(clock: SenderClock) -> tuple[Period, ...]:
    """A clock that seems put right is believed at once, until a post contradicts it."""
    period = _put_right(clock, clock.held)
    return (*clock.periods, period) if period else clock.periods


def _put_right(clock: SenderClock, held: Sequence[Held]) -> Period | None:
    """The period without an error, if the last held posts seem to have begun one.

    Its first post agrees with our clock. Or it is late, as assays and heats are: then its time has
    gone back, and yet follows all that is stored.
    """
    period, last = None, clock.last
    for n, each in enumerate(held if clock.error else ()):
        is_on_time = abs(each.lead) <= _SLACK / 2
        if not is_on_time and (each.lead > 0 or clock.error < 0):
            period = None
        elif (is_on_time and not n) or last - clock.error - _SLACK < each.newest <= last:
            period = period or Period(each.since, 0, last, each.arrival)
        if not period and each.lead <= clock.error + _SLACK:
            last = max(last, each.newest)
    return period


def _confirms(period: Period, held: Sequence[Held]) -> bool:
    """Whether enough posts have followed, at the pace of their arrivals."""
    leads = {each.newest: each.lead for each in held if each.arrival >= period.recorded}
    spread = max(leads.values()) - min(leads.values())
    return len(leads) >= STEADY_POSTS and spread <= (max(leads) - min(leads)) / 2


def _held(clock: SenderClock, rows: _Rows, newest: int, read: ReadRecord) -> Dated:
    post = rows.post
    # Rows that were stored before the clock changed keep their times.
    stepped_back = max(clock.error - (newest - post.arrival), 0)
    old = rows.times[~rows.is_new & (rows.times < newest - stepped_back + _SLACK)].max(initial=0)
    since = rows.times[rows.is_new & (rows.times > old)].min(initial=newest)
    own = Held(post.batch, post.arrival, newest, int(since), {})
    if clock.held and _repeats(own, clock.held[-1]):
        return replace(rows.dated(clock), is_held=True)
    held = (*clock.held, own)
    guess = _put_right(clock, held)
    if period := guess if guess and _confirms(guess, held) else _steady(clock, held):
        changed = replace(clock, periods=(*clock.periods, period), last=newest)
        return _settled(changed, post, read)
    if not guess and own.lead <= clock.error + _SLACK and _put_right(clock, clock.held):
        # The clock is still wrong, so what was believed was a correction or a backlog.
        return _settled(replace(clock, last=max(clock.last, newest)), post, read)
    values = sum(count(each.batch.samples) + len(each.batch.events) for each in held)
    if len(held) > _MAX_HELD_POSTS or values > _MAX_HELD_VALUES:
        return _settled(clock, post, read)
    dated = _Rows.of(post, _guessed(replace(clock, held=held)), read).dated(clock)
    own = own._replace(undo=_undo(dated.batch, read))
    return replace(dated, clock=replace(clock, held=(*clock.held, own)), is_held=True)


def _repeats(post: Held, earlier: Held) -> bool:
    times = times_of(post.batch)
    return bool(is_stored(post.batch, times, 0 * times, lambda *_: earlier.batch).all())


def _steady(clock: SenderClock, held: Sequence[Held]) -> Period | None:
    """The period that begins, if the last posts agree on a new error.

    A backlog does not: its times go on much faster than its arrivals.
    """
    ahead = [each for n, each in enumerate(held) if not n or each.newest != held[n - 1].newest]
    for first in range(len(ahead) - STEADY_POSTS, -1, -1):
        leads = [each.lead for each in ahead[first:]]
        spread, passed = max(leads) - min(leads), ahead[-1].newest - ahead[first].newest
        if spread <= min(passed / 2, max(_SLACK, passed / 10)):
            break
    else:
        return None
    error = -(-max(leads) // SECOND) * SECOND if max(leads) > _SLACK else 0
    if abs(error - clock.error) <= _SLACK or (clock.error < 0 and max(leads) < -_SLACK):
        return None
    # A clock that has jumped ahead may have begun with a backlog, whose leads were shorter.
    low = clock.error + _SLACK if error > clock.error else min(leads) - _SLACK
    while first and low <= ahead[first - 1].lead <= error + _SLACK:
        first -= 1
    last = max([clock.last, *(each.newest for each in ahead[:first])])
    previous_last = last if error < clock.error else 0
    # The posts of a clock that was put right have been stored under it since the first.
    recorded = held[-1].arrival if error else ahead[first].arrival
    return Period(ahead[first].since, error, previous_last, recorded)


def _undo(batch: Batch, read: ReadRecord) -> Samples:
    """What puts the record back as it is now, after the batch's samples have been stored."""
    if not batch.samples:
        return {}
    times = times_of(batch)
    stored = read(batch.samples.keys(), times.item(0), times.item(-1))
    return {tag: readings_at(stored, tag, each.time) for tag, each in batch.samples.items()}


def _settled(clock: SenderClock, post: Post, read: ReadRecord) -> Dated:
    """Dates the held posts for good, and then this one."""
    held, clock = clock.held, replace(clock, held=())
    if not held:
        return _Rows.of(post, clock.periods, read).dated(clock)
    # The first post to write at a time saw what stood there before any of them.
    undo = Batch.of_all(Batch(each.undo) for each in reversed(held)).samples
    undone = partial(_read_undone, read, undo)
    again = (_Rows.of(Post(each.batch, each.arrival), clock.periods, undone) for each in held)
    mended = Batch.of_all(rows.dated(clock).batch for rows in again)
    left = {
        tag: own[~np.isin(own.time, mended.samples[tag].time)] if tag in mended.samples else own
        for tag, own in undo.items()
    }
    mended = Batch.of_all([Batch({tag: own for tag, own in left.items() if len(own)}), mended])
    return replace(_Rows.of(post, clock.periods, undone).dated(clock), mended=mended)


def _read_undone(
    read: ReadRecord, undo: Samples, names: Collection[str], start: int, end: int
) -> Batch:
    stored = read(names, start, end)
    undone = {tag: standing(own, undo[tag]) for tag, own in stored.samples.items() if tag in undo}
    return Batch(stored.samples | undone, stored.events)
