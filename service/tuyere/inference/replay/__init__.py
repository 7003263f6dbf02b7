"""What a model would have answered over a unit's stored history. It writes nothing."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from tuyere.inference.entries import entry_for
from tuyere.inference.replay.moments import Moments
from tuyere.inference.replay.steps import step_entries
from tuyere.inference.replay.stretch import Stretch
from tuyere.inference.summaries import Summaries
from tuyere.storage.ledger import GRACE
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Times
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import DAY, LATEST
from tuyere_models.runtime.model import Model
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import replayer_of

_STRETCH = 2 * DAY  # is in memory at a time, with the history that its first answer needs


def replay(
    past: UnitHistory,
    model: Model,
    start: int,
    end: int,
    progress: Progress = quietly,
    every: int | None = None,
) -> Iterator[Entry]:
    """The entries that the ledger would have from `start` to `end` inclusive, oldest first.

    A model with a step is asked at each multiple of it, or of `every`. Any other is asked about
    each stored subject. The caller may use SQL while it reads them.
    """
    slot, step = Slot(past.name, model.manifest.task), model.manifest.step
    moments = Moments(past, slot, model.version, start, end)
    length, summaries = max(_STRETCH, model.task.needs.history), Summaries()
    for first in range(start, end + 1, length):
        progress(f"Replaying {slot.task}", first - start, end + 1 - start)
        last = min(first + length - 1, end)
        if step is None:
            yield from _subject_entries(past, slot, model, moments, first, last)
        elif len(at := _multiples(every or step, first, last)):
            recorded, known_by = moments.of_steps(at)
            stretch = Stretch.read(
                past, model, summaries, at.item(0), at.item(-1), int(known_by.min())
            )
            yield from step_entries(slot, model, stretch, at, recorded, known_by)


def was_learned(model: Model, at: int) -> bool:
    """Whether the model was fitted or chosen on that time, so that its answer proves nothing."""
    first, last = model.learned
    return first <= at <= last


def _multiples(step: int, first: int, last: int) -> Times:
    return np.arange(-(-first // step) * step, last + 1, step)


def _subject_entries(
    past: UnitHistory, slot: Slot, model: Model, moments: Moments, first: int, last: int
) -> list[Entry]:
    by = moments.unrecorded(first)
    stretch = cache(partial(Stretch.read, past, model, Summaries(), first, last, by))

    def ask(
        at: int, subject: str, given: Mapping[str, Any], said: Entry | None, latest: int = LATEST
    ) -> Entry:
        recorded = said.recorded if said else min(at + GRACE, latest)
        question = stretch().question(at, recorded if said else moments.unrecorded(recorded), given)
        return entry_for(slot, model, question, recorded, subject)

    entries = replayer_of(slot.task).entries(past, moments.ledger, ask, first, last)
    return sorted(entries, key=lambda entry: entry.at)
