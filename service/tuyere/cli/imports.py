"""tuyere import, and tuyere imports"""

import gc
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli.database import open_database
from tuyere.cli.terminal import UnitName, author, print_table, progress_bar
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import CLOCK_TOLERANCE, iso, now, parse_time

if TYPE_CHECKING:
    from tuyere.storage.data_changes import Change

app = typer.Typer(help="List imports and withdrawals, and undo an import.", no_args_is_help=True)

_HEADINGS = ("ID", "When", "Who", "What", "From", "To", "Values", "State")


def import_file(
    file: Annotated[
        Path, typer.Argument(help="A CSV, Excel or Parquet file, an archive or a folder.")
    ],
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
    summary, database = DataSummary(described), None if dry_run else open_database(settings)
    with progress_bar() as progress:
        reading = Reading(latest=now() + CLOCK_TOLERANCE, next_undated=first, progress=progress)
        batches = map(summary.add, read_batches(Source.at(file), described, reading))
        if database is None:
            deque(batches, maxlen=0)
            outcome = [("Stored", "nothing: this was a dry run")]
        else:
            intake, source = Intake(database, lambda _: now()), _printable(file.resolve().name)
            number, stored = intake.store_import(unit, batches, author("import"), source)
            outcome = [("Stored", f"{stored.changed:,} new or corrected, in {database.place}")]
            if stored.replaced:
                outcome.append(("Stored", f"{stored.replaced:,} of them replace other values"))
            if number:
                outcome.append(("To take it out", f"tuyere imports undo {number} --unit {unit}"))
    if start and not reading.undated_rows:
        reading.note("the file has its own times, so --start was not used")
    print_table([*summary.report(reading), *outcome])


@app.command("list")
def list_imports(unit: UnitName) -> None:
    """List a unit's imports, their undoing, and withdrawals of values. Times are UTC."""
    from tuyere.storage.data_changes import DataChanges

    store = DataChanges(open_database(_settings_with(unit)))
    undoings = store.undoings(unit)
    print_table([_row(change, undoings.get(change.id)) for change in store.all(unit)], _HEADINGS)


@app.command()
def undo(
    number: Annotated[str, typer.Argument(metavar="ID", help="From `imports list`, or `last`.")],
    unit: UnitName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Take out what an import stored, and put back what it replaced. Safe beside the service."""
    from tuyere.storage.data_changes import Action, DataChanges

    store = DataChanges(open_database(_settings_with(unit)))
    undoings = store.undoings(unit)
    imports = {str(each.id): each for each in store.all(unit) if each.action == Action.IMPORT}
    # Always the newest, even if it is undone: a command that is sent twice must not take out two.
    imported = imports.get(number) or (number.lower() == "last" and [None, *imports.values()][-1])
    if not imported:
        listing = f"tuyere imports list --unit {unit}"
        raise InputError(f"{unit} has no import {quoted(number)}: see `{listing}`")
    print_table([_row(imported, undoings.get(imported.id))], _HEADINGS)
    if not yes:
        typer.confirm("Take this import out?", abort=True)
    with progress_bar() as progress:
        undone = store.undo(imported, author("undo"), now(), progress)
    print(
        f"Import {imported.id} is undone: {undone.count:,} values are gone, or back as they were."
    )
    for other in imports.values():
        if other != imported and _overlap(other, imported) and other.id not in undoings:
            print(
                f"Import {other.id}, of {other.subject}, covers some of that time. Its values stay."
            )


def _overlap(one: "Change", other: "Change") -> bool:
    return max(one.first or 0, other.first or 0) <= min(one.last or -1, other.last or -1)


def _row(change: "Change", undoing: "Change | None") -> tuple[str, ...]:
    from tuyere.storage.data_changes import Action

    what = {
        Action.IMPORT: f"import of {change.subject}",
        Action.UNDO: f"undo of {change.subject}",
        Action.WITHDRAWAL: f"withdrawal of {_printable(change.subject) or 'all tags'}",
    }[Action(change.action)]
    state = "done" if change.finished else "unfinished"
    if undoing:
        state = "undone" if undoing.finished else "partly undone"
    span = ("" if time is None else iso(time) for time in (change.first, change.last))
    when = iso(change.time // 1000 * 1000)
    return str(change.id), when, change.who, what, *span, f"{change.count:,}", state


def _settings_with(unit: str) -> Settings:
    from tuyere_models.plant.file import load_plant

    load_plant((settings := Settings()).plant).unit(unit)
    return settings


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)
