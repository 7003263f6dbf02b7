"""The advice that was shown, and the decisions on it. Neither is ever rewritten.

Once advice is found void it stays so, even if data or models change afterwards.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from tuyere.advice.rules import (
    DECISION,
    RECOMMENDATION,
    VOID,
    Advice,
    AdviceRules,
    Setting,
    advice_in,
    without_advice,
)
from tuyere.core.errors import ConflictError, NotFoundError
from tuyere.inference.answering import Answering
from tuyere.inference.entries import Envelope
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.messages import Message, Name, sentences
from tuyere_models.core.times import EARLIEST, iso, time_of
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event

MAX_DECISIONS = 20  # on one recommendation
_CHANGED = Message("The advice has changed since it was shown.")

Decision = Literal["accepted", "modified", "rejected"]


@dataclass
class Decisions:
    """For one unit's task."""

    rules: AdviceRules
    answering: Answering
    now: Callable[[], int]

    def standing(self, envelope: Envelope) -> Envelope:
        """The model's answer, without its advice if that is void."""
        return unless_void(self.rules, envelope, time_of(envelope["at"]))

    def recommend(self, at: int | None) -> Envelope:
        """The answer that is `offered` as of `at`, or of now."""
        return self.offered(self.answering.stored(self.rules.slot, at))

    def offered(self, envelope: Envelope) -> Envelope:
        """As `standing`. Open advice is also stored, since a decision on it may come later."""
        envelope, now = self.standing(envelope), self.now()
        advice, time = advice_in(envelope), time_of(envelope["at"])
        if isinstance(advice, Withheld):
            if time <= now:
                _record_if_void(self.rules, advice, time, now)
        elif time_of(advice["issued"]) <= now < time_of(advice["expires"]):
            kept = self.rules.summary(advice) | {"version": envelope["model"]["version"]}
            self.rules.log(RECOMMENDATION).add_once(advice["id"], now, kept, now)
        return envelope

    def decide(
        self, id_: str, who: str, decision: Decision, setting: Setting, note: str | None
    ) -> Event:
        """The same decision sent again adds nothing. A different one is added after the first."""
        rules, kind, now = self.rules, self.rules.kind(DECISION), self.now()
        advice = self._shown(id_, now)
        chosen = _chosen(rules, advice, decision, setting)
        if decision != "rejected":
            self._check_open(advice, decision, chosen, now)
        body = {"who": who, "decision": decision, rules.setting: chosen, "note": note}
        body["advice"] = advice
        with rules.stored.events.locked(rules.slot.unit) as transaction:
            log = rules.log(DECISION, transaction)
            earlier = log.since(EARLIEST, MAX_DECISIONS, id_)
            if earlier and earlier[-1].body == body:
                return earlier[-1]
            if len(earlier) == MAX_DECISIONS:
                raise ConflictError(
                    Message("a recommendation takes {} decisions at most", MAX_DECISIONS)
                )
            event = Event(kind, id_, max(now, earlier[-1].time + 1 if earlier else 0), body)
            log.write(event, now)
        return event

    def _shown(self, id_: str, now: int) -> Advice:
        unit, shown = self.rules.slot.unit, self.rules.log(RECOMMENDATION)
        if not shown.first(id_):
            self.recommend(now)  # its id may have been read from the ledger
        if not (event := shown.first(id_)):
            why = Message(
                "{} has no open recommendation {}: it is unknown, or had already expired",
                unit,
                quoted(id_),
            )
            raise NotFoundError(why, "id")
        return event.body

    def _check_open(self, advice: Advice, decision: Decision, chosen: Setting, now: int) -> None:
        """Advice can be taken only while it is on offer.

        An operator may apply a setting first and say so later, unless the advice was void by then.
        """
        rules, name, expires = self.rules, Name(self.rules.setting), time_of(advice["expires"])
        change = rules.first_change(advice)
        if change and rules.is_same(change.setting, chosen):
            before = max(min(change.time - 1, now), time_of(advice["issued"]))
            # A late change also falls in the time of the advice that followed.
            for at in sorted({min(before, expires - 1), before}):
                then = advice_in(self.recommend(at))
                if isinstance(then, Withheld) and then.code in rules.disturbed:
                    late = Message(
                        "The {} was {} at {}, when the advice was no longer valid.",
                        name,
                        Name(rules.applied),
                        iso(change.time),
                    )
                    raise ConflictError(sentences(late, then.message))
            return
        if change and change.time <= now:
            raise ConflictError(
                Message("the {} was changed at {}: ask for new advice", name, iso(change.time))
            )
        if now >= expires:
            raise ConflictError(
                Message("the recommendation expired at {}: ask for new advice", advice["expires"])
            )
        newest = advice_in(self.recommend(now))
        if isinstance(newest, Withheld):
            raise ConflictError(Message("The advice cannot be taken now. {}", newest.message))
        if not rules.is_same(newest["present"], advice["present"]):
            raise ConflictError(
                Message("the advice was for a {} that is not in force: ask for new advice", name)
            )
        if decision == "accepted" and rules.withdraws(newest, advice):
            raise ConflictError(Message("The advice cannot be taken now. {}", _CHANGED))


def unless_void(
    rules: AdviceRules, envelope: Envelope, at: int, on_record: bool = False
) -> Envelope:
    """The answer, without advice that was void by that time. `on_record`: and was found so."""
    if isinstance(advice := advice_in(envelope), Withheld):
        return envelope
    objection = None if on_record else rules.objection(advice, at)
    if reason := objection or _recorded_void(rules, advice, at):
        return without_advice(envelope, reason)
    return envelope


def _recorded_void(rules: AdviceRules, advice: Advice, at: int) -> Withheld | None:
    # The key is the time of issue and not the id, so that it holds for every model's advice.
    void = rules.log(VOID).first(advice["issued"])
    return Withheld(**void.body) if void and void.time <= at else None


def _record_if_void(rules: AdviceRules, withheld: Withheld, at: int, now: int) -> None:
    """Record that the last advice shown is void, if that withheld answer makes it so."""
    if last := rules.log(RECOMMENDATION).newest():
        issued, expires = last.body["issued"], time_of(last.body["expires"])
        reason = rules.voiding(withheld, at, expires)
        if reason and time_of(issued) <= at < expires:
            rules.log(VOID).add_once(issued, at, vars(reason), now)


def _chosen(rules: AdviceRules, advice: Advice, decision: Decision, sent: Setting) -> Setting:
    name = rules.setting
    if sent is not None:
        sent = rules.checked(sent)
    elif decision == "modified":
        raise InputError(f"{name}: a modified decision needs the {name} that was chosen", name)
    if decision != "accepted":
        return sent
    if sent is not None and not rules.is_same(sent, advice[name]):
        raise InputError(f"{name}: it is not the advised one, so the decision is `modified`", name)
    rules.checked(advice[name])  # the unit's limits may have been narrowed since it was shown
    return advice[name]
