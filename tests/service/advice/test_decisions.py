"""Decisions and effects for a task other than charging: made-up advice on a coal rate."""

from types import MappingProxyType, SimpleNamespace

import pytest

from tuyere.advice.decisions import Decisions
from tuyere.advice.effects import decision_log
from tuyere.advice.rules import DECISION, AdviceRules, Change
from tuyere.core.errors import ConflictError
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, iso


class CoalRules(AdviceRules):
    task, setting, applied, expected = "coal", "rate", "set", "expected_si"
    disturbed, figures = ("stopped",), ("si_change",)
    spans = MappingProxyType({"after_4h": 4})

    def __init__(self, stored):
        super().__init__(Slot("bf1", "coal"), stored, None)
        self.made = []

    def summary(self, result):
        return result

    def changes(self, start, end):
        return [change for change in self.made if start <= change.time <= end]

    def is_same(self, one, other):
        return one == other

    def checked(self, setting):
        if setting > 60:
            raise InputError("too much coal")
        return setting

    def objection(self, advice, at):
        return None

    def voiding(self, reason, at, expires):
        return reason if reason.code == "stopped" else None

    def effect(self, start, hours):
        return {"si_change": 0.1}


@pytest.fixture
def coal(api, clock):
    advice = {"id": "a", "action": "adjust", "present": 50, "rate": 0, "expected_si": 0.2}
    advice |= {"issued": iso(clock.now), "expires": iso(clock.now + HOUR)}
    answer = {"reason": None, "result": advice, "model": {"version": "v"}}
    answering = SimpleNamespace(stored=lambda slot, at: answer | {"at": iso(at or clock.now)})
    rules = CoalRules(api.service.stored["bf1"])
    decisions = Decisions(rules, answering, lambda: clock.now)
    return SimpleNamespace(rules=rules, decisions=decisions, answer=answer)


def decide(coal, decision, rate=None):
    return coal.decisions.decide("a", "ana", decision, rate, None)


def test_a_decision_is_logged_with_its_change_and_effect_apart_from_charging(api, clock, coal):
    start = clock.now
    with pytest.raises(InputError, match="too much coal"):
        decide(coal, "modified", 70)
    assert decide(coal, "modified", 0).body["rate"] == decide(coal, "accepted").body["rate"] == 0
    coal.rules.made.append(Change(start + 1000, 0))
    clock.now += 4 * HOUR + 1000
    log = decision_log(coal.rules, start, clock.now, 10, clock.now, keep=True)
    assert log["decisions"][-1]["set"] == {"time": iso(start + 1000), "rate": 0, "as_advised": True}
    assert log["decisions"][-1]["after_4h"] == {"si_change": 0.1}
    assert log["pooled"]["followed"]["recommendations"] == 1
    assert api.service.events.log("bf1", DECISION).newest() is None
    assert api.get("/bf1/decisions").json()["decisions"] == []


def test_advice_that_was_void_stays_so_when_its_model_gives_it_again(coal):
    advice = coal.decisions.recommend(None)["result"]
    coal.answer |= {"result": None, "reason": {"code": "stopped", "message": "It stopped."}}
    coal.decisions.recommend(None)
    coal.answer |= {"result": advice, "reason": None}
    with pytest.raises(ConflictError, match="It stopped"):
        decide(coal, "accepted")
