"""Changes to what is stored: withdrawing values, taking an import out, and thinning.

Each goes through the blocks a few at a time, so that live posts get between. One that is cut off
has done a part, and running it again does the rest.
"""

from collections.abc import Callable, Collection
from time import sleep
from typing import NamedTuple, TypeAlias

import numpy as np
from sqlalchemy import ColumnElement, Connection, and_, delete, exists, union

from tuyere.storage.database import Database
from tuyere.storage.record import blocks, log
from tuyere.storage.record.blocks import Block, NewBlock
from tuyere.storage.record.compaction import compact, note_new_blocks
from tuyere.storage.record.entries import AUTHOR, TAG, WITHDRAWN, Entries, standing
from tuyere.storage.record.heads import lock_heads, register, write_heads
from tuyere.storage.schema import blocks as table
from tuyere.storage.schema import tags
from tuyere_models.core.arrays import Mask
from tuyere_models.core.progress import quietly
from tuyere_models.data.samples import Readings

_BLOCKS_A_TRANSACTION = 12  # which take about 15 ms
_BLOCKS_TO_THIN = 1000  # in one call
_PAUSE_SECONDS = 0.002  # SQLite has no queue: a waiting writer looks again every millisecond

Span: TypeAlias = tuple[int, int]


class Edit(NamedTuple):
    new: list[NewBlock]  # in the place of one block
    values: int  # that were taken out or changed


Editor: TypeAlias = Callable[[str, Entries], Edit | None]  # is given a block's tag and entries


# Is called in each transaction, with the values taken out, the blocks done, and the blocks in all.
OnStep: TypeAlias = Callable[[Connection, int, int, int], None]


def withdraw(
    database: Database,
    unit: str,
    names: Collection[str],
    span: Span,
    who: str,
    now: int,
    on_step: OnStep,
) -> None:
    """Takes back the values of those tags, or of all. They stay on record as earlier versions."""
    with database.writing() as connection:
        head = lock_heads(connection, [unit])[unit]
        author = register(connection, head, (), [who]).authors[who]
        write_heads(connection, [head])

    def edit(_: str, entries: Entries) -> Edit | None:
        time = standing(entries.readings()).time
        if not len(time := time[(time >= span[0]) & (time <= span[1])]):
            return None
        taken_back = Readings(time, np.full(len(time), np.nan), np.full(len(time), WITHDRAWN))
        both = Entries.of_all([entries, Entries.of(_tag(entries), taken_back, now, author)])
        return Edit(blocks.new_blocks(both[both.order()]), len(time))

    named = [tags.c.name.in_(names)] if names else []
    _edit(database, unit, edit, and_(_reach_into(*span), table.c.standing > 0, *named), on_step)


def remove_author(database: Database, unit: str, author: int, span: Span, on_step: OnStep) -> None:
    """The record becomes what it would be had that author never written."""

    def edit(_: str, entries: Entries) -> Edit | None:
        if len(left := entries[entries.column(AUTHOR) != author]) == len(entries):
            return None
        before, after = standing(entries.readings()), standing(left.readings())
        now = Entries.of_all([Entries.of(0, each, 0, 0) for each in (before, after)])
        unchanged = np.count_nonzero(now[now.order()].is_repeat())
        return Edit(blocks.new_blocks(left), len(before) - int(unchanged))

    _edit(database, unit, edit, _reach_into(*span), on_step)
    with database.writing() as connection:  # a wrong file may have brought thousands of tags
        head = lock_heads(connection, [unit])[unit]
        logged = np.unique(log.read_all(connection, head).entries.column(TAG)).tolist()
        is_unused = ~exists().where(table.c.tag == tags.c.id) & tags.c.id.not_in(logged)
        connection.execute(delete(tags).where(tags.c.unit == unit, is_unused))
        note_new_blocks(connection, head)


def thin(
    database: Database, unit: str, before: int, step: int, kept: Callable[[str, Readings], Mask]
) -> None:
    """Deletes some of the times before `before` that are not `kept`, with all their versions."""

    def edit(name: str, entries: Entries) -> Edit:
        old, recent = entries[entries.time < before], entries[entries.time >= before]
        # An import may yet be undone. So each keeps its own best samples, and so do the posts.
        source = np.minimum(old.column(AUTHOR), 0)
        sources = np.unique(source) if np.count_nonzero(source != source[:1]) else ()
        views = [standing(e.readings()) for e in (old, *(old[source == each] for each in sources))]
        is_kept = ~np.isin(old.time, views[0].time)  # withdrawn ones
        for values in filter(len, views):
            is_kept |= np.isin(old.time, values.time[kept(name, values)])
        thinned = blocks.new_blocks(old[is_kept], thinned_to=step)
        return Edit(thinned + blocks.new_blocks(recent), len(old) - int(is_kept.sum()))

    is_due = (table.c.thinned_to < step) & (table.c.first < before)
    with database.reading() as connection:
        is_logged = len(log.read_overlapping(connection, unit, 0, before - 1))
    if is_logged or _listed(database, unit, is_due, 1):
        _edit(database, unit, edit, is_due, quietly, _BLOCKS_TO_THIN)


def _edit(
    database: Database,
    unit: str,
    editor: Editor,
    which: ColumnElement[bool],
    on_step: OnStep,
    limit: int | None = None,
) -> None:
    compact(database, unit)
    listed = _listed(database, unit, which, limit)
    for first in range(0, len(listed), _BLOCKS_A_TRANSACTION):
        # Compaction may have put other blocks in their place since they were listed.
        places = [
            (tags.c.id == each.tag) & _reach_into(each.first, each.last)
            for each in listed[first : first + _BLOCKS_A_TRANSACTION]
        ]
        with database.writing() as connection:
            head = lock_heads(connection, [unit])[unit]
            query = blocks.LISTED.add_columns(tags.c.name).where(which)
            rows = connection.execute(union(*map(query.where, places))).all()
            some = [Block._make(row[:-1]) for row in rows]
            found = zip(some, rows, blocks.read_entries(connection, some), strict=True)
            edits = {block: edit for block, row, own in found if (edit := editor(row.name, own))}
            if edits:
                new = [block for edit in edits.values() for block in edit.new]
                blocks.replace(connection, list(edits), new)
                note_new_blocks(connection, head)
            values = sum(edit.values for edit in edits.values())
            on_step(connection, values, first + len(places), len(listed))
        sleep(_PAUSE_SECONDS)


def _listed(
    database: Database, unit: str, which: ColumnElement[bool], limit: int | None
) -> list[Block]:
    query = blocks.LISTED.where(tags.c.unit == unit, which).limit(limit)
    return list(map(Block._make, database.rows(query)))


def _reach_into(start: int, end: int) -> ColumnElement[bool]:
    return (table.c.last >= start) & (table.c.first <= end)


def _tag(entries: Entries) -> int:
    return int(entries.column(TAG).item(0))
