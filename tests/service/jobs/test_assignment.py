import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuyere.jobs.leases import assign
from tuyere.storage.leases import Lease, Snapshot


def leases(units):
    """A digit is a unit of the recorder, and a letter is a unit of retention."""
    return {Lease("recorder" if unit.isdigit() else "retention", unit) for unit in units}


def holders(by_worker):
    return {lease: worker for worker, units in by_worker.items() for lease in leases(units)}


def snapshot(offers, held):
    return Snapshot({worker: leases(units) for worker, units in offers.items()}, held)


BOTH = {"A": "1234", "B": "1234"}
# The living workers' offers, the holders, and the holders after worker A has had its turn.
CASES = {
    "alone it takes all": ({"A": "123"}, {}, {"A": "123"}),
    "free units are shared": (BOTH, {}, {"A": "13", "B": "24"}),
    "an even share stays": (BOTH, {"A": "34", "B": "12"}, {"A": "34", "B": "12"}),
    "one more is no reason to move": ({"A": "123", "B": "123"}, *[{"A": "12", "B": "3"}] * 2),
    "it gives a newcomer half": (BOTH, {"A": "1234"}, {"A": "34", "B": "12"}),
    "it takes nothing from the living": (BOTH, {"B": "1234"}, {"B": "1234"}),
    "a dead worker's units are shared": (
        BOTH,
        {"A": "1", "B": "2", "C": "34"},
        {"A": "13", "B": "24"},
    ),
    "it hands all over when it leaves": ({"B": "12"}, {"A": "1", "B": "2"}, {"B": "12"}),
    "the last to leave holds nothing": ({}, {"A": "12"}, {}),
    "a unit that nobody offers is released": ({"A": "1"}, {"A": "12"}, {"A": "1"}),
    "a unit goes only to who offers it": (
        {"A": "1234", "B": "4"},
        {"A": "1234"},
        {"A": "123", "B": "4"},
    ),
    "each job is shared by itself": (
        {"A": "12xy", "B": "12xy"},
        {"A": "12", "B": "xy"},
        {"A": "2", "B": "1xy"},
    ),
}


@pytest.mark.parametrize(("offers", "before", "after"), CASES.values(), ids=CASES)
def test_leases_are_assigned(offers, before, after):
    assert assign(snapshot(offers, holders(before)), "A") == holders(after)


@given(
    st.dictionaries(st.sampled_from("ABC"), st.text("123456xy")),
    st.dictionaries(st.sampled_from("ABCD"), st.text("123456xy")),
)
def test_turns_end_with_every_offer_held_and_nothing_moving(offers, before):
    held = holders(before)
    for worker in [*offers] * 4 or ["A"]:
        held = assign(snapshot(offers, held), worker)
    assert held.keys() == leases("".join(offers.values()))
    assert all(lease.unit in offers[worker] for lease, worker in held.items())
    assert all(assign(snapshot(offers, held), worker) == held for worker in offers)
