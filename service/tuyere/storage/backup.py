"""Backups of an SQLite database. A plain copy of its file would miss the newest writes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tuyere.core.new_files import new_file
from tuyere.core.settings import Settings
from tuyere.storage.database import database_url
from tuyere_models.core.errors import InputError


def write_backup(settings: Settings, file: Path) -> None:
    _copy(_sqlite_file(settings, "pg_dump"), file)


def restore_backup(settings: Settings, file: Path) -> Path:
    target = _sqlite_file(settings, "pg_restore")
    for log in target.parent.glob(f"{target.name}-wal"):  # SQLite would replay it into the copy
        raise InputError(f"{log} is there already: stop the service, and move its folder away")
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _copy(file, target)
    return target


def _sqlite_file(settings: Settings, otherwise: str) -> Path:
    url = database_url(settings)
    if url.get_backend_name() != "sqlite":
        raise InputError(f"the database is PostgreSQL: use its own {otherwise}")
    return Path(url.database or "")


def _copy(source: Path, target: Path) -> None:
    if not source.is_file():
        raise InputError(f"{source}: no such file")
    with new_file(target) as draft:
        draft.touch(0o600)
        try:
            with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(draft)) as new:
                old.backup(new)  # in one step, and so of one moment
                new.execute("PRAGMA journal_mode = DELETE")  # one file, with no log beside it
                new.execute("SELECT version_num FROM alembic_version")
                if (verdict := new.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(verdict[:200])
        except sqlite3.Error as error:
            raise InputError(
                f"{source} could not be copied as Tuyere's database: {error}"
            ) from None
