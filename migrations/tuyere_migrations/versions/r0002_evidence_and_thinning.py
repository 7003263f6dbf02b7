"""What an answer was based on, which objection an override set aside, and thinned hours."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("ledger", Column("basis", Text))
    op.add_column("model_changes", Column("overrode", Text))
    op.add_column("hours", Column("thinned_to", BigInteger))
