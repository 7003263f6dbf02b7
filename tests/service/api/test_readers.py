"""JSON bodies are read into samples as their schema says, wherever and however they are decoded."""

import json
import os
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from tests.plants import T0, UNITS, heats, plain
from tuyere.api import readers
from tuyere.api.bodies import parse_body
from tuyere.api.json_arrays import decode
from tuyere.api.schemas.requests import COLUMNS, WindowIn
from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.core.times import MINUTE, iso

ROWS = 100  # enough for lists to be decoded as arrays
TIMES = [iso(T0 + n * MINUTE) for n in range(ROWS)]
ODD = ["true", '"1.5"', "null", "[1]", "[]", "{}", "NaN", "1e999", "9" * 30, "9" * 400, "-0", "1.5"]
ODD += ['"\\ud800"', '"[a]"', '1, "extra": 1', "1,", '[2], "co": [3]', "[" * 300 + "]" * 300]


def read(window):
    return readers.read_window(WindowIn, UNITS["bf1"], json.dumps({"window": window}).encode())[0]


def outcome(body, *arrays):
    try:
        window = parse_body(WindowIn, body.encode(), *arrays).window
    except InputError as error:
        return type(error), error.field, error.message
    return window.time, json.dumps([window.values, window.quality], default=np.ndarray.tolist)


@pytest.mark.parametrize("name", ["co", "T[1]", "\\u005b"])
@pytest.mark.parametrize("place", ["value", "beside a null", "column", "quality", "time", "window"])
def test_an_odd_cell_among_arrays_is_taken_or_refused_as_the_schema_says(place, name):
    def body(cell):
        def at(own, sound):
            return cell if own == place else sound

        numbers, codes = "21.5, " * (ROWS - 2), "192, " * (ROWS - 1)
        return f"""{{"window": {{
            "time": [{json.dumps(TIMES[1:])[1:-1]}, {at("time", json.dumps(TIMES[0]))}],
            "values": {{
                "{name}": [{numbers} 20.5, {at("value", 1.5)}],
                "co2": [{numbers} null, {at("beside a null", 1.5)}],
                "h2": {at("column", f"[{numbers} 1.5, 2.5]")}
            }},
            "quality": {{"co2": [{codes} {at("quality", 0)}]}} {at("window", "")}
        }}}}"""

    for cell in ODD:
        assert outcome(body(cell), {"window": COLUMNS}) == outcome(body(cell))


def test_only_long_lists_of_numbers_in_the_given_places_become_arrays():
    long = [0.1 * n for n in range(ROWS)]
    values = {"T[1]": long, "gaps": [*long[1:], None], "too long": [*long, 1]}
    found = decode(json.dumps({"values": values, "other": long}).encode(), COLUMNS, ROWS)
    assert found["values"].pop("T[1]").tolist() == values.pop("T[1]")
    assert found == {"values": values, "other": long}


def test_a_column_past_the_limit_on_rows_is_too_large():
    with pytest.raises(TooLargeError, match=r"window\.values\.co: List should have at most"):
        read({"time": TIMES, "values": {"co": [1] * 200_001}})


@seed(17)
@given(st.data(), st.lists(st.integers(0, 9), min_size=1, max_size=8))
def test_a_window_holds_what_a_dictionary_filled_row_by_row_would(data, minutes):
    def column(*cells):
        return data.draw(st.tuples(*[st.sampled_from(cells)] * len(minutes)))

    values = {tag: column(1.5, 0, -2, None) for tag in "abc"} | {"d": column(1)}
    quality = {tag: column(192, 0, None) for tag in "ab"}
    expected = defaultdict(dict)
    for tag, cells in values.items():
        for row, (minute, value) in enumerate(zip(minutes, cells, strict=True)):
            code = quality[tag][row] if tag in quality else None
            if value is not None or code is not None:
                old = expected[tag].get(minute, [None])[0]
                expected[tag][minute] = (
                    old if value is None else value,
                    -1 if code is None else code,
                )
    samples = read({"time": [TIMES[n] for n in minutes], "values": values, "quality": quality})
    assert samples.keys() == expected.keys()
    for tag, own in expected.items():
        rows = sorted(own.items())
        assert list(plain(samples)[tag].items()) == [(TIMES[n], value) for n, (value, _) in rows]
        assert samples[tag].quality.tolist() == [code for _, (_, code) in rows]


@pytest.mark.parametrize("times", [TIMES, TIMES[::-1]])
def test_tags_with_the_same_times_or_quality_share_those_arrays(times):
    whole, gapped = [1.5] * ROWS, [None] + [1.5] * (ROWS - 1)
    values = {"a": whole, "b": whole, "c": gapped, "d": gapped, "e": whole, "f": whole}
    quality = {"e": [192] * ROWS, "f": [192] * ROWS}
    samples = read({"time": times, "values": values, "quality": quality})
    for one, other in ("ab", "cd", "ef"):
        assert samples[one].time is samples[other].time
        assert samples[one].quality is samples[other].quality


def test_a_large_body_is_read_in_another_process_with_the_same_replies(api, monkeypatch):
    sound = {"time": TIMES * 9, "values": {"si": [0.4, -9999] * 450, "顶压": [220] * 900}}
    posts = [
        ("/bf1/samples", json.dumps(sound)),
        ("/bf1/samples", json.dumps(sound | {"values": {"si": [True] * 900}})),
        ("/bf1/samples", f"time,si,Other\n{TIMES[0]},0.4,1\n"),
        ("/bf1/health", json.dumps({"window": sound})),
        ("/eaf1/heats", heats(3).to_json(orient="records")),
    ]

    def replies():
        return [api.post(path, content=body).json() for path, body in posts]

    replies()  # so that nothing is new in the next two rounds
    in_thread = replies()
    monkeypatch.setattr(readers, "MAX_BYTES_IN_THREAD", 0)
    assert replies() == in_thread and in_thread[1]["left_out"][0]["count"] == 900
    assert api.portal.call(readers.off_loop, eval, b"__import__('os').getpid()") != os.getpid()
