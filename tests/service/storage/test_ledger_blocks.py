import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0
from tuyere.storage.ledger_blocks import MAX_ENTRIES, Record, first_block, pack, unpack
from tuyere_models.core.messages import Message, Name, to_stored
from tuyere_models.core.times import DAY, MINUTE

FLOATS = st.floats(allow_nan=False, allow_infinity=False)
CELLS = FLOATS | st.integers(-(2**63), 2**63 - 1) | st.none() | st.booleans() | st.text(max_size=3)
LONG_LISTS = st.one_of(st.lists(each, min_size=1, max_size=4) for each in (FLOATS, CELLS)).map(
    lambda cells: cells * 300
)
PARTS = st.recursive(
    CELLS | LONG_LISTS | st.just(Message("{} is {}", Name("si"), 1)),
    lambda part: st.lists(part, max_size=3) | st.dictionaries(st.text(max_size=2), part),
    max_leaves=6,
)


def record(at=T0, answer="{}"):
    return Record(at, at + 1, 2, "ab", "炉7", "v", True, answer, '{"naive":1.5}')


@given(st.lists(PARTS, min_size=1, max_size=3))
def test_answers_come_back_to_the_character(results):
    records = [record(T0 + n, to_stored({"result": each})) for n, each in enumerate(results)]
    block = pack(records)
    for given_, stored in zip(records, unpack(block["records"], block["curves"]), strict=True):
        assert stored.record._replace(answer=to_stored(stored.entry().answer)) == given_


def test_curves_take_less_than_a_tenth_of_their_text():
    knots = np.random.default_rng(0).normal(200, 2, (24, 15, 20))
    curves = np.apply_along_axis(lambda k: np.interp(range(240), range(0, 240, 12), k), 2, knots)
    records = [record(answer=orjson.dumps({"c": c.round(3).tolist()}).decode()) for c in curves]
    block = pack(records)
    assert 10 * len(block["records"] + block["curves"]) < sum(len(r.answer) for r in records)


@pytest.mark.parametrize(
    ("every", "characters", "taken"), [(MINUTE, 2, MAX_ENTRIES), (DAY // 4, 2, 5), (0, 400_000, 3)]
)
def test_a_block_is_limited_in_entries_span_and_size(every, characters, taken):
    rows = (record(T0 + n * every, "x" * characters) for n in range(1000))
    assert len(first_block(rows)) == taken
