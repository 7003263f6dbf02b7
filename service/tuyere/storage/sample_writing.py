"""Writes raw samples to SQL. New ones are added, and known ones are corrected."""

from collections.abc import Collection, Iterable
from itertools import chain, repeat

import numpy as np
from sqlalchemy import Connection, select

from tuyere.storage.database import insert_new, upsert
from tuyere.storage.samples import tag_ids
from tuyere.storage.schema import hours, tags
from tuyere_models.core.errors import TooLargeError
from tuyere_models.core.times import HOUR
from tuyere_models.data.samples import Samples
from tuyere_models.plant.quality import UNSTATED

MAX_TAGS = 20_000  # of a unit

# The rule of tuyere_models.data.samples.settle. A row that says nothing new is not written.
_UPSERT = """
    INSERT INTO samples (tag, time, value, quality, arrival) {rows}
    ON CONFLICT (tag, time) DO UPDATE
    SET value = coalesce(excluded.value, samples.value),
        quality = excluded.quality,
        arrival = excluded.arrival
    WHERE excluded.value IS NOT NULL AND (samples.value IS NULL OR excluded.value <> samples.value)
       OR excluded.quality <> samples.quality
          AND (excluded.value IS NOT NULL OR excluded.quality <> {unstated})
"""
# By the number of rows. A hundred in one statement take half the time that they do one by one.
# SQLite stores NaN as NULL by itself.
_SQLITE_UPSERTS = {
    rows: _UPSERT.format(rows="VALUES " + ", ".join(["(?, ?, ?, ?, ?)"] * rows), unstated=UNSTATED)
    for rows in (100, 1)
}
_POSTGRESQL_UPSERT = _UPSERT.format(
    rows="""SELECT tag, time, nullif(value, 'NaN'), quality, %s
        FROM unnest(%s::int8[], %s::int8[], %s::float8[], %s::int8[])
        AS sent (tag, time, value, quality)""",
    unstated=UNSTATED,
)


def put_samples(
    connection: Connection, unit: str, sent: Samples, arrival: int, revision: int
) -> int:
    """Returns how many were new or corrected. The caller must hold the unit's lock."""
    sent = {tag: readings for tag, readings in sent.items() if len(readings)}
    if not sent:
        return 0
    ids = _register(connection, unit, sent.keys())
    tag = np.repeat([ids[name] for name in sent], [len(each) for each in sent.values()])
    time, value, quality = (
        np.concatenate([getattr(each, part) for each in sent.values()])
        for part in ("time", "value", "quality")
    )
    changed = 0
    for first in range(0, len(time), 50_000):
        columns = [each[first : first + 50_000].tolist() for each in (tag, time, value, quality)]
        if connection.dialect.name == "sqlite":
            changed += _put_in_sqlite(connection, [*columns, repeat(arrival)])
        else:
            changed += connection.exec_driver_sql(_POSTGRESQL_UPSERT, (arrival, *columns)).rowcount
    if changed:
        touched = np.unique(time // HOUR).tolist()
        stamp = {"unit": unit, "revision": revision, "thinned_to": None}
        upsert(connection, hours, [stamp | {"hour": hour} for hour in touched])
    return changed


def _put_in_sqlite(connection: Connection, columns: list[Iterable[float]]) -> int:
    cells, changed = tuple(chain.from_iterable(zip(*columns, strict=False))), 0
    for rows, statement in _SQLITE_UPSERTS.items():
        size = rows * len(columns)
        if groups := [cells[end - size : end] for end in range(size, len(cells) + 1, size)]:
            changed += connection.exec_driver_sql(statement, groups).rowcount
            cells = cells[len(groups) * size :]
    return changed


def _register(connection: Connection, unit: str, names: Collection[str]) -> dict[str, int]:
    refusal = TooLargeError(f"a unit may have {MAX_TAGS:,} tags")
    if len(names) > MAX_TAGS:
        raise refusal
    ids = tag_ids(connection, unit, names)
    if len(ids) == len(names):
        return ids
    insert_new(connection, tags, [{"unit": unit, "name": n} for n in names if n not in ids])
    if connection.scalar(select(tags.c.id).where(tags.c.unit == unit).offset(MAX_TAGS)):
        raise refusal
    return tag_ids(connection, unit, names)
