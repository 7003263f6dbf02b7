"""Brings a database to this release's tables. It may be killed at any point, and goes on later.

A revision that moves many rows has two functions beside `upgrade`. `to_move(connection)` counts the
rows that are left. `move_some(connection)` moves a piece of them, and returns how many. Each piece
is a transaction of its own, and `upgrade` runs when none is left.

Alembic takes longer to import than most commands take to run, so that waits until it is needed.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, TypeAlias

from sqlalchemy import Connection, column, inspect, select, table

from tuyere_models.core.errors import InputError
from tuyere_models.core.progress import Progress

if TYPE_CHECKING:
    from alembic.config import Config
    from alembic.script import Script

NEWEST = "0012"  # the last of tuyere_migrations/versions
_VERSION = table("alembic_version", column("version_num"))

# A transaction in which no other process migrates.
Alone: TypeAlias = Callable[[], AbstractContextManager[Connection]]


def pending(connection: Connection, place: str | None) -> list["Script"]:
    """The revisions that the database lacks, in their order."""
    if (current := _current(connection)) == NEWEST:
        return []
    from alembic.script import ScriptDirectory

    known = list(ScriptDirectory.from_config(_config()).walk_revisions())[::-1]
    names = [None, *(each.revision for each in known)]
    if current not in names:
        raise InputError(f"the database {place} was written by a later Tuyere")
    return known[names.index(current) :]


def apply(revision: "Script", alone: Alone, progress: Progress) -> None:
    from alembic import command

    module, done, total = revision.module, 0, None
    while True:
        with alone() as connection:
            if _current(connection) != revision.down_revision:
                return  # another process has finished it
            if total is None:
                total = module.to_move(connection) if hasattr(module, "to_move") else 0
            if not (moved := total and module.move_some(connection)):
                (config := _config()).attributes["connection"] = connection
                command.upgrade(config, revision.revision)
                return
        progress(revision.doc.rstrip("."), done := done + moved, total)


def _current(connection: Connection) -> str | None:
    return (
        connection.scalar(select(_VERSION))
        if inspect(connection).has_table(_VERSION.name)
        else None
    )


def _config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "tuyere_migrations:")
    return config
