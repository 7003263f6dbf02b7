import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tuyere.api.routes.tasks.heat_level.changes import changes_of
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import Series

MINUTES = np.arange(240) * MINUTE


@given(st.integers(0, 999), st.sampled_from([0, 0.1, 0.4]), st.sampled_from([-2, -1, 0, 1, 3]))
def test_a_step_is_found_in_noise_and_neither_noise_nor_a_short_dip_is_one(seed, noise, step):
    rate = 40.0 + step * (MINUTES >= 3 * HOUR) + np.random.default_rng(seed).normal(0, noise, 240)
    rate[50:53], rate[100] = 0, np.nan
    found = list(changes_of(Series(MINUTES, rate), 0.5))
    assert len(found) == bool(step)
    for time, new in found:
        assert abs(time - 3 * HOUR) <= 5 * MINUTE and abs(new - 40 - step) < 0.25


def test_each_change_of_a_set_point_counts_however_few_its_samples_are():
    series = Series(np.arange(4) * HOUR, np.array([40, 40.5, 40.5, 39]))
    assert list(changes_of(series, 0.5)) == [(HOUR, 40.5), (3 * HOUR, 39)]
    assert not list(changes_of(Series(MINUTES[:1], np.array([np.nan])), 0.5))
