"""Void advice. Once advice is found void it stays so, even if data or models change afterwards."""

from tuyere.advice.rules import RECOMMENDATION, VOID, Advice, AdviceRules
from tuyere.inference.answering import Envelope
from tuyere.storage.events import EventStore
from tuyere_models.core.times import time_of
from tuyere_models.core.withheld import Withheld


def why_void(events: EventStore, rules: AdviceRules, advice: Advice, at: int) -> Withheld | None:
    if objection := rules.objection(advice, at):
        return objection
    # The key is the time of issue and not the id, so that it holds for every model's advice.
    void = events.log(rules.slot.unit, rules.kind(VOID)).first(advice["issued"])
    return Withheld(**void.body) if void and void.time <= at else None


def record_if_void(events: EventStore, rules: AdviceRules, withheld: Envelope, now: int) -> None:
    """Record that the last advice shown is void, if that withheld answer makes it so."""
    unit, at = rules.slot.unit, time_of(withheld["at"])
    if last := events.log(unit, rules.kind(RECOMMENDATION)).newest():
        issued, expires = last.body["issued"], time_of(last.body["expires"])
        reason = rules.voiding(Withheld(**withheld["reason"]), at, expires)
        if reason and time_of(issued) <= at < expires:
            events.log(unit, rules.kind(VOID)).add_once(issued, at, vars(reason), now)
