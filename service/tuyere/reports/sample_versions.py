"""Samples as they were sent: every version of a tag's value, with its arrival and author."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tuyere.storage.clocks import given_time
from tuyere.storage.record.entries import ARRIVAL, WITHDRAWN
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.times import iso_each
from tuyere_models.plant.quality import SAID_BAD, SAID_GOOD, UNSTATED

QUALITY_WORDS = {UNSTATED: None, SAID_GOOD: "good", SAID_BAD: "bad", WITHDRAWN: "withdrawn"}


def sample_versions(
    stored: UnitSnapshot, tags: Collection[str] = (), only_corrected: bool = False
) -> Iterator[dict[str, Any]]:
    """Each tag and time with its versions, the first one first. In time order."""
    for entries in stored.entries(tags, only_corrected):
        entries = entries[~entries.is_repeat()]
        if only_corrected:
            is_first = entries.is_first()
            entries = entries[~(is_first & np.append(is_first[1:], True))]
        entries = entries[entries.time.argsort(stable=True)]
        tag, time, _, qualities, arrivals, authors = entries.table.tolist()
        values, times = entries.readings().value.tolist(), iso_each(entries.time)
        versions = [
            {
                "value": value,
                "quality": QUALITY_WORDS.get(quality, quality),
                "who": stored.author_names.get(author),
                "recorded": arrival,
            }
            for value, quality, author, arrival in zip(
                values, qualities, authors, iso_each(entries.column(ARRIVAL)), strict=True
            )
        ]
        for n, version in enumerate(versions if stored.clocks else ()):
            who, name = stored.author_names.get(authors[n]), stored.tag_names[tag[n]]
            version |= given_time(stored.clocks, who, name, time[n], arrivals[n])
        for first, end in pairwise([*np.flatnonzero(entries.is_first()).tolist(), len(entries)]):
            name = stored.tag_names[tag[first]]
            yield {"tag": name, "time": times[first], "versions": versions[first:end]}
