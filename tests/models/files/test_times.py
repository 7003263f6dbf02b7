from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0
from tuyere_models.core.times import DAY, LATEST, MINUTE, iso, iso_each
from tuyere_models.files.cells import dates
from tuyere_models.files.cells.iso_times import read_iso
from tuyere_models.files.timing.time_columns import possible_utc_times, read_times


@given(
    st.lists(st.datetimes(datetime(1960, 1, 1), datetime(2100, 1, 1)), min_size=2, max_size=5),
    st.sampled_from(["minutes", "seconds", "milliseconds", "microseconds"]),
    st.sampled_from("T "),
    st.sampled_from(["", "Z", "+08:00", "-03:30"]),
    st.lists(
        st.sampled_from(["2023-02-29T00:00", "2024-01-01T24:00", "2024-01-01T00:00:60"]), max_size=1
    ),
    st.lists(st.sampled_from(["+02:00", "\n", "０"]), max_size=1),
)
def test_a_column_of_iso_times_is_read_as_each_cell_is(moments, unit, joint, zone, odd, endings):
    cells = [each.isoformat(joint, unit) + zone for each in moments]
    cells += [each + zone for each in odd] + [cells[0].removesuffix(zone) + e for e in endings]
    times, local = dates.read_dates(cells, dates.DateFormat())
    assert list(zip(times, local, strict=True)) == [
        dates._time(c, dates.DateFormat()) for c in cells
    ]
    assert odd or set(endings) - {"+02:00"} or read_iso(cells)


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"]
)
def test_wall_times_mean_what_pandas_takes_them_for(zone):
    wall = np.arange(T0, T0 + 366 * DAY, 20 * MINUTE)
    index = pd.DatetimeIndex(wall.astype("datetime64[ms]"))
    both = [
        index.tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent="NaT").asi8
        for summer in (True, False)
    ]
    np.testing.assert_array_equal(possible_utc_times(wall, ZoneInfo(zone)), np.sort(both, axis=0))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Pacific/Kiritimati"])
def test_a_local_time_is_read_alone_as_it_is_in_a_year_of_them(zone):
    cells = [each[:-1] for each in iso_each(np.arange(T0, T0 + 366 * DAY, 427 * MINUTE))]
    how = dates.DateFormat(), ZoneInfo(zone), LATEST
    alone = [read_times([cell], *how)[0].item() for cell in cells]
    assert alone == read_times(cells, *how)[0].tolist()


@given(st.timedeltas(timedelta(), timedelta(80_000)), st.sampled_from([1, 1000]))
def test_one_time_is_written_as_many_are(span, step):
    at = span // timedelta(milliseconds=step) * step
    assert iso(at) == iso_each(np.array([at]))[0]


@pytest.mark.parametrize("odd", ["2024-02-30 10:00", "2024-02-01 24:00", "2024-02-01 10:61"])
def test_an_odd_time_at_the_end_of_a_long_column_is_read_as_it_is_alone(odd):
    times, _ = dates.read_dates(["2024-02-01 10:00"] * 5000 + [odd], dates.DateFormat())
    assert times[-1] == dates._time(odd, dates.DateFormat())[0]
