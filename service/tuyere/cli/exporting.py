"""tuyere export"""

from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import UnitName, print_table


def export(
    unit: UnitName,
    out: Annotated[Path, typer.Option(help="A new folder, or a .csv file if one table is all.")],
    start: Annotated[str | None, typer.Option("--from", help="Write nothing earlier.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="Write nothing later.")] = None,
) -> None:
    """Write a unit's stored history in the form that `train` reads. Safe beside the service."""
    from tuyere import exporting
    from tuyere.settings import Settings
    from tuyere.storage.database import Database
    from tuyere.storage.history import StoredHistory
    from tuyere_models.plant import load_plant
    from tuyere_models.times import EARLIEST, LATEST, parse_time

    settings = Settings()
    described = load_plant(settings.plant).unit(unit)
    first = parse_time(start, described.zone, "--from") if start else EARLIEST
    last = parse_time(end, described.zone, "--to") if end else LATEST
    with Database.of(settings).reading() as connection:
        rows = exporting.export(StoredHistory(connection, unit, first, last), described, out)
    print_table([(str(path), f"{count:,} rows") for path, count in rows.items()])
