"""Samples, events, keys, bundles and the ledger."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

SERIAL = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "units",
        Column("name", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False),
    )
    op.create_table(
        "tags",
        Column("id", SERIAL, primary_key=True),
        Column("unit", Text, nullable=False),
        Column("name", Text, nullable=False),
    )
    op.create_index("tags_by_name", "tags", ["unit", "name"], unique=True)
    op.create_table(
        "samples",
        Column("tag", BigInteger, primary_key=True),
        Column("time", BigInteger, primary_key=True),
        Column("value", Double),
        Column("quality", BigInteger, nullable=False),
        Column("arrival", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "hours",
        Column("unit", Text, primary_key=True),
        Column("hour", BigInteger, primary_key=True),
        Column("revision", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        Column("unit", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("time", BigInteger, primary_key=True),
        Column("arrival", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_index("events_by_time", "events", ["unit", "kind", "time"])
    op.create_table(
        "api_keys",
        Column("name", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("revoked", BigInteger),
    )
    op.create_index("api_keys_by_digest", "api_keys", ["digest"], unique=True)
    op.create_table(
        "bundles",
        Column("version", Text, primary_key=True),
        Column("manifest", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "wanted_models",
        Column("unit", Text, primary_key=True),
        Column("task", Text, primary_key=True),
        Column("role", Text, primary_key=True),
        Column("version", Text, nullable=False),
    )
    op.create_table(
        "model_changes",
        Column("id", SERIAL, primary_key=True),
        Column("unit", Text, nullable=False),
        Column("task", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("version", Text, nullable=False),
        Column("who", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("note", Text),
    )
    op.create_index("model_changes_by_task", "model_changes", ["unit", "task"])
    op.create_table(
        "ledger",
        Column("unit", Text, primary_key=True),
        Column("task", Text, primary_key=True),
        Column("at", BigInteger, primary_key=True),
        Column("role", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("subject", Text),
        Column("version", Text, nullable=False),
        Column("recorded", BigInteger, nullable=False),
        Column("backfill", Boolean, nullable=False),
        Column("answer", Text, nullable=False),
    )
