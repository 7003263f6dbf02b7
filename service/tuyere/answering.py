"""From a unit, a task and a time to the answer envelope, apart from any transport."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, TypeAlias

from tuyere.registry import Registry
from tuyere.storage.events import EventStore
from tuyere.storage.ledger import Entry, Ledger
from tuyere.storage.models import Slot
from tuyere.storage.samples import SampleStore
from tuyere_models.history import held_tags
from tuyere_models.model import Model
from tuyere_models.plant import Plant
from tuyere_models.samples import Samples
from tuyere_models.task import Outcome, Question, Withheld
from tuyere_models.times import iso

Clock: TypeAlias = Callable[[str], int]  # a unit's present time
Envelope: TypeAlias = dict[str, Any]


class Answering:
    def __init__(
        self,
        plant: Plant,
        clock: Clock,
        registry: Registry,
        samples: SampleStore,
        events: EventStore,
        ledger: Ledger,
    ) -> None:
        self._plant, self._clock, self._registry = plant, clock, registry
        self._samples, self._events, self._ledger = samples, events, ledger

    def answer(
        self,
        slot: Slot,
        at: int,
        window: Samples | None = None,
        given: Mapping[str, Any] | None = None,
        subject: str | None = None,
    ) -> Envelope:
        """From `window`, or else from stored samples. An answer about a `subject` is recorded."""
        model = self._registry.loaded.get(slot)
        if model is None:
            refusal = self._registry.refusal(slot)
            why = f"could not be loaded: {refusal}" if refusal else "has not been promoted yet"
            absent = Withheld("no_model", f"A {slot.task} model for {slot.unit} {why}.")
            return _envelope(slot, at, None, absent)
        outcome = model.answer(self._question(slot.unit, model, at, window, given or {}))
        envelope = _envelope(slot, at, model, outcome)
        if subject is not None:
            entry = Entry(at, model.version, envelope, self._clock(slot.unit), subject)
            self._ledger.record(slot, entry)
        return envelope

    def _question(
        self, name: str, model: Model, at: int, window: Samples | None, given: Mapping[str, Any]
    ) -> Question:
        unit, needs = self._plant.units[name], model.task.needs
        if window is None and needs.history:
            window = self._samples.read(name, unit.tags, at - needs.history, at, held_tags(unit))
        events = [event for each in needs.events for event in self._events.recent(name, each, at)]
        return Question(unit, at, window or {}, events, given)


def _envelope(slot: Slot, at: int, model: Model | None, outcome: Outcome) -> Envelope:
    # A task names the method in its result where a simpler one had to stand in.
    said = {} if isinstance(outcome, Withheld) else outcome
    named = model and {
        "version": model.version,
        "method": said.get("method", model.manifest.method),
        "trained_on": model.manifest.trained_on,
    }
    return {
        "unit": slot.unit,
        "task": slot.task,
        "at": iso(at),
        "status": "withheld" if isinstance(outcome, Withheld) else "ok",
        "reason": asdict(outcome) if isinstance(outcome, Withheld) else None,
        "model": named,
        "result": None if isinstance(outcome, Withheld) else outcome,
    }
