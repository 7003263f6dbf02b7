"""tuyere retrain"""

import logging
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli.database import open_existing_database
from tuyere.cli.terminal import UnitName, author, progress_bar
from tuyere.cli.train import EventLog, Excluded, excluded_spans, training_extra
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, EARLIEST, LATEST, iso, parse_time

if TYPE_CHECKING:
    from tuyere.lifecycle.deployment import Deployment
    from tuyere.storage.unit_history import UnitHistory

RECENT_DAYS, MIN_NEW_DAYS = 365, 7


def retrain(
    unit: UnitName,
    tasks: Annotated[
        list[str] | None, typer.Argument(help="By default, those that have a live model.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", help=f"By default, {RECENT_DAYS} days before the newest data."),
    ] = None,
    exclude: Excluded = None,
    events: EventLog = None,
    min_days: Annotated[
        int, typer.Option(min=0, help="Leave a task alone until it has so many days of new data.")
    ] = MIN_NEW_DAYS,
) -> None:
    """Train on recent history, compare with the live model, and start a shadow. Never promotes.

    The exit status is 1 if a task failed, and else 0, also if there was nothing to do.
    """
    with training_extra():
        from tuyere.cli.stored_records import check_has_tables, hours_with_data, stored_records
        from tuyere_training.pipeline.fitted import Job
        from tuyere_training.pipeline.records import Selection
        from tuyere_training.pipeline.run import check_task
        from tuyere_training.pipeline.several_tasks import Untrained, train_each
    from tuyere.core.logs import configure_logs
    from tuyere.inference.registry import Registry
    from tuyere.lifecycle.deployment import Deployment
    from tuyere.lifecycle.retraining import InPlace
    from tuyere.storage.unit_history import UnitHistory
    from tuyere_models.core.arrays import distinct
    from tuyere_models.plant.file import load_plant
    from tuyere_models.tasks import tasks_of

    configure_logs(logging.WARNING)
    plant = load_plant((settings := Settings()).plant)
    described = plant.unit(unit)
    check_has_tables(described)
    named = [check_task(task.lower(), described) for task in tasks or ()]
    first = parse_time(start, described.zone, "--from") if start else None
    excluded = excluded_spans(exclude, described.zone)
    database = open_existing_database(settings, "give this command the settings of the service")
    past, failed = UnitHistory.of(unit, described, database, settings), False
    deployment = Deployment({unit: past}, past.models, Registry(past.models, plant))
    with closing(database), tempfile.TemporaryDirectory() as folder:
        has = {t: InPlace.of(past, t) for t in named or tasks_of(described.kind)}
        has = {task: own for task, own in has.items() if named or own.live}
        if not has:
            raise InputError(f"{unit} has no live model: name the tasks to train")
        since = min(own.trained_until for own in has.values()) if min_days else EARLIEST
        hours = distinct(hours_with_data(database, unit, described, since))
        due = []
        for task, own in has.items():
            if why := own.reason_to_wait(hours, min_days):
                print(f"{unit} {task}: nothing was done. {why}.")
            else:
                due.append(task)
        if not due:
            return
        recent = int(hours.max(initial=EARLIEST)) - RECENT_DAYS * DAY
        selection = Selection(first or max(recent, EARLIEST), LATEST, excluded)
        with training_extra(), progress_bar() as progress:
            records = stored_records(database, unit, described, selection, progress)
            job = Job(records, progress=progress, event_log=events, refit=True)
            results = list(train_each(due, job, Path(folder)))
        for task, result in results:
            try:
                if isinstance(result, Untrained):
                    raise InputError(_with_span(result.why, past, selection.start))
                print(f"{unit} {task}: {_start_shadow(past, deployment, result, min_days)}")
            except InputError as error:
                typer.echo(f"Error: {unit} {task} was not retrained: {error}", err=True)
                failed = True
    raise typer.Exit(int(failed))


def _with_span(why: str, past: "UnitHistory", start: int) -> str:
    """Adds that older history was left out, if any was."""
    if (stored := past.span()) and stored[0] < start:
        return f"{why.rstrip('.')}. Only the data since {iso(start)} was used: see --from."
    return why


def _start_shadow(past: "UnitHistory", deployment: "Deployment", path: Path, min_days: int) -> str:
    """Returns what was done, in words."""
    from tuyere.core.errors import ConflictError
    from tuyere.lifecycle.comparison import compare_with_live
    from tuyere.lifecycle.deployment import in_one_sentence, objections
    from tuyere.lifecycle.retraining import COMMAND, InPlace
    from tuyere.storage.models import NO_VERSION, Slot
    from tuyere_models.runtime.bundle import unpack

    unit, bundle = past.name, unpack(content := path.read_bytes())
    slot, version, who = Slot(unit, bundle.manifest.task), bundle.version, author(COMMAND)
    has = InPlace.of(past, slot.task)  # it may have changed during the training
    if why := has.reason_to_discard(bundle.manifest, version, min_days):
        return f"nothing was done. {why}."
    comparison = compare_with_live(past, bundle)
    deployment.upload(slot, content, who)
    try:
        deployment.shadow(slot, version, who, comparison.message, has.shadow or NO_VERSION)
    except ConflictError:  # by another run, or by an engineer
        return f"{version} was uploaded, but not started: the shadow was changed meanwhile."
    promote = f"tuyere models promote {slot.task} {version} --unit {unit}"
    if against := in_one_sentence(objections(bundle.manifest, unit, past.unit)):
        promote += f' --override "REASON"\n  It needs a reason, because {against}.'
    advice = "" if comparison.verdict == "worse" else f"\n  To make it live: {promote}"
    return f"{version} is the shadow.\n  {comparison.message}{advice}"
