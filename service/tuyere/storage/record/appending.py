"""Adds posts to their units' logs. Any number of posts and units take the same few statements."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from tuyere.storage.database import next_revision
from tuyere.storage.record import blocks, log
from tuyere.storage.record.entries import (
    ARRIVAL,
    AUTHOR,
    COLUMNS,
    QUALITY,
    TAG,
    TIME,
    UNKNOWN_AUTHOR,
    VALUE,
    Entries,
    effect,
)
from tuyere.storage.record.heads import Head, names_of, read_head, register
from tuyere_models.core.arrays import Ints
from tuyere_models.core.times import DAY, now
from tuyere_models.data.samples import Samples


class Post(NamedTuple):
    unit: str
    samples: Samples
    arrival: int
    who: str


def append(
    connection: Connection, heads: Mapping[str, Head], posts: Sequence[Post]
) -> tuple[Ints, Ints]:
    """How many values of each post changed the record, and how many of those replaced another.

    The caller holds the units' locks, and writes the heads afterwards.
    """
    if not any(post.samples for post in posts):
        return np.zeros(len(posts), np.int64), np.zeros(len(posts), np.int64)
    sent, of_post = _entries(connection, heads, posts)
    places = {unit: place for place, unit in enumerate(heads)}
    place = np.array([places[post.unit] for post in posts])[of_post]
    # What is newer than all that a unit has needs no look at what it has.
    is_late = sent.time <= np.array([heads[unit].newest or 0 for unit in places])[place]
    stored = [
        each
        for unit, own in (places.items() if np.count_nonzero(is_late) else ())
        for each in _stored_at(connection, unit, sent[is_late & (place == own)])
    ]
    is_kept, changes, replaces = effect(Entries.of_all(stored), sent)
    rows, time = [], now()
    for unit, own in places.items():
        if len(kept := sent[is_kept & (place == own)]):
            head = heads[unit]
            head.revision, head.logged = next_revision(head.revision), time
            rows.append(row := log.row(head, kept))
            head.newest = max(head.newest or 0, row["last"])
            head.backlog += log.ROW_BACKLOG + len(kept)
    if rows:
        log.add(connection, rows)
    changed, replaced = (np.bincount(of_post[m], minlength=len(posts)) for m in (changes, replaces))
    return changed, replaced


def unseen(connection: Connection, unit: str, samples: Samples) -> Samples:
    """Without the repeats that `append` would drop. It takes no lock."""
    head = read_head(connection, unit)
    ids = names_of(connection, head).tags if head else {}
    known = {name: own for name, own in samples.items() if name in ids}
    sent = Entries.of_all([Entries.of(ids[n], own, 0, UNKNOWN_AUTHOR) for n, own in known.items()])
    late = sent[sent.time <= ((head and head.newest) or 0)]
    if not len(late):
        return samples
    is_kept = effect(Entries.of_all(_stored_at(connection, unit, late)), sent).is_kept
    each = np.split(is_kept, np.cumsum([len(own) for own in known.values()])[:-1])
    left = samples | {name: known[name][own] for name, own in zip(known, each, strict=True)}
    return {name: own for name, own in left.items() if len(own)}


def _entries(
    connection: Connection, heads: Mapping[str, Head], posts: Sequence[Post]
) -> tuple[Entries, Ints]:
    """The posts' entries in their order, and the number of each entry's post."""
    ids, authors = [], []
    for post in posts:
        names = register(connection, heads[post.unit], post.samples, [post.who])
        ids += [names.tags[name] for name in post.samples]
        authors.append(names.authors[post.who])
    readings = [each for post in posts for each in post.samples.values()]
    times = [each.time for each in readings]
    lengths = np.fromiter(map(len, times), np.int64, len(times))
    of_post = np.arange(len(posts)).repeat([len(post.samples) for post in posts]).repeat(lengths)
    table = np.empty((COLUMNS, len(of_post)), np.int64)
    table[TAG] = np.array(ids).repeat(lengths)
    np.concatenate(times, out=table[TIME])
    np.concatenate([each.value for each in readings], out=table[VALUE].view(np.float64))
    np.concatenate([each.quality for each in readings], out=table[QUALITY])
    table[ARRIVAL] = np.array([post.arrival for post in posts])[of_post]
    table[AUTHOR] = np.array(authors)[of_post]
    return Entries(table), of_post


def _stored_at(connection: Connection, unit: str, sent: Entries) -> list[Entries]:
    """The unit's entries of those tags and times, and perhaps some more, in their order."""
    found, times, ids = [], np.unique(sent.time), np.unique(sent.column(TAG)).tolist()
    for day in np.unique(times // DAY):  # so that the years between two times are not read
        own = times[times // DAY == day]
        start, end = own.item(0), own.item(-1)
        wanted = [
            each for each in blocks.around(connection, ids, start, end) if each.holds_any(own)
        ]
        parts = blocks.read_entries(connection, wanted, start, end)
        logged = log.read_overlapping(connection, unit, start, end)
        found += [*parts, logged[(logged.time >= start) & (logged.time <= end)]]
    return found
