"""Deleting some of an hour's samples, in one transaction that the cache notices."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import ColumnElement, bindparam, delete, func, select, update

from tuyere.storage.database import Database, lock_unit
from tuyere.storage.schema import hours, samples, tags
from tuyere_models.core.arrays import Mask
from tuyere_models.core.times import HOUR
from tuyere_models.data.samples import Readings

_DELETE = delete(samples).where(
    samples.c.tag == bindparam("own"), samples.c.time.in_(bindparam("times", expanding=True))
)
_TIMES_A_QUERY = 5000


def _unthinned(unit: str, step: int) -> ColumnElement[bool]:
    return (hours.c.unit == unit) & (func.coalesce(hours.c.thinned_to, 0) < step)


def unthinned_hours(database: Database, unit: str, before: int, step: int, limit: int) -> list[int]:
    """The oldest first."""
    query = select(hours.c.hour).where(_unthinned(unit, step), hours.c.hour < before)
    return [row.hour for row in database.rows(query.order_by(hours.c.hour).limit(limit))]


def thin_hour(
    database: Database, unit: str, hour: int, step: int, kept: Callable[[str, Readings], Mask]
) -> None:
    within = select(samples.c.time, samples.c.value, samples.c.quality).where(
        samples.c.tag == bindparam("own"),
        samples.c.time.between(hour * HOUR, (hour + 1) * HOUR - 1),
    )
    with database.writing() as connection:
        mark = update(hours).values(revision=lock_unit(connection, unit), thinned_to=step)
        if not connection.execute(
            mark.where(_unthinned(unit, step), hours.c.hour == hour)
        ).rowcount:
            return  # another worker was first
        for tag in connection.execute(select(tags).filter_by(unit=unit)).all():
            if rows := connection.execute(within, {"own": tag.id}).all():
                time, value, quality = zip(*rows, strict=True)
                readings = Readings(np.array(time), np.array(value, float), np.array(quality))
                gone = readings.time[~kept(tag.name, readings)].tolist()
                for first in range(0, len(gone), _TIMES_A_QUERY):
                    times = gone[first : first + _TIMES_A_QUERY]
                    connection.execute(_DELETE, {"own": tag.id, "times": times})
