"""Events' authors, replaced events, the order of a subject's answers, and leases for jobs."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("events", Column("who", Text))
    op.add_column("ledger", Column("number", BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "replaced_events",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("unit", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("arrival", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
        Column("who", Text),
        Column("present_time", BigInteger, nullable=False),
    )
    op.create_index("replaced_events_by_time", "replaced_events", ["unit", "kind", "time"])
    op.create_index(
        "replaced_events_by_event", "replaced_events", ["unit", "kind", "key", "present_time"]
    )
    op.create_table(
        "workers",
        Column("name", Text, primary_key=True),
        Column("renewed", BigInteger, nullable=False),
        Column("offers", Text, nullable=False),
    )
    op.create_table(
        "leases",
        Column("job", Text, primary_key=True),
        Column("unit", Text, primary_key=True),
        Column("worker", Text, nullable=False),
    )
