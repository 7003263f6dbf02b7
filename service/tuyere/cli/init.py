"""tuyere init"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli.terminal import print_table, progress_bar
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError, quoted

if TYPE_CHECKING:
    from tuyere_models.proposal.plant_file import Proposal


def init(
    files: Annotated[list[Path], typer.Argument(help="Exports, or folders of them.")],
    unit: Annotated[str, typer.Option(help="The name to give the unit, such as bf1.")],
    kind: Annotated[str, typer.Option(help="Such as blast_furnace, eaf or converter.")],
    timezone: Annotated[str, typer.Option(help="Of the exports' times, such as Asia/Shanghai.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The plant file, plant.toml by default. If it exists, the unit is added."
        ),
    ] = None,
) -> None:
    """Propose a unit's entry in the plant file, from its exports."""
    from tuyere_models.files.source import Source
    from tuyere_models.plant.file import add_unit, check_room_for
    from tuyere_models.proposal.plant_file import blank_unit, propose

    out = out or Settings().plant
    blank = blank_unit(unit, kind, timezone)
    check_room_for(unit, out)
    for path in files:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    # A camera's frames are no tables, and need no entry.
    tables = [path for path in files if not (blank.has_frames and path.is_dir())]
    sources = [source for path in tables for source in Source.at(path)]
    with progress_bar() as progress:
        proposal = propose(sources, unit, blank, progress)
    add_unit(unit, proposal.text, out)
    print(proposal.text)
    print(f"Wrote {quoted(unit)} to {out}. Check each line, and choose among those behind a #.\n")
    print_table([*(("Note", note) for note in proposal.notes), *_readiness(proposal)])


def _readiness(proposal: "Proposal") -> list[tuple[str, str]]:
    rows = [("Unsure of", ", ".join(proposal.unsure))] if proposal.unsure else []
    rows += [("Can train", ", ".join(proposal.ready) or "nothing yet")]
    for task, lacks in proposal.lacks.items():
        if lacks is None:
            rows.append((task, "does not say what it needs: try `tuyere train`"))
        rows += [(task, f"lacks {each}") for each in lacks or ()]
    return rows
