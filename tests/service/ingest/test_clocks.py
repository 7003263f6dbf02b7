"""Senders with wrong clocks and local times, against a record that is held in memory."""

import random
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0
from tuyere.ingest.clocks import date_post, sender_of
from tuyere.ingest.posts import Post
from tuyere.storage.clocks import SenderClock, given_time
from tuyere.storage.record.entries import standing
from tuyere_models.core.times import DAY, HOUR, LATEST, MINUTE, SECOND, iso, time_of
from tuyere_models.data.samples import Readings, between, settle
from tuyere_models.files.batches import Batch
from tuyere_models.files.timing.local_times import LiveTimes
from tuyere_models.files.timing.time_columns import place_times

ERRORS = st.sampled_from([6 * MINUTE, 7 * MINUTE + 13 * SECOND, HOUR, 8 * HOUR, 400 * DAY])
WINDOWS = st.sampled_from([1, 2, 10, 30])
BERLIN = ZoneInfo("Europe/Berlin")
AUTUMN, SPRING = time_of("2024-10-27T01:00:00Z"), time_of("2024-03-31T01:00:00Z")


class Record:
    """One tag of one sender."""

    def __init__(self):
        self.clock, self.samples = SenderClock("dcs"), {}

    def post(self, rows, arrival, change=None):
        time, value = np.array(rows).T
        readings = settle(Readings(time, value.astype(float), np.full(len(time), -1)))
        post = Post(Batch({"a": readings}, clock_change=change), arrival)
        dated = date_post(self.clock, post, lambda _, *span: Batch(between(self.samples, *span)))
        self.clock = dated.clock
        for batch in filter(None, (dated.mended, dated.batch)):
            for own in batch.samples.values():
                self.samples["a"] = standing(*self.samples.values(), own)
        return dated

    def post_local(self, walls, values, arrival):
        live, is_local = LiveTimes(arrival), np.ones(len(walls), bool)
        times, causes = place_times(np.array(walls), is_local, BERLIN, LATEST, None, live.to_utc)
        assert not causes
        self.post(list(zip(times.tolist(), values, strict=True)), arrival, live.change)

    def rows(self):
        own = self.samples["a"]
        return list(zip(own.time.tolist(), own.value.tolist(), strict=True))


def minutes(count, start=T0):
    return [(start + n * MINUTE, n) for n in range(count)]


def run(errors, window, delays=lambda: 0, resends=1):
    """A post a minute. Each row is stamped once, by a clock with that minute's error."""
    record = Record()
    stamped = [(T0 + n * MINUTE + error, n) for n, error in enumerate(errors)]
    for n in range(len(errors)):
        for again in range(resends):
            arrival = T0 + n * MINUTE + delays() + again * 15 * SECOND
            record.post(stamped[max(n + 1 - window, 0) : n + 1], arrival)
    return record


@given(ERRORS, WINDOWS, st.integers(1, 3), st.integers(0, 99))
def test_a_fast_clock_loses_doubles_and_jitters_nothing(error, window, resends, seed):
    delays = random.Random(seed)
    record = run([error] * 25, window, lambda: delays.randrange(10 * SECOND), resends)
    late = record.rows()[0][0] - T0
    assert 0 <= late < 10 * SECOND and record.rows() == minutes(25, T0 + late)
    assert given_time([record.clock], "dcs", "a", T0 + late, LATEST) == {
        "given_time": iso(T0 + error)
    }


@given(ERRORS, st.sampled_from([3, 20, 90]))
def test_a_first_window_that_reaches_far_back_is_dated_again(error, window):
    record, stamped = Record(), minutes(window + 5, T0 + error)
    for n in range(window, window + 6):
        record.post(stamped[n - window : n], T0 + (n - 1) * MINUTE)
    assert record.rows() == minutes(window + 5)


@given(st.lists(st.just(0) | ERRORS, min_size=2, max_size=3), WINDOWS)
def test_a_clock_that_jumps_or_is_put_right_leaves_a_true_history(errors, window):
    record = run([error for error in errors for _ in range(40)], window)
    # An error that changes by less than two minutes is not followed.
    assert sorted(value for _, value in record.rows()) == list(range(40 * len(errors)))
    assert all(abs(time - T0 - n * MINUTE) < 2 * MINUTE for time, n in record.rows())
    assert errors[-1] or record.clock.error == 0


@pytest.mark.parametrize("value", [lambda n: n, lambda n: 5])
def test_a_clock_that_is_put_right_is_believed_at_once(value):
    record = Record()
    for n in range(15):
        record.post([(T0 + (n + 6 * (n < 10)) * MINUTE, value(n))], T0 + n * MINUTE)
        assert n < 2 or record.rows() == [(T0 + m * MINUTE, value(m)) for m in range(n + 1)]


DELAYS = [40, 65, 30, 90, 45, 50, 35, 80, 55, 42, 70, 38, 60, 47, 85, 33, 52, 66]


def assay(record, n, error, value=None, at=None):
    arrival = T0 + 2 * n * HOUR + DELAYS[n] * MINUTE
    record.post([(T0 + 2 * n * HOUR + error, n if value is None else value)], at or arrival)


@pytest.mark.parametrize("error", [2 * HOUR, 3 * HOUR, 8 * HOUR])
def test_a_late_sender_that_is_put_right_is_believed_at_once(error):
    record = Record()
    for n in range(8):
        assay(record, n, error)
    before = record.rows()
    for n in range(8, 18):
        assay(record, n, 0)
        assert record.rows() == before + [(T0 + 2 * m * HOUR, m) for m in range(8, n + 1)]
    assert len(before) == 8 and record.clock.error == 0


