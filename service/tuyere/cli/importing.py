"""tuyere import"""

import gc
import getpass
from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import UnitName, print_table, progress_bar


def import_file(
    file: Annotated[Path, typer.Argument(help="A CSV or Excel file, or a folder of them.")],
    unit: UnitName,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")] = False,
    start: Annotated[
        str | None, typer.Option(help="The first cast's time, in a table without times.")
    ] = None,
) -> None:
    """Store a unit's history. Safe beside a running service, and to run again."""
    from tuyere.core.settings import Settings
    from tuyere.ingest.intake import Intake
    from tuyere.storage.database import Database
    from tuyere_models.core.times import CLOCK_TOLERANCE, now, parse_time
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
