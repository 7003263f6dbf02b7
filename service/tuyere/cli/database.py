"""The commands on stored data: tuyere import, export, migrate, backup and restore"""

import gc
import getpass
from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import UnitName, print_table, progress_bar, span_of
from tuyere.core.settings import Settings
from tuyere.storage.backup import restore_backup, write_backup
from tuyere.storage.database import Database
from tuyere_models.core.times import CLOCK_TOLERANCE, now, parse_time


def import_file(
    file: Annotated[Path, typer.Argument(help="A CSV or Excel file, or a folder of them.")],
    unit: UnitName,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")] = False,
    start: Annotated[
        str | None, typer.Option(help="The first cast's time, in a table without times.")
    ] = None,
) -> None:
    """Store a unit's history. Safe beside a running service, and to run again."""
    from tuyere.ingest.intake import Intake
    from tuyere_models.files.batches import read_batches
    from tuyere_models.files.data_summary import DataSummary
    from tuyere_models.files.source import Reading, Source
    from tuyere_models.plant.file import load_plant

    gc.freeze()  # or the collector walks through the libraries again for every chunk of rows
    settings = Settings()
    described = load_plant(settings.plant).unit(unit)
    first = parse_time(start, described.zone, "--start") if start else None
    summary = DataSummary(described)
    with progress_bar() as progress:
        reading = Reading(latest=now() + CLOCK_TOLERANCE, next_undated=first, progress=progress)
        batches = map(summary.add, read_batches(Source.at(file), described, reading))
        if dry_run:
            deque(batches, maxlen=0)
            outcome = "nothing: this was a dry run"
        else:
            database = Database.of(settings)
            stored = Intake(database, lambda _: now()).store_in_parts(unit, batches, _author())
            outcome = f"{stored:,} new or corrected, in {database.place}"
    if start and not reading.undated_rows:
        reading.note("the file has its own times, so --start was not used")
    print_table([*summary.report(reading), ("Stored", outcome)])


def _author() -> str:
    """It has brackets, which no key's name may have, so the two cannot be confused."""
    try:
        return f"import ({getpass.getuser()})"
    except (KeyError, OSError):  # a container may run under a user that has no name
        return "import (unknown user)"


def export(
    unit: UnitName,
    out: Annotated[Path, typer.Option(help="A new folder, or a .csv file if one table is all.")],
    start: Annotated[str | None, typer.Option("--from", help="Write nothing earlier.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="Write nothing later.")] = None,
) -> None:
    """Write a unit's stored history in the form that `train` reads. Safe beside the service."""
    from tuyere.reports import exporting
    from tuyere.storage.unit_snapshot import UnitSnapshot
    from tuyere_models.plant.file import load_plant

    settings = Settings()
    described = load_plant(settings.plant).unit(unit)
    first, last = span_of(start, end, described.zone)
    with Database.of(settings).reading(unlimited=True) as connection:
        rows = exporting.export(UnitSnapshot(connection, unit, first, last), described, out)
    print_table([(str(path), f"{count:,} rows") for path, count in rows.items()])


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
