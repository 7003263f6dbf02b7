"""The test predictions that a bundle keeps, so that a promotion can judge a refitted model."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tuyere_models.core.times import EARLIEST, LATEST, time_of
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Recent, Version
from tuyere_models.data.heats import HEAT
from tuyere_models.data.history import History
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Description, HeldOut, Manifest
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Outcome, Question, Questions
from tuyere_models.scoring.answers import MAX_ROWS, Answer, as_held_out, sampling
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import RECIPES, replayer_of, scorer_of
from tuyere_training.pipeline.fitted import Fitted, Job
from tuyere_training.pipeline.records import Records

_BATCH = 24  # questions, each of which may take a copy of its window


def held_out(description: Description, scored: Fitted, job: Job) -> HeldOut | None:
    """The answers of the model that was scored, at the times at which a promotion asks."""
    scorer = scorer_of(description.task)
    if not scorer.naive:  # no stored data could prove them right or wrong
        return None
    settings = scored.settings.model_dump(mode="json")
    graphs = {name: OnnxGraph(content) for name, content in scored.graphs.items()}
    task = RECIPES[description.task, description.recipe](settings, graphs)
    manifest = Manifest(format=1, files={}, **dict(description) | {"settings": settings})
    model, (start, end) = Model("", manifest, task), map(time_of, scored.splits["test"])
    job.progress("Keeping the test predictions", 0, 1)
    entries = (_steps if scored.step else _subjects)(model, job.records, start, end)
    return as_held_out([Answer.of(each, scorer) for each in entries])


def _steps(model: Model, records: Records, start: int, end: int) -> Iterator[Entry]:
    every, span = sampling(scorer_of(model.manifest.task), model.manifest.step or 1)
    at = np.arange(-(-max(start, end - span) // every) * every, end + 1, every)
    # Alarms need every row. For the errors fewer will do, and a naive answer takes time.
    claimed, needs = set(at[:: len(at) // MAX_ROWS or 1].tolist()), model.task.needs
    for row in range(0, len(at), _BATCH):
        batch, unit = at[row : row + _BATCH], records.unit
        first, last = batch.item(0) - needs.history, batch.item(-1)
        samples = records.samples.between(first, last, unit.held_tags)
        questions = list(Questions(unit, batch, samples, records.events).each(needs))
        for question, outcome in zip(questions, model.answer_all(questions), strict=True):
            yield _entry(model, question, outcome, is_claimed=question.at in claimed)


def _subjects(model: Model, records: Records, start: int, end: int) -> list[Entry]:
    needs, heats = model.task.needs, Recent(HEAT, 0, MAX_ROWS).among(records.events, end)
    start = max(start, heats[0].time if heats else start)
    wanted = (Recent(each.kind, each.span + end - start, each.earlier) for each in needs.events)
    records = replace(records, events=[e for w in wanted for e in w.among(records.events, end)])

    def ask(
        at: int, subject: str, given: Mapping[str, Any], said: Entry | None, latest: int = LATEST
    ) -> Entry:
        question = replace(records.question(at, needs), given=given)
        return _entry(model, question, model.answer(question))._replace(subject=subject)

    replayer, past = replayer_of(model.manifest.task), _Imported(records)
    return sorted(replayer.entries(past, lambda *_: (), ask, start, end), key=lambda e: e.at)


def _entry(model: Model, question: Question, outcome: Outcome, is_claimed: bool = True) -> Entry:
    if isinstance(outcome, Withheld):
        return Entry(question.at, "", {"reason": vars(outcome)}, EARLIEST)
    basis = scorer_of(model.manifest.task).basis(model, question) if is_claimed else None
    return Entry(question.at, "", {"reason": None, "result": outcome}, EARLIEST, basis=basis)


@dataclass(frozen=True)
class _Imported:
    """Records as the service would hold them after an import."""

    records: Records

    @property
    def unit(self) -> Unit:
        return self.records.unit

    def history(self, start: int, end: int, signals: Collection[str]) -> History:
        return self.records.signals.between(start, end, signals)

    def event_versions(self, kind: str, start: int, end: int) -> list[list[Version]]:
        events = Recent(kind, end - start, 0).among(self.records.events, end)
        return [[Version(each, LATEST, None)] for each in events]
