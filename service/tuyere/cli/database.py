"""tuyere migrate, backup and restore"""

from pathlib import Path
from typing import Annotated

import typer

from tuyere.core.settings import Settings
from tuyere.storage.backup import restore_backup, write_backup
from tuyere.storage.database import Database


def migrate() -> None:
    """Bring the database to this release's tables. `serve` does so too."""
    print(f"{Database.of(Settings()).place} is up to date.")


def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Copy the SQLite database as of one moment. Safe beside a running service."""
    write_backup(Settings(), file)
    print(f"Wrote {file}.")


def restore(file: Annotated[Path, typer.Argument(help="From `tuyere backup`.")]) -> None:
    """Make the SQLite database from a backup. One that is there already is never replaced."""
    print(f"Restored {restore_backup(Settings(), file)}.")
