"""Blocks of ledger entries, and when a worker last changed the leases."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("workers", Column("assigned", BigInteger))
    op.create_table(
        "ledger_blocks",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("unit", Text, nullable=False),
        Column("task", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("records", LargeBinary, nullable=False),
        Column("curves", LargeBinary),
    )
    op.create_index(
        "ledger_blocks_by_time", "ledger_blocks", ["unit", "task", "role", "last", "first"]
    )
