"""What is stored just before and after a time, so that a page can step there."""

from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, LATEST
from tuyere_models.data.events import BLOW, Recent
from tuyere_models.data.heats import HEAT
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import TASKS, tasks_of

_ASKED_WITHIN = 31 * DAY  # how far the ledger is searched back


def neighbours(stored: UnitHistory, at: int) -> tuple[int | None, int | None]:
    """The tap of a heat, or the last frame of a blow. On other units, a sample."""
    times = _event_times(stored, at) or _asked_times(stored, at) or _sample_times(stored, at)
    before, after = (t for t in times if t < at), (t for t in times if t > at)
    return max(before, default=None), min(after, default=None)


def last_asked(stored: UnitHistory, end: int) -> list[int]:
    """The time of the last heat that was asked about by `end`, for each task that has one."""
    times = []
    for slot in _asked_slots(stored):
        if (newest := stored.ledger.newest(slot)) is not None and newest <= end:
            times.append(newest)
        elif newest is not None:
            times += [e.at for e in stored.ledger.outlines(slot, end - _ASKED_WITHIN, end)][-1:]
    return times


def asked_between(stored: UnitHistory, start: int, end: int) -> list[Entry]:
    """The outlines of the answers about heats."""
    return [e for slot in _asked_slots(stored) for e in stored.ledger.outlines(slot, start, end)]


def _asked_slots(stored: UnitHistory) -> list[Slot]:
    tasks = (task for task in tasks_of(stored.unit.kind) if TASKS[task].supersedes_within)
    return [Slot(stored.name, task) for task in tasks]


def _asked_times(stored: UnitHistory, at: int) -> list[int]:
    """A control system may ask about its heats, and post none."""
    pages = (stored.ledger.page(slot, at + 1, LATEST, 1) for slot in _asked_slots(stored))
    return last_asked(stored, at - 1) + [entry.at for page in pages for entry in page.entries]


def _event_times(stored: UnitHistory, at: int) -> list[int]:
    events = []
    for kind in (HEAT, BLOW):
        events += stored.events.recent(stored.name, Recent(kind, 0, 1), at)
        events += stored.events.log(stored.name, kind).since(at + 1, 1)
    return [event.time for event in events]


def _sample_times(stored: UnitHistory, at: int) -> list[int]:
    before = stored.samples.last_times(stored.name, stored.unit.tags, 1, at - 1)
    with stored.samples.snapshot(stored.name, at + 1, LATEST) as later:
        after = next(later.entries(stored.unit.tags), None)
    following = [] if after is None else [int(after.time.min())]
    return [times[-1] for times in before.values()] + following