def test_a_late_correction_that_looked_like_a_clock_put_right_reaches_its_row():
    record = Record()
    for n in range(8):
        assay(record, n, 2 * HOUR)
    assay(record, 7, 2 * HOUR, 99, at=T0 + 16 * HOUR + 10 * MINUTE)
    assay(record, 8, 2 * HOUR)
    values = [*range(7), 99, 8]
    assert record.rows() == [(T0 + (120 * n + 30) * MINUTE, v) for n, v in enumerate(values)]


@pytest.mark.parametrize("shared", [["a"], ["a", "b"], ["a", "b", "c"]])
def test_shared_tags_make_one_sender_only_if_the_lead_fits(shared):
    fast = replace(run([6 * MINUTE] * 4, 1).clock, names=frozenset([*shared, "own"]))
    for lead in (0, 6 * MINUTE, HOUR):
        row = Readings(np.array([T0 + lead]), np.ones(1), np.full(1, -1))
        post = Post(Batch(dict.fromkeys([*shared, "other"], row)), T0)
        assert (sender_of([fast], "dcs", post) is fast) == (lead == 6 * MINUTE)


@given(ERRORS, st.integers(1, 70), st.sampled_from([1, 4]))
def test_the_backlog_of_a_fast_clock_is_dated_by_its_error(error, outage, rows):
    record, stamped = run([error] * 5, 1), minutes(5 + outage + 3, T0 + error)
    for first in range(5, 5 + outage, rows):
        last = min(first + rows, 5 + outage)
        record.post(stamped[first:last], T0 + (4 + outage) * MINUTE + first * 50)
    for n in range(5 + outage, len(stamped)):
        record.post([stamped[n]], T0 + n * MINUTE)
    assert record.rows() == minutes(len(stamped))


@given(ERRORS, st.integers(0, 9))
def test_a_correction_from_a_fast_clock_reaches_its_row(error, row):
    record = run([error] * 10, 1)
    record.post([(T0 + row * MINUTE + error, 99)], T0 + 9 * MINUTE + SECOND)
    record.post([(T0 + 10 * MINUTE + error, 10)], T0 + 10 * MINUTE)
    assert record.rows() == [(time, 99 if n == row else n) for time, n in minutes(11)]


@given(ERRORS, st.sampled_from(["alone", "beside a good row", "in every post"]))
def test_a_lone_row_from_the_future_is_left_out(ahead, how):
    record, stray = Record(), (T0 + 10 * MINUTE + ahead, -1)
    for time, n in minutes(10):
        is_due = n % 3 == 0 or how == "in every post"
        if is_due and how == "alone":
            assert record.post([stray], time).future == [stray[0]]
        record.post([(time, n), *[stray] * (is_due and how != "alone")], time)
    assert record.rows() == minutes(10) and not record.clock.periods


def wall(time):
    local = datetime.fromtimestamp(time / SECOND, BERLIN).replace(tzinfo=UTC)
    return round(local.timestamp()) * SECOND


@given(
    st.sampled_from([AUTUMN, SPRING]),
    st.sampled_from([3, 10, 60]),
    st.sampled_from([1, 2, 7, 50]),
    st.sampled_from([list, reversed]),
)
def test_live_local_times_cross_a_change_of_the_clocks(change, step, window, order):
    rows = [
        (t, n) for n, t in enumerate(range(change - 3 * HOUR, change + 2 * HOUR, step * MINUTE))
    ]
    record = Record()
    for n, (now, _) in enumerate(rows):
        own = rows[max(n + 1 - window, 0) : n + 1]
        times, values = zip(*(order(own) if len(own) > 3 else own), strict=True)
        record.post_local([*map(wall, times)], values, now + 2 * SECOND)
    assert record.rows() == rows


@given(st.integers(0, 60), st.integers(1, 70), st.sampled_from([1, 5, 100]), st.booleans())
def test_a_backlog_of_local_times_is_placed_or_a_gap_is_left(start, length, size, is_sent):
    rows = [(AUTUMN - 90 * MINUTE + n * 3 * MINUTE, n) for n in range(70)]
    missed, record = rows[start + 1 : start + 1 + length], Record()
    posts = [([row], row[0]) for row in rows if row not in missed]
    if is_sent:
        posts += [(missed[n : n + size], missed[-1][0] + n) for n in range(0, len(missed), size)]
    for own, arrival in sorted(posts, key=lambda post: post[1]):
        record.post_local([wall(time) for time, _ in own], [n for _, n in own], arrival)
    # After a gap of just one hour, nothing tells a live row from the first of a backlog.
    if is_sent or len(missed) != 20:
        assert record.rows() == [row for row in rows if is_sent or row not in missed]


@pytest.mark.parametrize("window", [1, 12])
def test_a_clock_that_ignores_summer_time_is_followed(window):
    rows = [(SPRING - HOUR + n * 5 * MINUTE, n) for n in range(60)]
    record = Record()
    for n, (now, _) in enumerate(rows):
        times, values = zip(*rows[max(n + 1 - window, 0) : n + 1], strict=True)
        record.post_local([time + HOUR for time in times], values, now)
    assert record.rows() == rows and record.clock.error == -HOUR


def test_a_fast_clock_crosses_the_repeated_hour():
    rows, record = minutes(200, AUTUMN - 100 * MINUTE), Record()
    for time, n in rows:
        record.post_local([wall(time + 7 * MINUTE)], [n], time)
    assert record.rows() == rows
