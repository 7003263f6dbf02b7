"""The tables. A change here needs a revision in tuyere_migrations.

Times are milliseconds since 1970, UTC.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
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


def _counter(name: str) -> Column[Any]:
    return Column(name, BigInteger, nullable=False, server_default="0")


# Every write locks its unit's row first, which orders the unit's writers.
units = Table(
    "unit_heads",
    metadata,
    _key("name", Text),
    _required("revision", BigInteger),  # rises with every write
    _counter("layout"),  # random; changes with the unit's blocks, tags and authors
    Column("newest", BigInteger),  # the time of the newest value
    _counter("backlog"),  # the size of its log
    _counter("logged"),  # when its log was last added to
    _counter("watched"),  # until when its posts are checked against its row of `clocks`
)

# For a unit that has had a sender with a wrong clock.
clocks = Table("clocks", metadata, _key("unit", Text), _required("senders", Text))

tags = Table(
    "tags",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("name", Text),
    Index("tags_by_name", "unit", "name", unique=True),
)

# Those who have written samples.
authors = Table(
    "authors",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("name", Text),
    Index("authors_by_name", "unit", "name", unique=True),
)

sample_log = Table(
    "sample_log",
    metadata,
    _key("unit", Text),
    _key("revision", BigInteger),
    _required("first", BigInteger),
    _required("last", BigInteger),
    _required("content", LargeBinary),
)

blocks = Table(
    "blocks",
    metadata,
    _serial(),
    _required("tag", BigInteger),
    _required("first", BigInteger),
    _required("last", BigInteger),
    _required("standing", BigInteger),  # how many of its times have a value
    Column("newest", BigInteger),  # the last of those
    _required("versions", BigInteger),  # its entries, not counting repeats
    _required("thinned_to", BigInteger),  # the step, if it was thinned and not written to since
    _required("digest", BigInteger),  # of `readings`
    _required("readings", LargeBinary),
    _required("origins", LargeBinary),
    Index("blocks_by_time", "tag", "last", unique=True),
    Index("blocks_to_thin", "tag", "thinned_to", "first"),
)

# Imports, their undoing, and withdrawals of values.
data_changes = Table(
    "data_changes",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("action", Text),
    _required("subject", Text),  # the file, the import's number, or the tags
    _required("who", Text),
    _required("time", BigInteger),
    Column("first", BigInteger),  # the span of data that it touched
    Column("last", BigInteger),
    _required("count", BigInteger),  # of values and events
    _required("finished", Boolean),
    Index("data_changes_by_unit", "unit"),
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
    Column("import_id", BigInteger),  # the row of `data_changes`, if it was imported
    Column("inherited", Text),  # a JSON list of the fields that it has only from earlier imports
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
    Column("import_id", BigInteger),
    Column("inherited", Text),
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
    Column("comparison", Text),  # of a promoted version with the one that was live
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
    Column("refusals", Text),  # a JSON list of the wanted versions that it could not load
)

# Which worker does a job for a unit.
leases = Table("leases", metadata, _key("job", Text), _key("unit", Text), _required("worker", Text))

sources = Table(
    "sources",
    metadata,
    _key("name", Text),
    _required("state", Text),  # JSON
    _required("origin", Text),  # a digest of what it read to reach its position
    _required("position", Text),  # JSON, of its kind's own form
)

# Keys with which sources prove themselves to their servers, shared by all replicas.
identities = Table("identities", metadata, _key("name", Text), _required("pem", Text))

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

# Each time that an alarm was raised. The columns after `body` sum up its `alarm_changes`.
alarms = Table(
    "alarms",
    metadata,
    _serial(),
    _required("unit", Text),
    _required("name", Text),
    _required("priority", Text),
    _required("raised", BigInteger),
    _required("body", Text),  # its message, instruction and channels
    Column("cleared", BigInteger),
    Column("acknowledged", BigInteger),
    Column("acknowledged_by", Text),
    Column("shelved_until", BigInteger),
    Index("alarms_by_name", "unit", "name", "raised", unique=True),
    Index("alarms_by_clearing", "cleared"),
    Index("alarms_by_shelving", "shelved_until"),
)

# Rows are only ever added.
alarm_changes = Table(
    "alarm_changes",
    metadata,
    _serial(),
    _required("alarm", BigInteger),
    _required("state", Text),
    _required("at", BigInteger),
    Column("who", Text),  # the key's name; null for what Tuyere did itself
    Column("until", BigInteger),  # of a shelving
    Column("note", Text),
    Index("alarm_changes_by_alarm", "alarm"),
)

# A row is deleted once its channel has taken it.
outbox = Table(
    "outbox",
    metadata,
    _serial(),
    _required("channel", Text),
    _required("alarm", BigInteger),
    _required("state", Text),
    _required("body", Text),
    Index("outbox_by_channel", "channel", "id"),
    sqlite_autoincrement=True,  # or a deleted row's id would be given again
)

channels = Table(
    "channels",
    metadata,
    Column("name", Text, primary_key=True),
    _required("record", Text),
    _required("dropped", BigInteger),
)

# When each unit's alarms were last evaluated. It is kept only while a channel has a heartbeat.
alarm_checks = Table(
    "alarm_checks",
    metadata,
    Column("unit", Text, primary_key=True),
    _required("at", BigInteger),
)
