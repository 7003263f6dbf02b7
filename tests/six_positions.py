"""A simulated furnace of six centre-first positions, half rings and three dumps, and its model."""

import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.records import Records, Selection, read_records
from tuyere_training.pipeline.run import Trained, train
from tuyere_training.simulators.blast_furnace import Furnace, real_furnace
from tuyere_training.simulators.histories.blast_furnace import plant_file, write_days
from tuyere_training.tasks.charging import fit, tuning
from tuyere_training.tasks.forecast import fit as forecast_fit
from tuyere_training.tasks.health import fit as health_fit

SEED, DAYS = 69, 22


class Plant(NamedTuple):
    furnace: Furnace  # at the end of its history; copy it before it is run
    file: str
    records: Records
    using: list[Path]
    folder: tempfile.TemporaryDirectory


@contextmanager
def _briefly():
    with (
        patch.multiple(health_fit, CHECKS=3, MAX_TEST_MINUTES=300),
        patch.multiple(forecast_fit, MAX_TRAINING_ROWS=300, MAX_SCORED_ROWS=60),
        patch.multiple(fit, FUTURES=20, CHECKS=6),
        patch.object(tuning, "DECISIONS", 60),
    ):
        yield


@cache
def plant() -> Plant:
    """Its records have come through its files."""
    furnace, kept = real_furnace(SEED, change_every=4 * 1440), tempfile.TemporaryDirectory()
    tables, text = write_days(Path(kept.name), furnace, DAYS)[:-1], plant_file(furnace)
    records = read_records(tables, "bf1", parse_plant(text).unit("bf1"), Selection(), Reading())
    using, furnace.trials = [], False
    with _briefly():
        for task, method in (("health", "rule"), ("forecast", "persistence")):
            using.append(Path(kept.name) / f"{task}.zip")
            using[-1].write_bytes(train(task, Job(records, method)).bundle)
    return Plant(furnace, text, records, using, kept)


def trained(records=None, method="auto", using=None) -> Trained:
    using = plant().using if using is None else using
    with _briefly():
        return train("charging", Job(records or plant().records, method, using=using, refit=True))


@cache
def model() -> Trained:
    return trained()
