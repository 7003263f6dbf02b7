"""tuyere trial"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli.replay import Language, print_replay
from tuyere.cli.train import EventLog, Excluded, excluded_spans, training_extra
from tuyere_models.core.times import parse_time

TRAINED_SHARE = 0.7


def trial(
    files: Annotated[list[Path], typer.Argument(help="Exports, or folders of them.")],
    unit: Annotated[str, typer.Option(help="Its name in the plant file, or a new name.")],
    out: Annotated[Path, typer.Option(help="A folder for the report and the bundles.")],
    kind: Annotated[
        str | None, typer.Option(help="blast_furnace or eaf. By default, what the files suit.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Of the exports' times. By default, this computer's.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            help=f"Train up to this time. By default, on {TRAINED_SHARE:.0%} of the data."
        ),
    ] = None,
    exclude: Excluded = None,
    events: EventLog = None,
    language: Language = "en",
) -> None:
    """Train on the earlier part of some exports, replay the rest, and write a report.

    It needs no service, key, database or plant file, and changes none.
    """
    with training_extra():
        from tuyere.cli.trial_steps import Trial, check_no_clash
        from tuyere.cli.trial_unit import plant_file_for
    from tuyere.core.logs import configure_logs
    from tuyere_models.files.source import Source

    configure_logs(logging.WARNING)
    check_no_clash(files, out)
    given = {key: text for key, text in (("kind", kind), ("timezone", timezone)) if text}
    plant_file, unsure = plant_file_for(unit, files, given, out)
    with Trial.begun(plant_file, unit, out) as steps:
        until = parse_time(split, steps.unit.zone, "--split") if split else None
        excluded = excluded_spans(exclude, steps.unit.zone)
        steps.store([source for path in files for source in Source.at(path)])
        until = steps.split_time(until, TRAINED_SHARE)
        bundles = steps.train(until, excluded, events)
        replayed = steps.replay(bundles, until, language)
    print()
    print_replay(replayed, out)
    if unsure:
        print(
            f"It ran without {', '.join(unsure)}: remove the # from the right line in "
            f"{plant_file}, and run this command again."
        )
