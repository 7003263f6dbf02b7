"""tuyere export"""

from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import UnitName, print_table, span_of


def export(
    unit: UnitName,
    out: Annotated[Path, typer.Option(help="A new folder, or a .csv file if one table is all.")],
    start: Annotated[str | None, typer.Option("--from", help="Write nothing earlier.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="Write nothing later.")] = None,
) -> None:
    """Write a unit's stored history in the form that `train` reads. Safe beside the service."""
    from tuyere.core.settings import Settings
    from tuyere.reports import exporting
    from tuyere.storage.database import Database
    from tuyere.storage.unit_snapshot import UnitSnapshot
    from tuyere_models.plant.file import load_plant

    settings = Settings()
    described = load_plant(settings.plant).unit(unit)
    first, last = span_of(start, end, described.zone)
    with Database.of(settings).reading(unlimited=True) as connection:
        rows = exporting.export(UnitSnapshot(connection, unit, first, last), described, out)
    print_table([(str(path), f"{count:,} rows") for path, count in rows.items()])
