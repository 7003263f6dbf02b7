"""Packing the samples."""

from itertools import chain

import numpy as np
from alembic import op
from sqlalchemy import Connection, column, insert, table, text

from tuyere.storage.record.blocks import MAX_ENTRIES, new_blocks
from tuyere.storage.record.entries import UNKNOWN_AUTHOR, Entries
from tuyere_models.data.samples import Readings

revision = "0007"
down_revision = "0006"

ROWS_A_PIECE = 24 * MAX_ENTRIES

# Old rows are not deleted one by one. The last block says how far the move has come.
_PLACE = text("SELECT tag, last FROM blocks ORDER BY tag DESC, last DESC LIMIT 1")
_NEXT_TAG = text("SELECT min(tag) FROM old_samples WHERE tag > :tag")
_ROWS = text(
    "SELECT time, value, quality, arrival FROM old_samples"
    " WHERE tag = :tag AND time > :after ORDER BY time LIMIT :limit"
)
_BEFORE_ALL = -(1 << 62)


def to_move(connection: Connection) -> int:
    moved = "SELECT coalesce(sum(standing), 0) FROM blocks"
    return int(connection.scalar(text(f"SELECT count(*) - ({moved}) FROM old_samples")))


def move_some(connection: Connection) -> int:
    tag, after = connection.execute(_PLACE).first() or (0, _BEFORE_ALL)
    moved = 0
    while tag is not None and moved < ROWS_A_PIECE:
        rows = connection.execute(_ROWS, {"tag": tag, "after": after, "limit": ROWS_A_PIECE}).all()
        if rows:
            # float64 holds each of these exactly, and takes NULL as NaN.
            cells = np.array(list(chain.from_iterable(rows)), np.float64).reshape(-1, 4).T
            time, quality, arrival = cells[[0, 2, 3]].astype(np.int64)
            entries = Entries.of(tag, Readings(time, cells[1], quality), arrival, UNKNOWN_AUTHOR)
            made = new_blocks(entries)
            connection.execute(insert(table("blocks", *map(column, made[0]))), made)
            moved += len(rows)
        if len(rows) < ROWS_A_PIECE:
            tag, after = connection.scalar(_NEXT_TAG, {"tag": tag}), _BEFORE_ALL
    return moved


def upgrade() -> None:
    op.execute(
        "UPDATE unit_heads SET newest = (SELECT max(last) FROM blocks"
        " JOIN tags ON tags.id = blocks.tag WHERE tags.unit = unit_heads.name)"
    )
    op.drop_table("old_samples")
