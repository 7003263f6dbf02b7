"""The wanted versions that each worker could not load."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("workers", Column("refusals", Text))
