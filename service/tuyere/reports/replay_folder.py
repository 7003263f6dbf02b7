"""Replays models over a unit's history, and writes report.html and the tables beside it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Literal, NamedTuple, TypeAlias

from tuyere.alarms.plant_rules import UnitRules
from tuyere.alarms.replay import ReplayedAlarms
from tuyere.core.language import in_chinese
from tuyere.inference.replay import replay, was_learned
from tuyere.lifecycle.deployment import in_one_sentence, objections
from tuyere.reports.alarm_list import TABLE_COLUMNS, write_table
from tuyere.reports.replay import Report
from tuyere.reports.replay_table import FIRST_COLUMNS, Table, is_table
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Message
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import DAY, iso
from tuyere_models.runtime.model import Model

Language: TypeAlias = Literal["en", "zh"]

REPORT, ALARMS = "report.html", "alarms.csv"


@dataclass
class Counts:
    """Of one model's replay."""

    task: str
    label: str
    rows: int = 0
    in_training: int = 0
    withheld: Counter[str] = field(default_factory=Counter)  # by the reason's code


class Replayed(NamedTuple):
    start: int
    end: int
    counts: list[Counts]
    alarms: int


def write_replay(
    past: UnitHistory,
    rules: UnitRules,
    models: Sequence[tuple[str, Model]],
    start: int,
    end: int,
    out: Path,
    progress: Progress = quietly,
    language: Language = "en",
    notes: Iterable[tuple[str, str | None]] = (),
    changes_from: int | None = None,
) -> Replayed:
    """Each model has a label. A note is a sentence for the report, with its task or None.

    The report lists the changes of matrix from `start`, or from `changes_from`.
    Files of an earlier replay in the folder `out` are replaced, but only when all is done.
    """
    start, end = _within_history(past, start, end)
    tasks = dict.fromkeys(model.task.name for _, model in models)
    files = check_folder(out, tasks)
    report, say = Report(past, start, end, language), in_chinese if language == "zh" else str
    raising = ReplayedAlarms(past, rules, start, end)
    unit = past.unit.model_copy(update={"simulated": past.is_simulated()})
    for note in notes:
        report.note(*note)
    with ExitStack() as stack:
        draft, counted = Path(stack.enter_context(_draft_folder(out))), []
        spools = {task: stack.enter_context(TemporaryFile(dir=draft)) for task in tasks}
        tables = {task: Table(task, past.unit, say, spool) for task, spool in spools.items()}
        for label, model in models:
            counted.append(counts := Counts(task := model.task.name, label))
            if doubts := in_one_sentence(objections(model.manifest, past.name, unit)):
                report.note(Message("Take care with {}: {}.", label, doubts), task)
            for entry in replay(past, model, start, end, progress):
                report.add(model, entry, label)
                tables[task].add(model, entry, label)
                raising.add(model, entry)
                counts.rows += 1
                counts.in_training += was_learned(model, entry.at)
                if reason := entry.answer["reason"]:
                    counts.withheld[reason["code"]] += 1
        if models and not any(counts.rows for counts in counted):
            span = f"from {iso(start)} to {iso(end)}"
            raise InputError(f"{past.name} has no step, heat or frame {span}: give a longer span")
        progress("Writing the report", 0, 1)
        for task, table in tables.items():
            table.write(draft / f"{task}.csv")
        write_table(draft / ALARMS, alarms := raising.alarms(), past.unit, say)
        report.write(draft / REPORT, alarms, changes_from)
        for name in (*files, REPORT):
            (draft / name).replace(out / name)
    return Replayed(start, end, counted, len(alarms))


def check_folder(out: Path, tasks: Iterable[str]) -> list[str]:
    """The names of the tables, none of which may be a file of the user's own."""
    files = {f"{task}.csv": FIRST_COLUMNS for task in tasks} | {ALARMS: TABLE_COLUMNS}
    for name, columns in files.items():
        if (file := out / name).exists() and not is_table(file, columns):
            raise InputError(f"{file} is not from a replay: move it away, or choose another folder")
    return list(files)


def _within_history(past: UnitHistory, start: int, end: int) -> tuple[int, int]:
    """An end of the span that is over a day beyond the stored history moves to that history's."""
    if start > end:
        raise InputError(f"the span ends at {iso(end)}, before its start at {iso(start)}")
    if not (stored := past.span()):
        raise InputError(f"{past.name} has no stored history: run `tuyere import` first")
    first, last = stored
    if end < first or start > last:
        held = f"its history is from {iso(first)} to {iso(last)}"
        raise InputError(f"{past.name} has nothing stored in that span: {held}")
    return first if start < first - DAY else start, last if end > last + DAY else end


def _draft_folder(out: Path) -> TemporaryDirectory[str]:
    try:
        out.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=".tuyere-", dir=out)
    except OSError as error:
        why = "it is a file" if out.is_file() else error.strerror
        raise InputError(f"the folder {out} cannot be written: {why}") from None
