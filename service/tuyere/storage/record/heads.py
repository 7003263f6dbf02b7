"""A unit's head: the row that says how far its record has come. And its tags' and authors' ids."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, Table, bindparam, select, update

from tuyere.storage.database import insert_new, lock_unit, new_layout
from tuyere.storage.schema import authors, tags, units
from tuyere_models.core.errors import TooLargeError

MAX_TAGS = 20_000  # of a unit


@dataclass(slots=True)
class Head:
    """A row of `unit_heads`."""

    name: str
    revision: int
    layout: int
    newest: int | None
    backlog: int
    logged: int
    watched: int


class Names(NamedTuple):
    """A unit's ids by name, while it has that layout."""

    layout: int
    tags: dict[str, int]
    authors: dict[str, int]


_HEAD = select(units).where(units.c.name == bindparam("unit"))
# In one order, so that two writers cannot wait for each other.
_LOCKED = (
    select(units)
    .where(units.c.name.in_(bindparam("units", expanding=True)))
    .order_by(units.c.name)
    .with_for_update()
)
_UPDATE = update(units).where(units.c.name == bindparam("unit"))
# A layout is random, so an entry cannot be mistaken for that of another database or an older state.
_known: dict[str, Names] = {}


def read_head(connection: Connection, unit: str) -> Head | None:
    row = connection.execute(_HEAD, {"unit": unit}).first()
    return Head(*row) if row else None


def lock_heads(connection: Connection, names: Collection[str]) -> dict[str, Head]:
    """Nobody else can write to these units until the transaction ends."""
    heads = {row.name: Head(*row) for row in connection.execute(_LOCKED, {"units": list(names)})}
    if len(heads) == len(names):
        return heads
    for name in sorted(set(names) - heads.keys()):
        lock_unit(connection, name)
    return lock_heads(connection, names)


def write_heads(connection: Connection, heads: Collection[Head]) -> None:
    parts = ("revision", "layout", "newest", "backlog", "logged")
    rows = [{"unit": h.name} | {part: getattr(h, part) for part in parts} for h in heads]
    if rows:
        connection.execute(_UPDATE, rows)


def names_of(connection: Connection, head: Head) -> Names:
    known = _known.get(head.name)
    if known is None or known.layout != head.layout:
        ids = (_ids(connection, table, head.name) for table in (tags, authors))
        known = _known[head.name] = Names(head.layout, *ids)
    return known


def register(
    connection: Connection, head: Head, tag_names: Collection[str], who: Collection[str]
) -> Names:
    """Gives ids to the names that have none. The caller holds the lock, and writes the head."""
    known = names_of(connection, head)
    new_tags = [name for name in tag_names if name not in known.tags]
    new_authors = [name for name in who if name not in known.authors]
    if not (new_tags or new_authors):
        return known
    if len(known.tags) + len(new_tags) > MAX_TAGS:
        raise TooLargeError(f"a unit may have {MAX_TAGS:,} tags")
    for table, new in ((tags, new_tags), (authors, new_authors)):
        insert_new(connection, table, [{"unit": head.name, "name": name} for name in new])
    head.layout = new_layout()
    return names_of(connection, head)


def _ids(connection: Connection, table: Table, unit: str) -> dict[str, int]:
    query = select(table.c.name, table.c.id).where(table.c.unit == unit).order_by(table.c.id)
    return dict(connection.execute(query).all())
