"""Gives a task's answer for a unit and a time: reads what its model needs, and asks the model."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import cachetools
import structlog
from anyio import to_thread

from tuyere.core import metrics
from tuyere.core.batcher import Batcher
from tuyere.core.clock import Clock
from tuyere.inference.entries import Envelope, basis_of, entry_for, envelope_of
from tuyere.inference.registry import Registry
from tuyere.inference.summaries import Summaries
from tuyere.storage.database import Database, Transaction
from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import SECOND
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.samples import Samples
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Needs, Question
from tuyere_models.scoring.entry import Entry

log = structlog.get_logger()

Given: TypeAlias = Mapping[str, Any]  # what a request gives the task besides the window

_MAX_AGE = SECOND  # of a cached answer as of now
_SELDOM = 3 * _MAX_AGE
_UNKNOWN = -1  # in place of a revision
_CACHED_ANSWERS = 64
MAX_FOR_SHADOWS = 256  # questions that may wait


class PostedWindow(NamedTuple):
    at: int
    window: Samples | None
    given: Given


class LedgerQuestion(NamedTuple):
    """A question whose answer goes into the ledger."""

    slot: Slot
    at: int
    when: int  # when it was asked, by the unit's clock
    subject: str | None = None
    window: Samples | None = None
    given: Mapping[str, Any] = {}
    # What the live model was given. A shadow with the same needs is given the very same.
    needs: Needs | None = None
    question: Question | None = None


class _Cached(NamedTuple):
    version: str
    revision: int | None  # the unit's revision just before its data was read
    at: int
    envelope: Envelope


class Answering:
    def __init__(
        self,
        units: Mapping[str, UnitHistory],
        clock: Clock,
        registry: Registry,
        database: Database,
    ) -> None:
        self._units, self._clock, self._registry, self._database = units, clock, registry, database
        self._cache = cachetools.LRUCache[tuple[Slot, int | None], _Cached](_CACHED_ANSWERS)
        self._cache_lock = threading.Lock()
        # Shadows answer after the live reply has been sent. Any thread may add; only one takes.
        self._for_shadows: deque[LedgerQuestion] = deque()
        self._summaries = Summaries()
        self._stored_batcher = Batcher(self._stored_batch)
        self._window_batcher = Batcher(self._window_batch)

    async def ask_stored(self, slot: Slot, at: int | None) -> Envelope:
        """As `stored`, for the event loop. Requests that arrive together share one answer."""
        return await self._stored_batcher.ask((slot, at), None)

    async def ask_window(self, slot: Slot, posted: PostedWindow) -> Envelope | None:
        """As `answer_all`, for the event loop. Windows that arrive together form one batch.

        None if the batch failed. The caller then asks `answer`, so a fault fails only its window.
        """
        return await self._window_batcher.ask(slot, posted)

    def answer(
        self,
        slot: Slot,
        at: int,
        window: Samples | None = None,
        given: Given | None = None,
        subject: str | None = None,
        transaction: Transaction | None = None,
    ) -> Envelope:
        """From `window`, or else from stored samples. An answer about a `subject` is recorded.

        It is recorded in `transaction` if one is given. The task may then need no stored data.
        """
        model, given = self._registry.loaded.get(slot), given or {}
        question, envelope = self._ask(slot, model, at, window, given)
        if subject is not None:
            asked = LedgerQuestion(slot, at, self._clock(slot.unit), subject, window, given)
            if model and question:
                basis = basis_of(slot, model, question)
                entry = Entry(at, model.version, envelope, asked.when, subject, basis=basis)
                self._record(slot, model, entry, transaction)
                asked = asked._replace(needs=model.task.needs, question=question)
            if slot.shadow in self._registry.loaded:
                self._queue_for_shadow(asked._replace(slot=slot.shadow))
        count_answer(slot, "request", envelope)
        return envelope

    def stored(self, slot: Slot, at: int | None, askers: int = 1) -> Envelope:
        """As of `at`, or of now. The envelope may be shared, and must not be changed.

        An answer is given again while SQL shows that nothing has been written to the unit.
        """
        model = self._registry.loaded.get(slot)
        time = self._clock(slot.unit) if at is None else at
        with self._cache_lock:
            known = self._cache.get((slot, at))
        # An answer that is seldom asked for would expire unused, so it is spared the query.
        is_seldom = known is not None and time - known.at > _SELDOM
        revision = _UNKNOWN if is_seldom else self._database.revision(slot.unit)
        if (
            model
            and known
            and (known.version, known.revision) == (model.version, revision)
            and 0 <= time - known.at < _MAX_AGE
        ):
            envelope = known.envelope
        else:
            _, envelope = self._ask(slot, model, time, None, {})
            with self._cache_lock:
                version = model.version if model else ""
                self._cache[slot, at] = _Cached(version, revision, time, envelope)
        count_answer(slot, "request", envelope, askers)
        return envelope

    def is_quick(self, slot: Slot) -> bool:
        """Whether `answer_all` is so quick for this task that the event loop may call it."""
        model = self._registry.loaded.get(slot)
        return model is not None and model.task.is_quick

    def answer_all(self, slot: Slot, posted: Sequence[PostedWindow]) -> list[Envelope]:
        """Answers from the windows alone, in one batch. It does not use SQL."""
        model, unit = self._registry.loaded.get(slot), self._units[slot.unit].unit
        questions = [Question(unit, at, window or {}, (), given) for at, window, given in posted]
        # It may have been withdrawn while the windows waited for their turn.
        outcomes = model.answer_all(questions) if model else [self._no_model(slot)] * len(posted)
        answers = zip(posted, outcomes, strict=True)
        envelopes = [envelope_of(slot, each.at, model, outcome) for each, outcome in answers]
        for envelope in envelopes:
            count_answer(slot, "request", envelope)
        return envelopes

    def answer_into_ledger(self, asked: LedgerQuestion, backfill: bool = False) -> None:
        if model := self._registry.loaded.get(asked.slot):
            entry = self.entry(asked, model, backfill)
            if self._record(asked.slot, model, entry) and not backfill:
                count_answer(asked.slot, "ledger", entry.answer)

    def entry(self, asked: LedgerQuestion, model: Model, backfill: bool = False) -> Entry:
        question = asked.question
        if question is None or asked.needs != model.task.needs:
            question = self.question(asked.slot.unit, model, asked.at, asked.window, asked.given)
        return entry_for(asked.slot, model, question, asked.when, asked.subject, backfill)

    def answer_for_shadows(self) -> None:
        """Let the shadows answer the requests that are waiting for them now."""
        for _ in range(len(self._for_shadows)):
            self.answer_into_ledger(self._for_shadows.popleft())

    def _queue_for_shadow(self, asked: LedgerQuestion) -> None:
        if len(self._for_shadows) < MAX_FOR_SHADOWS:
            self._for_shadows.append(asked)
        else:
            metrics.SHADOW_DROPPED(asked.slot.unit, asked.slot.task).inc()

    async def _stored_batch(
        self, key: tuple[Slot, int | None], askers: list[None]
    ) -> list[Envelope]:
        return [await to_thread.run_sync(self.stored, *key, len(askers))] * len(askers)

    async def _window_batch(
        self, slot: Slot, windows: list[PostedWindow]
    ) -> Sequence[Envelope | None]:
        try:
            return self.answer_all(slot, windows)
        except Exception:
            log.exception("windows were not answered together", **slot._asdict())
            return [None] * len(windows)

    def _ask(
        self, slot: Slot, model: Model | None, at: int, window: Samples | None, given: Given
    ) -> tuple[Question | None, Envelope]:
        if model is None:
            return None, envelope_of(slot, at, None, self._no_model(slot))
        question = self.question(slot.unit, model, at, window, given)
        return question, envelope_of(slot, at, model, model.answer(question))

    def _no_model(self, slot: Slot) -> Withheld:
        task, unit = Name(slot.task), slot.unit
        why = Message("A {} model for {} has not been promoted yet.", task, unit)
        if refusal := self._registry.refusal(slot):
            why = Message("A {} model for {} could not be loaded: {}.", task, unit, refusal)
        elif slot in self._registry.withdrawn:
            why = Message("An engineer has withdrawn the {} model of {}.", task, unit)
        return Withheld("no_model", why)

    def _record(
        self, slot: Slot, model: Model, entry: Entry, transaction: Transaction | None = None
    ) -> bool:
        """True if it is new."""
        ledger = self._units[slot.unit].ledger
        return ledger.record(slot, entry, model.task.supersedes_within, transaction)

    def question(
        self, name: str, model: Model, at: int, window: Samples | None, given: Given
    ) -> Question:
        stored, unit, needs = self._units[name], self._units[name].unit, model.task.needs
        if window is None and needs.history:
            span = at - needs.history, at
            window = stored.samples.window(name, unit.tags, *span, unit.held_tags, needs.detailed)
        events = [event for each in needs.events for event in stored.events.recent(name, each, at)]
        events = self._summaries.added(stored, model, events, at)
        return Question(unit, at, window or {}, events, given)


def count_answer(slot: Slot, source: str, envelope: Envelope, times: int = 1) -> None:
    metrics.ANSWERS(*slot, source).inc(times)
    if envelope["reason"]:
        metrics.WITHHELD(*slot, source, envelope["reason"]["code"]).inc(times)
