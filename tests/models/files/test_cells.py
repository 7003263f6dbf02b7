from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from tests.plants import ms
from tuyere_models.core.times import UNREADABLE, milliseconds
from tuyere_models.files.cells.dates import DateFormat, read_dates
from tuyere_models.files.cells.numbers import read_numbers

SPELLINGS = {
    "%Y-%m-%dT%H:%M:%S": None,
    "%Y/%m/%d %H:%M:%S": None,
    "%Y年%m月%d日 %H:%M:%S": None,
    "%d.%m.%Y %H:%M:%S": None,
    "%d %b %Y %H:%M:%S": None,
    "%d-%b-%y %H:%M:%S.0": None,
    "%B %d, %Y %I:%M:%S %p": None,
    "%Y%m%d%H%M%S": None,
    "%m/%d/%Y %I:%M:%S %p": "mdy",
    "%d/%m/%Y %H:%M:%S": "dmy",
    "%d-%m-%y %H:%M:%S": "dmy",
}


@given(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)))
def test_a_time_is_read_back_from_each_spelling(moment):
    moment = moment.replace(microsecond=0)
    for pattern, order in SPELLINGS.items():
        times, local = read_dates([moment.strftime(pattern)], DateFormat(order, numbers=True))
        assert (times[0], local[0]) == (milliseconds(moment), True), pattern


@pytest.mark.parametrize(
    ("cell", "expected", "is_local"),
    [
        ("2024-01-31T16:00:00+08:00", "2024-01-31T08:00Z", False),
        ("31.01.2024 04:30 -03:30", "2024-01-31T08:00Z", False),
        ("2024-01-31 08:00 UTC", "2024-01-31T08:00Z", False),
        ("2024/1/31 下午 8:00", "2024-01-31T20:00Z", True),
        ("2024-01-31 24:00", "2024-02-01T00:00Z", True),
        ("45322.333333", "2024-01-31T08:00Z", True),
        (1706688000.0, "2024-01-31T08:00Z", False),
    ],
)
def test_offsets_and_numbered_times(cell, expected, is_local):
    times, local = read_dates([cell], DateFormat(numbers=True))
    assert (times[0], local[0]) == (ms(expected), is_local)


@pytest.mark.parametrize(
    "cell", ["01/13/2024", "2024-02-30", "2024-01-31 25:00", "12", "nan", "08:10:10"]
)
def test_a_cell_that_does_not_fit_its_column_is_not_a_time(cell):
    assert read_dates([cell], DateFormat("dmy", numbers=True))[0][0] == UNREADABLE


@given(st.integers(-(10**10), 10**10), st.integers(0, 4))
def test_a_number_is_read_back_under_either_decimal_mark(digits, decimals):
    english = f"{digits / 10**decimals:,.{decimals}f}"
    german = english.translate(str.maketrans(",.", ".,"))
    for cell, mark in [(english, "."), (german, ","), (german.replace(".", "\u00a0"), ",")]:
        assert read_numbers([cell], mark)[0][0] == float(english.replace(",", ""))


@seed(17)
@given(
    st.lists(st.text("0123456789", max_size=22) | st.text("019.,-+e\n ", max_size=5), max_size=6),
    st.sampled_from(".,"),
)
def test_a_column_of_numbers_is_read_as_it_is_beside_a_word(cells, mark):
    values, filled = read_numbers(cells, mark)
    beside, also_filled = read_numbers([*cells, "Bad Input"], mark)
    np.testing.assert_array_equal(values, beside[:-1])
    assert filled.tolist() == also_filled[:-1].tolist()


def test_a_negative_number_is_read_as_spreadsheets_and_accounts_write_it():
    assert read_numbers(["'-0,5", "(0,5)", "0,5-", "−0,5"], ",")[0].tolist() == [-0.5] * 4


def test_a_negative_zero_keeps_its_sign():
    assert np.signbit(read_numbers(["-0", "-0.0", "0"], ".")[0]).tolist() == [True, True, False]
