"""tuyere train"""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from tuyere.cli.database import open_existing_database
from tuyere.cli.terminal import UnitName, print_table, progress_bar, span_of
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import parse_time
from tuyere_training.tasks import TASK_NAMES

if TYPE_CHECKING:
    from tuyere_training.pipeline.run import Trained

Excluded = Annotated[list[str] | None, typer.Option(help="START/END. May be repeated.")]
EventLog = Annotated[
    Path | None, typer.Option(help="A log of upsets, for a task that learns from one.")
]


def train(
    task: Annotated[str, typer.Argument(help=f"One of {', '.join(TASK_NAMES)}.")],
    unit: UnitName,
    out: Annotated[Path, typer.Option(help="The bundle. Its report is written beside it.")],
    data: Annotated[
        list[Path] | None,
        typer.Option(help="A file or a folder. May be repeated. By default, the stored history."),
    ] = None,
    method: Annotated[str, typer.Option(help="auto chooses on validation data.")] = "auto",
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    start: Annotated[str | None, typer.Option("--from", help="Use nothing earlier.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="Use nothing later.")] = None,
    exclude: Excluded = None,
    events: EventLog = None,
    using: Annotated[
        list[Path] | None,
        typer.Option(help="Another task's bundle, for a task that builds on it. May be repeated."),
    ] = None,
    no_refit: Annotated[
        bool, typer.Option("--no-refit", help="Do not learn from the test rows after scoring.")
    ] = False,
) -> None:
    """Train a model from stored history or files, and write a bundle. Needs no running service."""
    from tuyere_models.files.source import Reading
    from tuyere_models.plant.file import load_plant

    with training_extra():
        from tuyere.cli.stored_records import stored_records
        from tuyere_training.pipeline import run
        from tuyere_training.pipeline.fitted import Job, trainer_of
        from tuyere_training.pipeline.records import Selection
        from tuyere_training.pipeline.several_tasks import write_bundle

        described = load_plant((settings := Settings()).plant).unit(unit)
        task, method = task.lower(), method.lower()
        run.check_request(task, method, described, events, using or ())  # imports the trainer
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise InputError(f"--out must name a .zip file, not {quoted(out)}")
    out.parent.mkdir(parents=True, exist_ok=True)
    zone = described.zone
    selection = Selection(*span_of(start, end, zone), excluded_spans(exclude, zone))
    if data:
        with progress_bar() as progress:
            reading = Reading(progress=progress)
            records = trainer_of(task).read(data, unit, described, selection, reading)
    else:
        database = open_existing_database(settings, "import a history, or name files with --data")
        with progress_bar() as progress:
            records = stored_records(database, unit, described, selection, progress)
    print_table(records.summary)
    with progress_bar() as progress:
        job = Job(records, method, seed, progress, events, using or (), refit=not no_refit)
        trained = run.train(task, job)
    _summarise(trained, write_bundle(trained, out))


@contextmanager
def training_extra() -> Iterator[None]:
    """Turns the failed import of a training library into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"training needs {error.name}: install Tuyere with its `train` extra, as by "
            "pip install 'tuyere[train]'. On Linux, install torch's CPU build first, to save 3 GB"
        ) from None


def excluded_spans(texts: list[str] | None, zone: ZoneInfo) -> tuple[tuple[int, int], ...]:
    def span(text: str) -> tuple[int, int]:
        times = [parse_time(each, zone, "--exclude") for each in text.split("/")]
        if len(times) != 2 or times[0] >= times[1]:
            raise InputError(f"--exclude: {quoted(text)} is not START/END, with the start first")
        return times[0], times[1]

    return tuple(map(span, texts or ()))


def _summarise(trained: "Trained", out: Path) -> None:
    manifest, fitted = trained.model.manifest, trained.fitted
    unit = manifest.provenance.unit
    data = "simulated" if manifest.trained_on == "simulated" else "plant"
    print(f"\nTest rows of {data} data. Naive is {fitted.naive}.")
    rows = [(each.target, each.measure, *each.shown, str(each.rows)) for each in manifest.scores]
    print_table(rows, ("Target", "Measure", "Model", "Naive", "Rows"))
    print()
    refit = "after these scores, it was fitted again on all rows"
    borrowed = "It rests mostly on the simulator, so promoting it needs a reason."
    print_table(
        [
            *(("Note", note) for note in fitted.notes),
            *([("Note", borrowed)] if manifest.trained_on == "plant_and_simulated" else []),
            *(("Chosen", each.name) for each in fitted.candidates if each.chosen),
            *([("Refit", refit)] if "refit" in fitted.splits else []),
            ("Bundle", f"{out}, version {trained.model.version}"),
            ("Report", str(out.with_suffix(".html"))),
            (
                "To serve it",
                f"tuyere models upload {shlex.quote(str(out))} --unit {unit} --promote",
            ),
        ]
    )
