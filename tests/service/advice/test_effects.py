import numpy as np
import pytest
from scipy import stats

from tests.plants import T0
from tuyere.advice.effects import _pooled, mean_with_interval
from tuyere.api.routes.tasks.charging.rules import ChargingRules
from tuyere_models.core.times import HOUR, iso


def test_pooling_counts_no_hour_twice_and_no_hold_that_was_cut_short():
    after = {"eta_co_change": 1.0, "upset_percent": None}
    entries = [
        {"time": iso(T0 + 4 * n * HOUR), "charged": None, "advice": {"expected_eta_co": 1}}
        | {"after_8h": after, "after_24h": after}
        for n in range(36)
    ]
    pooled = _pooled(ChargingRules, entries, [T0 + 142 * HOUR])
    assert [pooled[span]["eta_co_change"]["count"] for span in ("after_8h", "after_24h")] == [17, 5]


@pytest.mark.parametrize("count", [5, 12, 200])
def test_a_pooled_effect_has_students_interval(count):
    values = np.random.default_rng(0).normal(3, 10, count).tolist()
    low, high = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    pooled = mean_with_interval([None, *values])
    assert (pooled["low"], pooled["high"]) == pytest.approx((low, high), abs=0.03)
    assert pooled["count"] == count and mean_with_interval(values[:4]) is None
