"""The log and the blocks of samples, their authors and clocks, and imports and withdrawals."""

import secrets

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text, text

revision = "0006"
down_revision = "0005"


def _serial() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def upgrade() -> None:
    connection = op.get_bind()
    # A replica of an earlier release that is still running now fails, and so acknowledges nothing.
    op.rename_table("units", "unit_heads")
    op.rename_table("samples", "old_samples")
    op.drop_table("hours")
    op.add_column("unit_heads", Column("newest", BigInteger))
    for name in ("layout", "backlog", "logged", "watched"):
        op.add_column("unit_heads", Column(name, BigInteger, nullable=False, server_default="0"))
    # Revisions were random, and now rise.
    begin = text("UPDATE unit_heads SET revision = 0, layout = :layout WHERE name = :name")
    for name in connection.scalars(text("SELECT name FROM unit_heads")).all():
        connection.execute(begin, {"name": name, "layout": secrets.randbits(63)})
    for table in ("events", "replaced_events"):
        op.add_column(table, Column("import_id", BigInteger))
        op.add_column(table, Column("inherited", Text))
    op.create_table(
        "clocks", Column("unit", Text, primary_key=True), Column("senders", Text, nullable=False)
    )
    op.create_table(
        "authors",
        _serial(),
        Column("unit", Text, nullable=False),
        Column("name", Text, nullable=False),
    )
    op.create_index("authors_by_name", "authors", ["unit", "name"], unique=True)
    op.create_table(
        "sample_log",
        Column("unit", Text, primary_key=True),
        Column("revision", BigInteger, primary_key=True, autoincrement=False),
        Column("first", BigInteger, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "blocks",
        _serial(),
        Column("tag", BigInteger, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("standing", BigInteger, nullable=False),
        Column("newest", BigInteger),
        Column("versions", BigInteger, nullable=False),
        Column("thinned_to", BigInteger, nullable=False),
        Column("digest", BigInteger, nullable=False),
        Column("readings", LargeBinary, nullable=False),
        Column("origins", LargeBinary, nullable=False),
    )
    op.create_index("blocks_by_time", "blocks", ["tag", "last"], unique=True)
    op.create_index("blocks_to_thin", "blocks", ["tag", "thinned_to", "first"])
    if connection.dialect.name == "postgresql":  # which would try to compress them again
        op.execute("ALTER TABLE sample_log ALTER content SET STORAGE EXTERNAL")
        for column in ("readings", "origins"):
            op.execute(f"ALTER TABLE blocks ALTER {column} SET STORAGE EXTERNAL")
    op.create_table(
        "data_changes",
        _serial(),
        Column("unit", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("who", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("first", BigInteger),
        Column("last", BigInteger),
        Column("count", BigInteger, nullable=False),
        Column("finished", Boolean, nullable=False),
    )
    op.create_index("data_changes_by_unit", "data_changes", ["unit"])
