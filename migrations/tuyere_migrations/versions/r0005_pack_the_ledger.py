"""Packing the ledger."""

from alembic import op
from sqlalchemy import Boolean, Connection, column, delete, func, insert, select, table, tuple_

from tuyere.storage.ledger_blocks import MAX_SPAN, Position, Record, first_block, pack

revision = "0005"
down_revision = "0004"

_SLOT = ("unit", "task", "role")
_LEDGER = table(
    "ledger",
    *(column(name, Boolean if name == "backfill" else None) for name in _SLOT + Record._fields),
)
_BLOCKS = table("ledger_blocks", *map(column, (*_SLOT, "first", "last", "records", "curves")))
_NEXT = select(*_LEDGER.c[*_SLOT, "at"]).order_by(*_LEDGER.c["unit", "task", "at"]).limit(1)


def to_move(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(_LEDGER)).scalar_one()


def move_some(connection: Connection) -> int:
    """Moves one block."""
    if connection.dialect.name == "postgresql":  # a replica of the last release may still write
        connection.exec_driver_sql("LOCK TABLE ledger IN EXCLUSIVE MODE")
    if not (oldest := connection.execute(_NEXT).first()):
        return 0
    slot, order = dict(zip(_SLOT, oldest, strict=False)), _LEDGER.c[Position._fields]
    own = select(*_LEDGER.c[Record._fields]).filter_by(**slot).order_by(*order)
    own = own.where(_LEDGER.c.at.between(oldest.at, oldest.at + MAX_SPAN))
    with connection.execute(own.execution_options(yield_per=64)) as rows:
        records = first_block(rows)
    connection.execute(insert(_BLOCKS), slot | pack(records))
    moved = _LEDGER.c.at.between(oldest.at, records[-1].at), tuple_(*order) <= records[-1][:4]
    connection.execute(delete(_LEDGER).filter_by(**slot).where(*moved))
    return len(records)


def upgrade() -> None:
    """Gives the emptied table's space back. It keeps any row that is there."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CLUSTER ledger USING ledger_pkey")
