"""What makes advice void besides its own model: the unit's live health model, and the record.

The charging task finds upsets in the samples, with the health model that it carries. It cannot know
what another model says, or what was seen before samples were corrected or a model was replaced.
"""

from dataclasses import asdict
from typing import Any

from tuyere.app import Service
from tuyere.inference.answering import Envelope
from tuyere.storage.database import revise
from tuyere.storage.journal import Journal
from tuyere.storage.models import Slot
from tuyere_models.core.times import EARLIEST, MINUTE, time_of
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.charging import watch
from tuyere_models.tasks.health.task import Health

# A kind of event. Its key is when the advice was `issued`, so it holds for every model's advice.
VOID = "void"


def standing(service: Service, slot: Slot, at: int | None) -> Envelope:
    """The charging model's answer as of `at`, or of now, unless that advice is void."""
    envelope = service.answering.stored(slot, at)
    if not (advice := envelope["result"]):
        return envelope
    time, expires = time_of(envelope["at"]), time_of(advice["expires"])
    grades = _live_grades(service, slot.unit, time_of(advice["issued"]), time)
    present = grades.get(time)
    if isinstance(present, dict) and watch.is_disturbed(present):
        refusal = watch.disturbed_now(present["grade"], present.get("reasons", ()))
    elif found := watch.first_disturbance(grades):
        refusal = watch.voided(found, expires)
    elif (void := _void(service, slot.unit, advice["issued"])) and void.time <= time:
        refusal = Withheld(**void.body)
    else:
        return envelope
    return envelope | {"status": "withheld", "reason": asdict(refusal), "result": None}


def keep(service: Service, advice: dict[str, Any], refusal: Envelope) -> None:
    """Record that the advice is void, if the refusal is for an upset or a stop in its time."""
    unit, time, reason = refusal["unit"], time_of(refusal["at"]), refusal["reason"]
    issued, expires = advice["issued"], time_of(advice["expires"])
    if reason["code"] in (watch.UPSET, watch.STOPPED):
        reason = asdict(
            watch.voided(watch.Disturbance(time, reason["code"] == watch.STOPPED), expires)
        )
    if reason["code"] != watch.VOIDED or not time_of(issued) <= time < expires:
        return
    if _void(service, unit, issued):
        return
    with service.database.writing() as connection:
        revise(connection, unit)
        journal = Journal(connection, unit, VOID)
        if not journal.since(EARLIEST, 1, issued):
            journal.write(Event(VOID, issued, time, reason), service.clock(unit), None)


def _void(service: Service, unit: str, issued: str) -> Event | None:
    with service.database.reading() as connection:
        return next(iter(Journal(connection, unit, VOID).since(EARLIEST, 1, issued)), None)


def _live_grades(service: Service, unit: str, start: int, end: int) -> dict[int, Outcome]:
    """From the ledger. From the first minute that it has no grade for, the model is asked too."""
    slot = Slot(unit, Health.name)
    entries = service.ledger.each(slot, start, end)
    said: dict[int, Outcome] = {e.at: e.answer["result"] for e in entries if e.answer["result"]}
    model = service.registry.loaded.get(slot)
    if model is None or not isinstance(model.task, Health):
        return said
    minutes = range(-(-start // MINUTE) * MINUTE, end, MINUTE)
    first = next((minute for minute in minutes if minute not in said), end)
    history = service.past(unit).history(first - model.task.needs.history, end)
    asked = watch.grades_between(model.task, history, first, end)
    return said | {time: each for time, each in asked.items() if watch.is_disturbed(each)}
