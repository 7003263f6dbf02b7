"""tuyere trial"""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli.replay import Language, print_replay
from tuyere.cli.terminal import author, print_table, progress_bar
from tuyere.cli.train import EventLog, Excluded, excluded_spans, training_extra
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message
from tuyere_models.core.times import (
    CLOCK_TOLERANCE,
    EARLIEST,
    LATEST,
    SECOND,
    UNDATED_START,
    iso,
    now,
    parse_time,
)

if TYPE_CHECKING:
    from tuyere.storage.database import Database
    from tuyere_models.core.arrays import Times
    from tuyere_models.files.source import Source
    from tuyere_models.plant.unit import Unit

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
        from tuyere.cli.stored_records import check_has_tables, hours_with_data, stored_records
        from tuyere.cli.trial_unit import plant_file_with, write_proposal
        from tuyere_training.pipeline.fitted import Job
        from tuyere_training.pipeline.records import Selection
        from tuyere_training.pipeline.several_tasks import Untrained, train_each
    from tuyere.alarms.plant_rules import rules_of
    from tuyere.core.logs import configure_logs
    from tuyere.inference.replay.models import chosen_models
    from tuyere.reports.replay_folder import ALARMS, check_folder, write_replay
    from tuyere.storage.database import Database
    from tuyere.storage.unit_history import UnitHistory
    from tuyere_models.files.source import Source
    from tuyere_models.plant.file import load_plant
    from tuyere_models.proposal.plant_file import blank_unit
    from tuyere_models.tasks import TASKS, tasks_of

    configure_logs(logging.WARNING)
    given = {key: text for key, text in (("kind", kind), ("timezone", timezone)) if text}
    if plant := plant_file_with(unit, [Settings().plant, out / "plant.toml"], given):
        check_has_tables(load_plant(plant).unit(unit))
    elif kind:
        check_has_tables(blank_unit(unit, kind, "UTC"))
    sources = [source for path in files for source in Source.at(path)]
    written = [(out / task).with_suffix(end) for task in TASKS for end in (".csv", ".zip")]
    if clash := {path.resolve() for path in files} & {
        path.resolve() for path in (out, out / ALARMS, *written)
    }:
        raise InputError(f"the results would overwrite or join {min(clash)}: choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    if not plant:
        write_proposal(unit, sources, given, plant := out / "plant.toml")
    described, rules = (loaded := load_plant(plant)).unit(unit), rules_of(loaded)[unit]
    check_folder(out, tasks_of(described.kind))
    until = parse_time(split, described.zone, "--split") if split else None
    excluded = excluded_spans(exclude, described.zone)
    with tempfile.TemporaryDirectory(prefix="tuyere-trial-") as folder:
        settings = Settings(plant=plant, data_dir=Path(folder), database_url=None, redis_url=None)
        with closing(Database.of(settings)) as database:
            notes = _store(sources, database, unit, described)
            until = _split_time(hours_with_data(database, unit, described, EARLIEST), until, plant)
            with training_extra(), progress_bar() as progress:
                selection = Selection(EARLIEST, until, excluded)
                records = stored_records(database, unit, described, selection, progress)
                job = Job(records, progress=progress, event_log=events, refit=True)
                results = dict(train_each(tasks_of(described.kind), job, out))
                del job, records  # the replay has no use for their memory
            lacks = {
                task: each.why for task, each in results.items() if isinstance(each, Untrained)
            }
            bundles = [each for each in results.values() if isinstance(each, Path)]
            print(f"\nTrained on the data up to {iso(until)}, as {plant} describes it.")
            print_table(
                [(task, str(lacks.get(task, results[task]))) for task in results], ("Task", "")
            )
            if not bundles:
                raise InputError(f"no task can be trained: check {plant}, or give more data")
            past = UnitHistory.of(unit, described, database, settings)
            models = chosen_models(past, (), [str(path) for path in bundles])
            notes += [(why, task) for task, why in lacks.items()]
            with progress_bar() as progress:
                span = until + SECOND, LATEST
                replayed = write_replay(
                    past, rules, models, *span, out, progress, language, notes, EARLIEST
                )
    for task in lacks:
        if (out / f"{task}.csv").exists():  # of an earlier trial, and no longer in the report
            for end in (".csv", ".zip", ".html"):
                (out / task).with_suffix(end).unlink(missing_ok=True)
    print()
    print_replay(replayed, out)


def _store(
    sources: Sequence["Source"], database: "Database", name: str, unit: "Unit"
) -> list[tuple[str, str | None]]:
    """Returns notes for the report."""
    from tuyere.ingest.intake import Intake
    from tuyere_models.files.batches import read_batches
    from tuyere_models.files.data_summary import DataSummary
    from tuyere_models.files.source import Reading
    from tuyere_training.pipeline.records import check_dated

    summary = DataSummary(unit)
    with progress_bar() as progress:
        reading = Reading(
            latest=now() + CLOCK_TOLERANCE, next_undated=UNDATED_START, progress=progress
        )
        batches = map(summary.add, read_batches(sources, unit, reading))
        Intake(database, lambda _: now()).store_import(name, batches, author("trial"), "trial")
    check_dated(reading)
    print_table(summary.report(reading))
    undated = Message("The table has no times, so its dates are made up. Only their order is true.")
    return [(undated, None)] if reading.undated_rows else []


def _split_time(hours: Sequence["Times"], given: int | None, plant: Path) -> int:
    """By the middle one of the tags, so that a laboratory's longer record does not move it."""
    if not hours:
        raise InputError(f"the files hold none of the signals that {plant} names")
    if given is None:
        each = sorted(own.item(int(TRAINED_SHARE * (len(own) - 1))) for own in hours)
        return each[len(each) // 2]
    first, last = min(own.item(0) for own in hours), max(own.item(-1) for own in hours)
    if not first < given < last:
        raise InputError(f"--split must be within the data, from {iso(first)} to {iso(last)}")
    return given
