"""What is stored of one unit: its signals, its events, and its models' answers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tuyere.storage.events import EventStore
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import LIVE, ModelStore, Slot
from tuyere.storage.samples import SampleStore
from tuyere_models.data.events import Event, Recent, Version
from tuyere_models.data.history import SAME_SCAN, History, read_history
from tuyere_models.plant.signals import DERIVED
from tuyere_models.plant.unit import Unit
from tuyere_models.scoring.entry import Entry


@dataclass(frozen=True)
class UnitHistory:
    name: str
    unit: Unit
    samples: SampleStore
    events: EventStore
    ledger: Ledger
    models: ModelStore

    def history(
        self, start: int, end: int, signals: Collection[str] = (), limit: int | None = None
    ) -> History:
        """All signals, or those named and their sources. It may begin a little before `start`."""
        tags = {tag for signal in signals for tag in self._tags(signal)} or self.unit.tags
        first, held = start - 2 * SAME_SCAN, self.unit.held_tags
        return read_history(self.samples.read(self.name, tags, first, end, held, limit), self.unit)

    def answers(self, task: str, start: int, end: int, role: str = LIVE) -> Iterator[Entry]:
        """As `Ledger.each`: do not use SQL while reading them."""
        return self.ledger.each(Slot(self.name, task, role), start, end)

    def events_between(self, kind: str, start: int, end: int, earlier: int = 0) -> list[Event]:
        """In time order, after up to `earlier` events from before `start`."""
        return self.events.recent(self.name, Recent(kind, end - start, earlier), end)

    def event_versions(self, kind: str, start: int, end: int) -> list[list[Version]]:
        return self.events.versions(self.name, kind, start, end)

    def _tags(self, signal: str) -> list[str]:
        parts = [tag for part in DERIVED.get(signal, ()) for tag in self._tags(part)]
        return [*self.unit.signal(signal).tags, *parts]
