"""The tables. A change here needs a revision in tuyere_migrations.

Times are milliseconds since 1970, UTC.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.types import TypeEngine

metadata = MetaData()


def _key(name: str, kind: type[TypeEngine[Any]]) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: type[TypeEngine[Any]]) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _serial() -> Column[Any]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


# Every write first gives its unit a new revision. The row's lock orders the unit's writers.
units = Table("units", metadata, _key("name", Text), _required("revision", BigInteger))

tags = Table(
    "tags",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("name", Text),
    Index("tags_by_name", "unit", "name", unique=True),
)

samples = Table(
    "samples",
    metadata,
    _key("tag", BigInteger),
    _key("time", BigInteger),
    Column("value", Double),
    _required("quality", BigInteger),
    _required("arrival", BigInteger),
    sqlite_with_rowid=False,
)

# The revision that last changed each hour's samples.
hours = Table(
    "hours",
    metadata,
    _key("unit", Text),
    _key("hour", BigInteger),
    _required("revision", BigInteger),
    Column("thinned_to", BigInteger),  # the step, if it was thinned and not written to since
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    metadata,
    _key("unit", Text),
    _key("kind", Text),
    _key("key", Text),
    _key("time", BigInteger),
    _required("arrival", BigInteger),
    _required("body", Text),
    Column("who", Text),  # who posted or imported it, where that is known
    Index("events_by_time", "unit", "kind", "time"),
)

# Rows of `events` as they were before a correction, in the order of their replacement.
replaced_events = Table(
    "replaced_events",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("kind", Text),
    _required("key", Text),
    _required("time", BigInteger),
    _required("arrival", BigInteger),
    _required("body", Text),
    Column("who", Text),
    _required("present_time", BigInteger),  # of the row of `events` that now stands in its place
    Index("replaced_events_by_time", "unit", "kind", "time"),
    Index("replaced_events_by_event", "unit", "kind", "key", "present_time"),
)

api_keys = Table(
    "api_keys",
    metadata,
    _key("name", Text),
    _required("digest", Text),
    _required("role", Text),
    _required("created", BigInteger),
    Column("revoked", BigInteger),
    Index("api_keys_by_digest", "digest", unique=True),
)

bundles = Table(
    "bundles",
    metadata,
    _key("version", Text),
    _required("manifest", Text),
    _required("content", LargeBinary),
)

wanted_models = Table(
    "wanted_models",
    metadata,
    _key("unit", Text),
    _key("task", Text),
    _key("role", Text),
    _required("version", Text),
)

model_changes = Table(
    "model_changes",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("task", Text),
    _required("action", Text),
    _required("version", Text),
    _required("who", Text),
    _required("time", BigInteger),
    Column("note", Text),
    Column("overrode", Text),  # the objection that the note sets aside
    Index("model_changes_by_task", "unit", "task"),
)

# The workers that offer to do leased jobs. A row that is not renewed soon counts as dead.
workers = Table(
    "workers",
    metadata,
    _key("name", Text),
    _required("renewed", BigInteger),  # by the database's clock
    _required("offers", Text),  # a JSON list of [job, unit]
    Column("assigned", BigInteger),  # when it last changed its offers or any lease
)

# Which worker does a job for a unit.
leases = Table("leases", metadata, _key("job", Text), _key("unit", Text), _required("worker", Text))

# The newest entries of the ledger. The others are in `ledger_blocks`.
ledger = Table(
    "ledger",
    metadata,
    _key("unit", Text),
    _key("task", Text),
    _key("at", BigInteger),
    _key("role", Text),
    # Empty for the timer's one entry a step. For an answer that was asked for, its digest.
    _key("digest", Text),
    Column("subject", Text),  # the heat or blow
    _required("version", Text),
    _required("recorded", BigInteger),
    _required("backfill", Boolean),
    _required("answer", Text),
    Column("basis", Text),
    # Counts a subject's answers, so that one may come again, and those of one instant keep order.
    Column("number", BigInteger, nullable=False, server_default="0"),
)

# Entries of one slot, as `storage/ledger_blocks.py` packs them. A block is never changed.
ledger_blocks = Table(
    "ledger_blocks",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("task", Text),
    _required("role", Text),
    _required("first", BigInteger),  # the `at` of its first entry
    _required("last", BigInteger),
    _required("records", LargeBinary),
    Column("curves", LargeBinary),
    Index("ledger_blocks_by_time", "unit", "task", "role", "last", "first"),
)
