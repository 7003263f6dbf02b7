"""tuyere simulate"""

from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import progress_bar

app = typer.Typer(
    help="Write simulated history that `import` and `train` read.", no_args_is_help=True
)


@app.command()
def blast_furnace(
    out: Annotated[Path, typer.Option(help="A folder, or one .csv file.")],
    seed: Annotated[int, typer.Option(min=0, help="Each seed is another furnace.")] = 0,
    days: Annotated[int, typer.Option(min=1, max=730)] = 90,
) -> None:
    """A blast furnace's signals by the minute, its casts and its charging matrices."""
    import pandas as pd

    from tuyere_training.simulated import BLAST_FURNACE_PLANT, START, furnace_tables, write_tables
    from tuyere_training.simulators.blast_furnace import Furnace

    furnace, parts = Furnace(seed), []
    with progress_bar() as progress:
        for day in range(days):
            parts.append(furnace_tables(furnace.advance(24 * 60), START))
            progress("Simulating", day + 1, days)
    tables = {
        name: pd.concat([part[name] for part in parts if len(part[name])] or [parts[0][name]])
        for name in parts[0]
    }
    for path in write_tables(tables, BLAST_FURNACE_PLANT, out):
        print(path)
