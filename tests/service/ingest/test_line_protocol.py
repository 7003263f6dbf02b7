import math
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from influxdb_client import Point

from tuyere.ingest.line_protocol import fields, names
from tuyere.ingest.line_protocol.fields import Field, read_fields
from tuyere.ingest.line_protocol.grammar import Series
from tuyere.ingest.line_protocol.names import give_tags
from tuyere_models.core.errors import TooLargeError
from tuyere_models.files.samples import checked_name

NOW = 1_772_352_000_000
NAMES = st.text("ab ,=\"'#.顶", min_size=1, max_size=5).filter(
    lambda name: name.strip() and name[0] != "#"
)
VALUES = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.integers(-(2**63), 2**63 - 1),
    st.booleans(),
    st.text('x ,="\\\n\r#'),
)


def read(body, precision="ms"):
    """Each field's values by time, with None for a missing one; and the lines left out."""
    found = read_fields(precision, NOW, None, body.encode() if isinstance(body, str) else body)
    values = {
        field: [(t, None if math.isnan(v) else v) for t, v in zip(r.time, r.value, strict=True)]
        for field, r in found.readings.items()
    }
    return values, found.left_out


def field(measurement, key, **tags):
    return Field(Series(measurement, tuple(sorted(tags.items()))), key)


def tags_of(body, owners=None, mapped=()):
    found = read(body)[0]
    tags = give_tags(found, {} if owners is None else owners, "bf1", mapped)
    return [tags.get(each) for each in found]


@given(
    st.lists(
        st.tuples(
            NAMES,
            st.dictionaries(NAMES, NAMES, max_size=2),
            st.dictionaries(NAMES, VALUES, min_size=1, max_size=3),
        ),
        max_size=4,
    ),
    st.sampled_from(["\n", "\r\n", "\n\n# a=1 b=2\n"]),
)
def test_whatever_the_stock_client_writes_is_read_back(points, between):
    lines, expected = [], {}
    for at, (measurement, tags, values) in enumerate(points * 2, NOW):
        point = {"measurement": measurement, "tags": tags, "fields": values, "time": at}
        lines.append(Point.from_dict(point, "ms").to_line_protocol())
        for key, value in values.items():
            own = expected.setdefault(Field(Series(measurement, (*sorted(tags.items()),)), key), [])
            own.append((at, None if isinstance(value, str) else float(value)))
    assert read(between.join(lines)) == (expected, [])


@given(st.lists(st.sampled_from([*(bytes([b]) for b in b'm1 ,="\\\r\xff\0i.-e#'), b"m f="])))
def test_any_line_costs_only_itself(pieces):
    values, left_out = read(b'a x=1,s="y"\n%b\nb x=2,s="z"' % b"".join(pieces))
    assert values[field("a", "x")] == [(NOW, 1)] and values[field("b", "x")] == [(NOW, 2)]
    assert [(each.count, each.first[:7]) for each in left_out] in ([], [(1, "line 2,")])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *{"1.": 1, ".5": 0.5, "-1.5E+3": -1500, "007": 7, "-3i": -3, "3u": 3}.items(),
        *{"t": 1, "TRUE": 1, "F": 0, "false": 0, '"2.5"': 2.5, '""': None}.items(),
        *{'"I/O Timeout"': None, '"1,234"': None, '"1e999"': None, r'"a\\"': None}.items(),
    ],
)
def test_values(written, value):
    assert read(f"m f={written}") == ({field("m", "f"): [(NOW, value)]}, [])


@pytest.mark.parametrize(
    ("cause", "lines"),
    {
        fields.NOT_A_LINE: ["m", "m f", "m f=1,", "m f,1=g=2", 'm f="x', "m f=1 2 3", "m f=1, g=2"],
        fields.BAD_NAME: ["m,t f=1", "m,t= f=1", "m,t=1,t=2 f=1", ",t=1 f=1", "m =1", "m a\0=1"],
        fields.BAD_VALUE: [
            f"m f={v}" for v in ("", "NaN", "1e999", "1.5i", "-1u", "1_0", "i", "on")
        ],
        fields.BAD_TIME: [f"m f=1 {t}" for t in (0, -5, NOW // 1000, NOW * 1000, "9" * 5000, 1e12)],
    }.items(),
)
def test_a_bad_line_is_named_with_its_cause(cause, lines):
    for line in lines:
        values, (left_out,) = read(f'm s="two\nlines"\nm f=5 {NOW - 1}\n{line}\n')
        assert (left_out.cause, left_out.count, left_out.first[:7]) == (cause, 1, "line 4,"), line
        assert values[field("m", "f")] == [(NOW - 1, 5)]


@pytest.mark.parametrize(
    ("precision", "stamp", "fraction"),
    [("s", "", 0), ("ms", "123", 123), ("us", "123999", 123), ("ns", "123999999", 123)],
)
def test_each_precision_is_cut_to_milliseconds(precision, stamp, fraction):
    values, _ = read(f"\ufeff  m   f=1  {NOW // 1000}{stamp} ", precision)
    assert values == {field("m", "f"): [(NOW + fraction, 1)]}


def test_of_two_values_for_one_time_the_later_line_wins():
    values, _ = read(f"m f=1\nm f=2,g=0\nm f=3\nm f=4 {NOW - 1}")
    assert values[field("m", "f")] == [(NOW - 1, 4), (NOW, 3)]


def test_too_many_lines_or_fields_are_refused():
    for body in ("\n" * 200_001, "m " + ",".join(f"f{n}=1" for n in range(20_001))):
        with pytest.raises(TooLargeError):
            read(body)


def test_a_name_holds_the_tags_values_in_the_order_of_their_keys():
    for tags in permutations(["slave_id=3", r"name=Hot\ Stove", "host=gw"]):
        assert tags_of(f"modbus,{','.join(tags)} Temp=1") == ["modbus.gw.hot_stove.3.temp"]


def test_the_first_measurement_keeps_a_plain_name_even_when_the_units_own_comes():
    owners = {}
    assert tags_of("plc1 temp=1", owners) == ["temp"]
    assert tags_of("plc2 temp=1\nplc1 temp=1", owners) == ["plc2.temp", "temp"]
    assert tags_of("plc1 temp=1\nbf1 temp=1", owners) == ["temp", "bf1.temp"]
    assert tags_of("plc1 temp=1\nbf1 temp=1") == ["plc1.temp", "temp"]
    assert tags_of("plc1 temp=1", mapped={"plc1.temp"}) == ["plc1.temp"]


SIMILAR = st.sampled_from(["bf1", "BF1", "a", "A", "a.a", "a a", "a_a", "a" * 300])
FIELDS = st.builds(
    lambda m, key, tags: field(m, key, **tags), SIMILAR, SIMILAR, st.dictionaries(SIMILAR, SIMILAR)
)


@given(st.lists(FIELDS, unique=True, max_size=12))
def test_no_two_fields_share_a_tag_and_each_keeps_its_own(sent):
    owners = {}
    tags = {each: give_tags([each], owners, "bf1", ())[each] for each in sent}
    assert len({checked_name(tag) for tag in tags.values()}) == len(sent)
    assert give_tags(sent[::-1], owners, "bf1", ()) == tags


def test_a_full_unit_still_takes_the_fields_that_it_has(monkeypatch):
    monkeypatch.setattr(names, "MAX_TAGS", 2)
    assert tags_of("m a=1,b=1", owners := {}) == ["a", "b"]
    assert tags_of("m c=1,a=1", owners) == [None, "a"]
