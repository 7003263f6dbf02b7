"""The steps of a trial, on a temporary database: store, split, train and replay."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tuyere.alarms.plant_rules import UnitRules, rules_of
from tuyere.cli.stored_records import hours_with_data, stored_records
from tuyere.cli.terminal import author, print_table, progress_bar
from tuyere.cli.train import training_extra
from tuyere.core.settings import Settings
from tuyere.inference.replay.models import chosen_models
from tuyere.ingest.intake import Intake
from tuyere.reports.replay_folder import ALARMS, Language, Replayed, check_folder, write_replay
from tuyere.storage.database import Database
from tuyere.storage.unit_history import UnitHistory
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
)
from tuyere_models.files.batches import read_batches
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.source import Reading, Source
from tuyere_models.plant.file import load_plant
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import TASKS, tasks_of
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.records import Selection, check_dated
from tuyere_training.pipeline.several_tasks import Untrained, train_each

_UNDATED = Message("The table has no times, so its dates are made up. Only their order is true.")


def check_no_clash(files: Sequence[Path], out: Path) -> None:
    written = [(out / task).with_suffix(end) for task in TASKS for end in (".csv", ".zip")]
    own = {path.resolve() for path in (out, out / ALARMS, *written)}
    if clash := own.intersection(path.resolve() for path in files):
        raise InputError(f"the results would overwrite or join {min(clash)}: choose another --out")


@dataclass
class Trial:
    plant_file: Path
    name: str
    unit: Unit
    rules: UnitRules
    out: Path
    settings: Settings
    database: Database
    notes: list[tuple[str, str | None]] = field(default_factory=list)  # for the report, by task

    @classmethod
    @contextmanager
    def begun(cls, plant_file: Path, name: str, out: Path) -> Iterator[Self]:
        plant = load_plant(plant_file)
        unit, rules = plant.unit(name), rules_of(plant)[name]
        out.mkdir(parents=True, exist_ok=True)
        check_folder(out, tasks_of(unit.kind))
        with tempfile.TemporaryDirectory(prefix="tuyere-trial-") as folder:
            settings = Settings(data_dir=Path(folder), database_url=None, redis_url=None)
            with closing(Database.of(settings)) as database:
                yield cls(plant_file, name, unit, rules, out, settings, database)

    def store(self, sources: Sequence[Source]) -> None:
        summary, intake = DataSummary(self.unit), Intake(self.database, lambda _: now())
        with progress_bar() as progress:
            reading = Reading(
                latest=now() + CLOCK_TOLERANCE, next_undated=UNDATED_START, progress=progress
            )
            batches = map(summary.add, read_batches(sources, self.unit, reading))
            intake.store_import(self.name, batches, author("trial"), "trial")
        check_dated(reading)
        print_table(summary.report(reading))
        if reading.undated_rows:
            self.notes.append((_UNDATED, None))

    def split_time(self, given: int | None, share: float) -> int:
        """By the middle one of the tags, so that a laboratory's longer record does not move it."""
        if not (hours := hours_with_data(self.database, self.name, self.unit, EARLIEST)):
            raise InputError(f"the files hold none of the signals that {self.plant_file} names")
        if given is None:
            each = sorted(own.item(int(share * (len(own) - 1))) for own in hours)
            return each[len(each) // 2]
        first, last = min(own.item(0) for own in hours), max(own.item(-1) for own in hours)
        if not first < given < last:
            raise InputError(f"--split must be within the data, from {iso(first)} to {iso(last)}")
        return given

    def train(
        self, until: int, excluded: tuple[tuple[int, int], ...], event_log: Path | None
    ) -> dict[str, Path]:
        """The bundle of each task that could be trained."""
        with training_extra(), progress_bar() as progress:
            selection = Selection(EARLIEST, until, excluded)
            records = stored_records(self.database, self.name, self.unit, selection, progress)
            job = Job(records, progress=progress, event_log=event_log, refit=True)
            results = dict(train_each(tasks_of(self.unit.kind), job, self.out))
        lacks = {task: each.why for task, each in results.items() if isinstance(each, Untrained)}
        self.notes += [(why, task) for task, why in lacks.items()]
        print(f"\nTrained on the data up to {iso(until)}, as {self.plant_file} describes it.")
        print_table([(task, str(lacks.get(task, results[task]))) for task in results], ("Task", ""))
        if len(lacks) == len(results):
            raise InputError(f"no task can be trained: check {self.plant_file}, or give more data")
        return {task: each for task, each in results.items() if isinstance(each, Path)}

    def replay(self, bundles: dict[str, Path], until: int, language: Language) -> Replayed:
        past = UnitHistory.of(self.name, self.unit, self.database, self.settings)
        models = chosen_models(past, (), [str(path) for path in bundles.values()])
        with progress_bar() as progress:
            span = until + SECOND, LATEST
            replayed = write_replay(
                past, self.rules, models, *span, self.out, progress, language, self.notes, EARLIEST
            )
        for task in tasks_of(self.unit.kind):
            # Of an earlier trial, and no longer in the report.
            if task not in bundles and (self.out / f"{task}.csv").exists():
                for end in (".csv", ".zip", ".html"):
                    (self.out / task).with_suffix(end).unlink(missing_ok=True)
        return replayed
