import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tuyere_models.core.times import LATEST, SECOND, iso, iso_each


@given(st.lists(st.tuples(st.integers(0, LATEST // SECOND), st.sampled_from([0, 1, 10, 100, 999]))))
def test_many_times_are_written_as_each_is_alone(parts):
    times = [SECOND * seconds + fraction for seconds, fraction in parts]
    assert iso_each(np.array(times, np.int64)) == list(map(iso, times))
