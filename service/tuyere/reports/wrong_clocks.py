"""Which of a unit's senders have a wrong clock, or seem to have a slow one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tuyere.inference.blow_watch import camera_state, newest_blow, wait_after
from tuyere.ingest.clocks import STEADY_POSTS
from tuyere.reports.freshness import RETIRED, latest_times
from tuyere.reports.neighbours import asked_between
from tuyere.storage.record.entries import ARRIVAL, AUTHOR, UNKNOWN_AUTHOR
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, LATEST, MINUTE, SECOND
from tuyere_models.core.times import now as wall_clock
from tuyere_models.data.events import Recent
from tuyere_models.data.heats import HEAT
from tuyere_models.data.pace import LOOKED_AT, MISSED, longest_silence

_POST_INTERVAL = 15 * MINUTE  # a sender may gather its samples for so long


class _Arrival(NamedTuple):
    sender: str
    arrival: int
    time: int  # as the sender gave it


def clock_errors(stored: UnitHistory, now: int) -> dict[str, float]:
    """By key, the seconds that a clock is ahead. Of several clocks with one key, the worst."""
    known = [(each.who, each.error, each.seen) for each in stored.samples.clocks(stored.name)]
    if camera := camera_state(stored):
        known.append((camera.sender, camera.ahead, camera.seen))
    wrong = [(who, error) for who, error, seen in known if error and now - seen < RETIRED]
    return {who: error / SECOND for who, error in sorted(wrong, key=lambda each: abs(each[1]))}


def senders_behind(stored: UnitHistory, now: int) -> dict[str, float]:
    """By key, the seconds by which data that still arrives is steadily dated back.

    A slow clock cannot be told from a slow link, so no time is moved by this.
    """
    posts: dict[str, dict[int, int]] = defaultdict(dict)  # the newest time, by sender and arrival
    for find in (_of_samples, _of_heats, _of_frames):
        for sender, arrival, time in find(stored, now):
            posts[sender][arrival] = max(time, posts[sender].get(arrival, time))
    lags = {sender: _steady_lag(own, now) for sender, own in posts.items()}
    return {sender: round(lag / SECOND) for sender, lag in lags.items() if lag}


def _steady_lag(posts: Mapping[int, int], now: int) -> int:
    """0 unless the last posts came at the pace of their times, and too late to stay fresh.

    A backlog comes much faster. A heat is always posted a while after its tap.
    """
    arrivals = sorted(posts)[-LOOKED_AT:]
    allowed, usual = longest_silence(arrivals), longest_silence(arrivals, 0) // MISSED
    if now - arrivals[-1] > allowed:
        return 0
    for run in (arrivals[n:] for n in range(len(arrivals) - STEADY_POSTS + 1)):
        lags = [arrival - posts[arrival] for arrival in run]
        if max(lags) - min(lags) <= (posts[run[-1]] - posts[run[0]]) / 4:
            return min(lags) if min(lags) + usual > allowed else 0
    return 0


def _of_samples(stored: UnitHistory, now: int) -> Iterator[_Arrival]:
    """Of the tag with the newest sample. A day of it, since a clock may have been put back."""
    head, latest = stored.samples.head(stored.name), latest_times(stored)
    if not head or not latest:
        return
    tag, times = max(latest.items(), key=lambda each: (each[1][-1], each[1][0]))
    interval = longest_silence(times, _POST_INTERVAL)
    if wall_clock() - head.logged > interval:  # which spares a silent unit the reading
        return
    with stored.samples.snapshot(stored.name, times[-1] - DAY, LATEST) as snapshot:
        for entries in snapshot.entries([tag]):
            is_recent = entries.column(ARRIVAL) > now - STEADY_POSTS * interval
            posted = entries[is_recent & (entries.column(AUTHOR) > UNKNOWN_AUTHOR)]
            senders = map(snapshot.author_names.__getitem__, posted.column(AUTHOR).tolist())
            yield from map(_Arrival, senders, posted.column(ARRIVAL).tolist(), posted.time.tolist())


def _of_heats(stored: UnitHistory, now: int) -> Iterator[_Arrival]:
    """The ledger does not say who asked, so questions alone stand under the unit's name."""
    if not stored.unit.has_heats:
        return
    heats = stored.events.recent(stored.name, Recent(HEAT, 0, LOOKED_AT), LATEST)
    versions = stored.event_versions(HEAT, heats[0].time, LATEST) if heats else []
    firsts = [own[0] for own in versions if own[0].is_posted and now - own[0].arrival < DAY]
    yield from (_Arrival(str(each.who), each.arrival, each.event.time) for each in firsts)
    if not firsts:
        asked = {entry.subject: entry for entry in asked_between(stored, now - RETIRED, LATEST)}
        yield from (_Arrival(stored.name, each.recorded, each.at) for each in asked.values())


def _of_frames(stored: UnitHistory, now: int) -> Iterator[_Arrival]:
    if (camera := camera_state(stored)) and (blow := newest_blow(stored)):
        wait = wait_after(stored, blow)
        for entry in wait.entries if wait and now - camera.seen <= wait.allowed else ():
            yield _Arrival(camera.sender, entry.recorded, entry.at)
