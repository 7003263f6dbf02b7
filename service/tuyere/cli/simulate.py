"""tuyere simulate"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.terminal import progress_bar
from tuyere_models.core.errors import InputError
from tuyere_models.core.progress import Progress
from tuyere_models.core.times import HOUR, MINUTE, parse_duration

app = typer.Typer(
    help="Write simulated history that `import` and `train` read.", no_args_is_help=True
)

FurnaceSeed = Annotated[int, typer.Option(min=0, help="Each seed is another furnace.")]


def _write(simulate: Callable[[Progress], Iterable[Path]]) -> None:
    with progress_bar() as progress:
        paths = simulate(progress)
    print(*paths, sep="\n")


@app.command()
def blast_furnace(
    out: Annotated[Path, typer.Option(help="A folder, or one .csv file.")],
    seed: FurnaceSeed = 0,
    days: Annotated[int, typer.Option(min=1, max=730)] = 90,
    own_chute: Annotated[
        bool, typer.Option("--own-chute", help="A chute, throat and burden of its own.")
    ] = False,
    change_every: Annotated[
        str, typer.Option(help="The mean time between the operator's changes of matrix.")
    ] = "12d",
) -> None:
    """A blast furnace's signals by the minute, its casts and its charging matrices."""
    from tuyere_training.simulators.blast_furnace import real_furnace
    from tuyere_training.simulators.histories.blast_furnace import write_days

    try:
        period = parse_duration(change_every)
    except ValueError as error:
        raise InputError(f"--change-every: {error}") from None
    if period < 12 * HOUR:
        raise InputError("--change-every must be at least 12h: the burden takes 6 h to descend")
    furnace = real_furnace(seed, own_chute, period // MINUTE)
    _write(lambda progress: write_days(out, furnace, days, progress))


@app.command()
def eaf(
    out: Annotated[Path, typer.Option(help="A folder, or one .csv file for the heats alone.")],
    seed: FurnaceSeed = 0,
    heats: Annotated[int, typer.Option(min=1, max=20_000)] = 2000,
) -> None:
    """An arc furnace's heats, and its power, oxygen and lime by the minute."""
    from tuyere_training.simulators.histories.eaf import write_history

    _write(lambda progress: write_history(out, seed, heats, progress))


@app.command()
def converter(
    out: Annotated[Path, typer.Option(help="A folder.")],
    seed: Annotated[int, typer.Option(min=0, help="Each seed gives other blows.")] = 0,
    blows: Annotated[int, typer.Option(min=1, max=1000)] = 40,
    every: Annotated[int, typer.Option(min=1, max=60, help="Seconds between frames.")] = 10,
) -> None:
    """A converter's slag blows, as frames of their flame in BLOW/STAGE/TIME.jpg."""
    from tuyere_training.simulators.histories.converter import write_history

    _write(lambda progress: write_history(out, seed, blows, progress, every))
